/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The executable mappings of one address space. */
#pragma once

#include <stdbool.h>

#include "file.h"

struct sp_space {
	struct stackpulse_mapping *mappings; /* sorted and disjoint */
	size_t count;
};

/* Unmapping is never reported, so a new mapping replaces whatever it overlaps. */
bool sp_space_insert(struct sp_space *space, const struct stackpulse_mapping *mapping);
/* Inserts @area with its file, which it returns; NULL if out of memory. */
struct sp_file *sp_space_add_area(struct sp_space *space, struct sp_files *files, uint32_t tid,
				  const struct sp_area *area);
bool sp_space_copy(struct sp_space *to, const struct sp_space *from);
void sp_space_clear(struct sp_space *space);

/* The index of the first mapping that ends above @address. */
size_t sp_space_search(const struct sp_space *space, uint64_t address);
const struct stackpulse_mapping *sp_space_find(const struct sp_space *space, uint64_t address);
bool sp_space_has_file(const struct sp_space *space, const struct stackpulse_file *file);
