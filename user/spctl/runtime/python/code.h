/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads a code object, from what the module copied of it or else from the live process. */
#pragma once

#include "recipes.h"

struct python_code {
	uint64_t fingerprint; /* first, as the key */
	char *name, *file;    /* UTF-8 */
	uint8_t *lines;	      /* its table, or the start of that */
	size_t lines_size;
	bool has_all_lines;
	int32_t first_line;
	int32_t first_traced; /* a frame that is not this far has not begun */
	uint64_t length;      /* in instructions; 0 before 3.11 */
};

/* These return NULL unless the object could be read, and is the one that @node had. */
struct python_code *
python_code_from_details(const struct python_layout *layout, const struct stackpulse_node *node,
			 const struct stackpulse_result *const details[PYTHON_DETAILS]);
struct python_code *python_code_from_process(const struct python_layout *layout,
					     const struct stackpulse_node *node, uint32_t tid);
void python_code_free(struct python_code *code);

size_t python_code_memory(const struct python_code *code);

/* Where a free thread's own copy of the instructions is, or 0. */
uint64_t python_code_find_copy(const struct python_layout *layout,
			       const struct stackpulse_node *node, uint32_t tid, uint32_t copy);
