/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A file's own unwind tables: .eh_frame, .debug_frame and a runtime's. Each is asked about once a
 * row. */
#pragma once

#include "elf/image.h"
#include "runtime/runtime.h"
#include "unwind/cfi/frame_entry.h"
#include "unwind/rule.h"

struct unwind_row {
	/* The file offsets over which the rule holds. */
	uint64_t start, end;
	struct stackpulse_rule rule;
	int8_t saved[STACKPULSE_SAVED_REGISTERS]; /* as in struct stackpulse_range */
	uint64_t shared_start, shared_end;	  /* the part that the module has been told of */
	bool has_cfi;
	bool enters_handlers; /* see unwind_cfi_enters_handlers() */
	bool keeps_stack;     /* known not to lie in clone(), swapcontext() or setcontext() */
	bool is_landmark;     /* its runtime looks back for it, so the module may not pass it */
	const struct runtime_tables *runtime; /* the one whose tables gave it, or NULL */
	struct frame_row *cfi;		      /* fetched only if a walk needs more than the rule */
};

/* Returns a descriptor that outlives the table, or -1. */
typedef int unwind_debug_file_fn(void *data);

struct unwind_table;

/* Borrows @image, of which nothing is read until a row is asked for. */
struct unwind_table *unwind_table_new(const struct elf_image *image,
				      unwind_debug_file_fn *debug_file, void *data);
void unwind_table_free(struct unwind_table *table);

/* Drops all that it has read, rows included. */
void unwind_table_empty(struct unwind_table *table);
size_t unwind_table_memory(const struct unwind_table *table);

/* NULL if no table covers @offset. A row lives until the table is emptied. */
struct unwind_row *unwind_table_row(struct unwind_table *table, uint64_t offset);

Dwarf_Frame *unwind_table_cfi(struct unwind_table *table, struct unwind_row *row);

/* Where the function that holds @offset begins, by the index of .eh_frame; or 0. */
uint64_t unwind_table_function(struct unwind_table *table, uint64_t offset);
