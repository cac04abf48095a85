// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "unwind/table.h"

#include "base/tree.h"
#include "common/limits/quota.h"
#include "unwind/cfi/cfi.h"
#include "unwind/cfi/frame_index.h"

/* With its node in the tree. */
#define ROW_MEMORY (sizeof(struct unwind_row) + 64)

struct unwind_table {
	const struct elf_image *image;
	GTree *rows;	   /* by end */
	size_t cfi_memory; /* of the rows */
	bool is_open;
	const struct runtime_tables *runtime; /* NULL unless it has tables of its own */
	void *runtime_tables;
	struct frame_index *eh_frame;

	/* Only for .debug_frame. */
	unwind_debug_file_fn *debug_file;
	void *data;
	struct elf_image *debug_image;
	struct frame_index *debug_frame;
	bool debug_frame_tried;
};

static int compare_ends(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void free_row(void *data)
{
	struct unwind_row *row = data;

	frame_row_free(row->cfi);
	g_free(row);
}

struct unwind_table *unwind_table_new(const struct elf_image *image,
				      unwind_debug_file_fn *debug_file, void *data)
{
	struct unwind_table *table = g_new(struct unwind_table, 1);

	*table = (struct unwind_table){
		.image = image,
		.rows = g_tree_new_full(compare_ends, NULL, NULL, free_row),
		.debug_file = debug_file,
		.data = data,
	};
	return table;
}

void unwind_table_empty(struct unwind_table *table)
{
	g_tree_remove_all(table->rows);
	if (table->runtime)
		table->runtime->close(table->runtime_tables);
	table->runtime = NULL;
	g_clear_pointer(&table->eh_frame, frame_index_free);
	g_clear_pointer(&table->debug_frame, frame_index_free);
	g_clear_pointer(&table->debug_image, elf_image_close);
	table->cfi_memory = 0;
	table->is_open = table->debug_frame_tried = false;
}

void unwind_table_free(struct unwind_table *table)
{
	if (!table)
		return;
	unwind_table_empty(table);
	g_tree_unref(table->rows);
	g_free(table);
}

size_t unwind_table_memory(const struct unwind_table *table)
{
	return g_tree_nnodes(table->rows) * ROW_MEMORY + table->cfi_memory +
	       (table->runtime ? table->runtime->memory(table->runtime_tables) : 0) +
	       frame_index_memory(table->eh_frame) + frame_index_memory(table->debug_frame);
}

static void open_tables(struct unwind_table *table)
{
	if (table->is_open)
		return;
	table->runtime = runtime_open_tables(table->image, &table->runtime_tables);
	/* Another process may have the time to find them. */
	if (!table->runtime && sp_work_was_refused())
		return;
	table->is_open = true;
	table->eh_frame = frame_index_of_eh_frame(table->image);
}

/* It has no index, so it is read only for a file that needs it. */
static struct frame_index *debug_frame(struct unwind_table *table)
{
	if (table->debug_frame_tried || !sp_work_allowed())
		return table->debug_frame;
	table->debug_frame = frame_index_of_debug_frame(table->image);
	if (!table->debug_frame && table->debug_file)
		table->debug_image = elf_image_open(table->debug_file(table->data));
	if (table->debug_image)
		table->debug_frame = frame_index_of_debug_frame(table->debug_image);
	/* Another process may have the time to find the debug file. */
	table->debug_frame_tried =
		table->debug_frame || table->debug_image || !sp_work_was_refused();
	return table->debug_frame;
}

/* The result is the caller's to free. */
static struct frame_row *find_cfi(struct unwind_table *table, uint64_t address)
{
	return frame_index_row(table->eh_frame, address)
		       ?: frame_index_row(debug_frame(table), address);
}

/*
 * On arm64, glibc 2.36's lazy resolver leaves out of its CFA the two words that the PLT pushed, of
 * which the second is the return address.
 */
static void correct_resolver(struct unwind_table *table, struct unwind_row *row)
{
	struct stackpulse_rule rule = row->rule;
	struct frame_row *next;

	/* Its first row does not have the return address yet. */
	if (rule.kind == RULE_FROM_SP && !rule.cfa_offset && !rule.return_offset &&
	    row->end - row->start <= 8 && (next = frame_index_row(table->eh_frame, row->end))) {
		rule = unwind_cfi_reduce(next->frame);
		frame_row_free(next);
	}
	if (rule.kind != RULE_FROM_SP || rule.return_offset != 8)
		return;
	row->rule.cfa_offset += 16;
	row->rule.return_offset = row->rule.cfa_offset ? -8 : 0;
	row->has_cfi = false;
	memset(row->saved, 0, sizeof(row->saved));
}

/* Fills in @row with addresses in place of offsets. */
static bool read_row(struct unwind_table *table, uint64_t address, struct unwind_row *row)
{
	struct frame_row *found;
	Dwarf_Frame *cfi;

	open_tables(table);
	if (table->runtime && table->runtime->read_row(table->runtime_tables, address, row)) {
		row->runtime = table->runtime;
		return true;
	}
	found = find_cfi(table, address);
	if (!found)
		return false;
	cfi = found->frame;
	*row = (struct unwind_row){ .start = found->start,
				    .rule = unwind_cfi_reduce(cfi),
				    .has_cfi = true };
	dwarf_frame_info(cfi, NULL, &row->end, NULL);
	if (row->rule.kind <= RULE_FROM_FP)
		unwind_cfi_find_saved(cfi, &row->rule, row->saved);
	row->enters_handlers = unwind_cfi_enters_handlers(cfi);
	frame_row_free(found);
	if (HAS_LINK_REGISTER)
		correct_resolver(table, row);
	return true;
}

struct unwind_row *unwind_table_row(struct unwind_table *table, uint64_t offset)
{
	struct unwind_row *next = tree_first_after(table->rows, offset), *row, found;
	uint64_t address;

	if (next && next->start <= offset)
		return next;
	if (!elf_image_address(table->image, offset, &address) || !read_row(table, address, &found))
		return NULL;
	found.start = offset - MIN(address - found.start, offset);
	found.end += offset - address;
	if (found.end <= offset)
		return NULL;
	/* Only a corrupt table has rows that overlap. */
	if (next)
		found.end = MIN(found.end, next->start);
	row = g_memdup2(&found, sizeof(found));
	g_tree_insert(table->rows, &row->end, row);
	return row;
}

Dwarf_Frame *unwind_table_cfi(struct unwind_table *table, struct unwind_row *row)
{
	uint64_t address;

	if (!row->cfi && elf_image_address(table->image, row->start, &address)) {
		row->cfi = find_cfi(table, address);
		table->cfi_memory += row->cfi ? row->cfi->memory : 0;
	}
	return row->cfi ? row->cfi->frame : NULL;
}

uint64_t unwind_table_function(struct unwind_table *table, uint64_t offset)
{
	uint64_t address, start;

	if (!elf_image_address(table->image, offset, &address))
		return 0;
	start = frame_index_function(table->eh_frame, address);
	return start && address - start <= offset ? offset - (address - start) : 0;
}
