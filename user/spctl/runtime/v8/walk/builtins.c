// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "builtins.h"

#include "base/batch.h"
#include "runtime/v8/heap/layout.h"
#include "step.h"
#include "symbol/internal.h"
#include "unwind/cfi/frame_index.h"

/* They take 1.3 MiB or more. Nothing else that lacks CFI comes near. */
#define LEAST_SIZE (768 << 10)
#define MAX_PROBES 1024

/* A site's rule has RULE_OF_RUNTIME plus its leaf's state, and the leaf's value in its offsets. */
static struct stackpulse_rule pack(struct v8_leaf leaf)
{
	const struct value value = leaf.return_address;

	return (struct stackpulse_rule){ RULE_OF_RUNTIME + leaf.state, value.offset, value.kind,
					 value.base };
}

static struct v8_leaf unpack(const struct stackpulse_rule *rule)
{
	return (struct v8_leaf){ rule->kind - RULE_OF_RUNTIME,
				 { rule->return_offset, rule->fp_offset, rule->cfa_offset } };
}

static bool has_cfi(struct frame_index *index, uint64_t address)
{
	struct frame_row *row = frame_index_row(index, address);
	const bool found = row;

	frame_row_free(row);
	return found;
}

/* From the end of the function that begins at @function, up to the next one or @limit. */
static struct v8_range gap_after(struct frame_index *index, uint64_t function, uint64_t limit)
{
	uint64_t covered = function, last = function;

	for (uint64_t step = 1ULL << 31; step; step /= 2)
		if (last + step < limit && frame_index_function(index, last + step) == function)
			last += step;
	for (uint64_t step = 1ULL << 31; step; step /= 2)
		if (covered + step <= last && has_cfi(index, covered + step))
			covered += step;
	return (struct v8_range){ covered + 1, last - covered };
}

/* Only the full symbol table has a name for them, so they are known by the gap that they leave. */
struct v8_range v8_find_builtins(const struct elf_image *image)
{
	struct frame_index *index = frame_index_of_eh_frame(image);
	struct v8_range largest = { 0 };
	unsigned int probes = 0;

	for (size_t i = 0; i < image->segment_count; i++) {
		const uint64_t end = image->segments[i].address + image->segments[i].size;

		for (uint64_t at = image->segments[i].address;
		     at < end && probes++ < MAX_PROBES && sp_work_allowed(); at += LEAST_SIZE / 2) {
			const uint64_t function = frame_index_function(index, at);
			struct v8_range gap = { 0 };

			if (function && at - function >= LEAST_SIZE / 2)
				gap = gap_after(index, function, end);
			/* A segment may end in its constants. */
			if (gap.size > largest.size && gap.size >= LEAST_SIZE &&
			    gap.start + gap.size < end)
				largest = gap;
			at = MAX(at, gap.start + gap.size);
		}
	}
	frame_index_free(index);
	return largest;
}

static void *open_tables(const struct elf_image *image)
{
	struct v8_layout layout;
	struct v8_range range;
	struct sp_elf elf;

	if (!sp_elf_open(&elf, image->fd) || v8_read_layout(&elf, &layout) != V8_SUPPORTED)
		return NULL;
	range = v8_find_builtins(image);
	return range.size && !sp_work_was_refused() ? g_memdup2(&range, sizeof(range)) : NULL;
}

static size_t memory(G_GNUC_UNUSED const void *tables)
{
	return sizeof(struct v8_range);
}

/* The module has no such rule, so it copies the stack from the first of these frames on. */
static bool read_row(void *tables, uint64_t address, struct unwind_row *row)
{
	const struct v8_range *range = tables;

	if (address - range->start >= range->size)
		return false;
	*row = (struct unwind_row){ .start = range->start,
				    .end = range->start + range->size,
				    .rule.kind = RULE_OF_RUNTIME };
	return true;
}

static void refine(struct unwind_site *site, struct unwind_text *text, bool is_caller)
{
	if (!is_caller)
		site->rule = pack(v8_examine_leaf(text, site->offset));
}

/*
 * Wherever a builtin is interrupted, the frame pointer is its own or its caller's. If the return
 * address is not found, the caller's frame passes for the builtin's, and the merging sees to that.
 */
static enum unwind_end step(struct walk *walk, struct unwind_cursor *cursor)
{
	const struct v8_leaf leaf = unpack(&walk->sites[walk->count - 1]->rule);

	if (leaf.state > V8_LEAF_FRAMED && walk_at_leaf(walk) &&
	    v8_step_frameless(walk, leaf, cursor))
		return UNWIND_STEPPED;
	return v8_step_builtin(walk, cursor);
}

/* For a stripped binary. */
static void name(void *tables, struct symbol_batch *batch, const struct elf_symbol *symbols)
{
	const struct v8_range *range = tables;

	for (size_t i = 0; i < batch->queries->len; i++)
		if (!symbol_query(batch, i)->lines && !symbols[i].name &&
		    symbol_query(batch, i)->address - range->start < range->size)
			batch_add_line(batch, i, V8_BUILTIN_PREFIX "[unnamed]", NULL, 0);
}

const struct runtime_tables v8_builtin_tables = {
	.open = open_tables,
	.close = g_free,
	.memory = memory,
	.read_row = read_row,
	.refine = refine,
	.step = step,
	.steps_quickly = true,
	.name = name,
};
