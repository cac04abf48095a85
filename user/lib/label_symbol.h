/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the custom-labels variable in an ELF file, and how its address is reached. */
#pragma once

#include <stdbool.h>

#include <stackpulse/stackpulse.h>

enum sp_symbol_kind {
	SP_SYMBOL_ABSENT,
	SP_SYMBOL_UNKNOWN_VERSION,
	SP_SYMBOL_PRESENT,
};

struct sp_label_symbol {
	enum sp_symbol_kind kind;
	enum stackpulse_label_format format;
	bool in_executable; /* false may also be a PIE from an old linker */
	/* From the thread pointer, if this file is the process's executable. */
	int64_t local_exec_offset;
	bool has_descriptor;
	/* The TLS descriptor's distance from where the code's mapping puts file offset 0. */
	uint64_t descriptor;
};

void sp_label_symbol_find(int fd, struct sp_label_symbol *symbol);

/* Whether the file must keep its index and stay open, because labels depend on it. */
static inline bool sp_label_symbol_matters(const struct sp_label_symbol *symbol)
{
	return symbol->kind != SP_SYMBOL_ABSENT;
}
