/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The entries of .eh_frame and .debug_frame. libdw believes what they say: five bytes can make it
 * take 2 GB. So it is given one function's entry at a time, in a copy that has been checked.
 */
#pragma once

#include <elfutils/libdw.h>

#include "elf/window.h"

struct frame_section {
	struct elf_window window;
	uint64_t address;
	bool is_debug_frame;
};

struct frame_entry {
	uint64_t next;	     /* the offset of the entry after it */
	uint64_t start, end; /* of its code; equal unless it is a sound FDE */
};

/* False at the section's end. */
bool frame_entry_at(struct frame_section *section, uint64_t offset, struct frame_entry *entry);

/* One row of CFI, with all that it refers to. */
struct frame_row {
	Dwarf_Frame *frame;
	uint64_t start; /* libdw's is too low after DW_CFA_restore_state */
	size_t memory;
	Dwarf_CFI *cfi;
	Elf *elf;
};

/* NULL unless the FDE at @offset covers @address, and is sound up to there. */
struct frame_row *frame_row_new(struct frame_section *section, uint64_t offset, uint64_t address);
void frame_row_free(struct frame_row *row);
