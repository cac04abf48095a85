/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The instructions of the functions around some addresses of one binary. */
#pragma once

#include "base/batch.h"
#include "base/pool.h"
#include "symbol/survey.h"

struct instruction {
	uint64_t address;
	uint64_t size;
	const char *text;
	uint64_t target;     /* of a direct call or jump, or 0 */
	const GArray *lines; /* struct symbol_line, innermost first; or NULL */
	const GArray *target_lines;
};

#define instruction_at(code, i) (&g_array_index(code, struct instruction, i))

/*
 * By address. @addresses is sorted, and holds uint64_t. @survey has a binary. Sets @problem if
 * there are no instructions.
 */
GArray *code_around(struct pool *pool, const struct survey *survey, const GArray *addresses,
		    const char **problem);

/* The instruction that holds @address, or NULL. */
const struct instruction *code_find(const GArray *code, uint64_t address);
