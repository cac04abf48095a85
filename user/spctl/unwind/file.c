// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "unwind/file.h"

#include <stdlib.h>

#include "unwind/arch.h"
#include "unwind/cfi.h"

#define INITIAL_SLOTS 64
/* A loader's entry code has no CFI, and is this short. */
#define ENTRY_CODE_SIZE 256

struct unwind_file *unwind_file_new(const struct elf_image *image, bool anonymous,
				    unwind_name_fn *name, void *name_data)
{
	struct unwind_file *file = g_new(struct unwind_file, 1);

	*file = (struct unwind_file){
		.sites = g_new0(struct unwind_site *, INITIAL_SLOTS),
		.mask = INITIAL_SLOTS - 1,
		.image = image,
		.anonymous = anonymous,
		.eh_frame = image ? dwarf_getcfi_elf(image->elf) : NULL,
		.name = name,
		.name_data = name_data,
	};
	return file;
}

void unwind_file_free(struct unwind_file *file)
{
	for (size_t i = 0; i <= file->mask; i++) {
		if (file->sites[i])
			free(file->sites[i]->row);
		g_free(file->sites[i]);
	}
	dwarf_cfi_end(file->eh_frame);
	dwarf_end(file->dwarf);
	g_free(file->sites);
	g_free(file);
}

/* Opening the DWARF reads all of it, so do that only for a file that needs it. */
static Dwarf_CFI *debug_frame(struct unwind_file *file)
{
	if (!file->dwarf_tried && elf_image_section(file->image, ".debug_frame"))
		file->dwarf = dwarf_begin_elf(file->image->elf, DWARF_C_READ, NULL);
	file->dwarf_tried = true;
	return dwarf_getcfi(file->dwarf);
}

/* The row is the caller's to free. */
static Dwarf_Frame *find_row(struct unwind_file *file, uint64_t address)
{
	Dwarf_Frame *row;

	if (!dwarf_cfi_addrframe(file->eh_frame, address, &row) ||
	    !dwarf_cfi_addrframe(debug_frame(file), address, &row))
		return row;
	return NULL;
}

Dwarf_Frame *unwind_site_row(struct unwind_site *site)
{
	uint64_t address;

	if (site->has_cfi && !site->row &&
	    elf_image_address(site->file->image, site->offset, &address))
		site->row = find_row(site->file, address);
	return site->row;
}

static void describe(struct unwind_file *file, struct unwind_site *site)
{
	uint64_t address;
	Dwarf_Frame *row;

	/* A frame record is the caller's frame pointer, then the return address. */
	site->rule = (struct unwind_rule){ RULE_GUESS, 16, -8, -16, false };
	if (!file->image && !file->anonymous)
		site->rule.kind = RULE_FILE_UNREADABLE;
	if (!file->image || !elf_image_address(file->image, site->offset, &address))
		return;

	row = find_row(file, address);
	site->has_cfi = row;
	site->near_entry = address - file->image->entry < ENTRY_CODE_SIZE;
	if (row)
		site->rule = unwind_cfi_reduce(row);
	else
		unwind_arch_rule(file->image, address, &site->rule);
	free(row);
}

static void grow(struct unwind_file *file)
{
	g_autofree struct unwind_site **old = file->sites;
	size_t old_size = file->mask + 1;

	file->sites = g_new0(struct unwind_site *, 2 * old_size);
	file->mask = 2 * old_size - 1;
	for (size_t i = 0; i < old_size; i++)
		if (old[i])
			*unwind_file_slot(file, old[i]->offset) = old[i];
}

struct unwind_site *unwind_file_add_site(struct unwind_file *file, uint64_t offset)
{
	struct unwind_site *site = g_new0(struct unwind_site, 1);

	site->offset = offset;
	site->file = file;
	describe(file, site);
	/* No call precedes a signal trampoline, so the byte before it belongs to something else. */
	site->frame = file->name(file->name_data, offset + (site->rule.kind == RULE_SIGNAL));

	if (++file->count > file->mask / 2)
		grow(file);
	*unwind_file_slot(file, offset) = site;
	return site;
}
