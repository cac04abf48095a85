/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds where a Go program keeps its goroutines. It needs no symbols. */
#pragma once

#include <gelf.h>

#include "label_source.h"

struct sp_go_runtime {
	bool present;
	unsigned int minor; /* of Go 1; 0 if that is not known */
	struct sp_label_source source;
	uint64_t constants; /* their address in the file */
	uint64_t constants_size;
};

/* For a file of either architecture. Returns why a runtime that is present has no source. */
const char *sp_go_runtime_find(Elf *elf, int fd, struct sp_go_runtime *runtime);

/*
 * Go keeps a label's strings where they are, so a literal may lie in a page that the program has
 * never touched, and that the module therefore cannot read. This has thread @tid map them all.
 */
void sp_go_touch_constants(const struct sp_go_runtime *runtime, uint32_t tid, uint64_t bias);
