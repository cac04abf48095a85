/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The rules of one file's code, cached by offset and shared by every process that maps it. */
#pragma once

#include <elfutils/libdw.h>

#include "elf/image.h"
#include "unwind/rule.h"

/* One code address that a walk has met. */
struct unwind_site {
	uint64_t offset;
	struct unwind_rule rule;
	uint32_t frame; /* the caller's name for it */
	bool has_cfi;
	bool near_entry;
	struct unwind_file *file;
	Dwarf_Frame *row; /* fetched only if a walk needs more than the rule */
};

/* A walk's result is the numbers that this gives each site, once. */
typedef uint32_t unwind_name_fn(void *data, uint64_t offset);

struct unwind_file {
	/* Open addressing: GHashTable's lookup would cost more than the rest of a step. */
	struct unwind_site **sites;
	size_t mask;
	size_t count;

	const struct elf_image *image;
	bool anonymous;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* only for .debug_frame */
	bool dwarf_tried;
	unwind_name_fn *name;
	void *name_data;
};

/* Borrows @image, which is NULL for @anonymous code and for a file that could not be read. */
struct unwind_file *unwind_file_new(const struct elf_image *image, bool anonymous,
				    unwind_name_fn *name, void *name_data);
void unwind_file_free(struct unwind_file *file);

struct unwind_site *unwind_file_add_site(struct unwind_file *file, uint64_t offset);

/* NULL if the site has no CFI. */
Dwarf_Frame *unwind_site_row(struct unwind_site *site);

static inline struct unwind_site **unwind_file_slot(const struct unwind_file *file, uint64_t offset)
{
	size_t index = offset * 0x9e3779b97f4a7c15 >> 32;

	while (file->sites[index &= file->mask] && file->sites[index]->offset != offset)
		index++;
	return &file->sites[index];
}

static inline struct unwind_site *unwind_file_site(struct unwind_file *file, uint64_t offset)
{
	struct unwind_site *site = *unwind_file_slot(file, offset);

	return site ? site : unwind_file_add_site(file, offset);
}
