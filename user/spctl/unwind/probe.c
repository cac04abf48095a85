// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A uretprobe replaces a return address with that of its trampoline. The module copies the true one
 * from the kernel. Perf does not, and then it is sought among the calls of the probed function.
 */
#include <unistd.h>

#include "unwind/instructions/arch.h"
#include "unwind/step.h"

#define PAGE 4096
#define MAX_CALLS 64
#define MAX_SEGMENTS 64
#define MAX_FUNCTIONS 32
/* The search keeps the rings waiting. */
#define MAX_SEARCHED_BYTES (32 << 20)

struct callers {
	GArray *calls; /* uint64_t: the file offsets after the direct ones */
	bool are_all;  /* nothing else in the file refers to the function, and it is not exported */
};

static void free_callers(void *data)
{
	struct callers *callers = data;

	g_array_unref(callers->calls);
	g_free(callers);
}

static void search_segment(struct callers *callers, const struct elf_image *image,
			   const Elf64_Phdr *segment, uint64_t function)
{
	g_autofree uint8_t *bytes = g_malloc(segment->p_filesz);
	size_t first = callers->calls->len;
	uint32_t pointer = function;

	if (pread(image->fd, bytes, segment->p_filesz, (off_t)segment->p_offset) !=
	    (ssize_t)segment->p_filesz) {
		callers->are_all = false;
		return;
	}
	/* A pointer, a relocation, a dynamic symbol or an immediate operand. */
	if (memmem(bytes, segment->p_filesz, &pointer, sizeof(pointer)))
		callers->are_all = false;
	if ((segment->p_flags & PF_X) &&
	    unwind_arch_find_calls(bytes, segment->p_filesz, segment->p_vaddr, function,
				   callers->calls))
		callers->are_all = false;
	for (size_t i = first; i < callers->calls->len; i++)
		g_array_index(callers->calls, uint64_t, i) += segment->p_offset - segment->p_vaddr;
}

static struct callers *search(struct unwind_file *file, uint64_t offset)
{
	const struct elf_image *image = file->source.image;
	struct callers *callers = g_new(struct callers, 1);
	uint64_t function;
	struct sp_elf elf;
	Elf64_Phdr segment;

	callers->calls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	callers->are_all = true;
	if (!elf_image_address(image, offset, &function))
		return callers;
	elf_image_reader(image, &elf);
	for (uint64_t i = 0; i < MAX_SEGMENTS && sp_elf_segment(&elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (segment.p_filesz > MAX_SEARCHED_BYTES - file->searched_bytes) {
			g_array_set_size(callers->calls, 0);
			break;
		}
		file->searched_bytes += segment.p_filesz;
		search_segment(callers, image, &segment, function);
	}
	if (callers->calls->len > MAX_CALLS) {
		g_array_unref(callers->calls);
		callers->calls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	}
	return callers;
}

static const struct callers *callers_of(struct unwind_file *file, uint64_t function)
{
	struct callers *callers;

	if (!file->callers)
		file->callers = g_hash_table_new_full(NULL, NULL, NULL, free_callers);
	callers = g_hash_table_lookup(file->callers, GSIZE_TO_POINTER(function));
	if (!callers && g_hash_table_size(file->callers) < MAX_FUNCTIONS && sp_work_allowed()) {
		callers = search(file, function);
		g_hash_table_insert(file->callers, GSIZE_TO_POINTER(function), callers);
	}
	return callers;
}

enum fit {
	FIT_NONE,
	FIT_POSSIBLE,  /* the frame would end at a return address */
	FIT_CONFIRMED, /* and the call before that one names the function */
};

/* Whether the frame at @cursor can be that of @site. */
static enum fit fit_of(const struct walk *walk, const struct unwind_site *site,
		       struct unwind_cursor cursor)
{
	uint64_t trampoline = cursor.pc, callee;
	const struct unwind_site *caller;
	struct unwind_text text;

	if (site->rule.kind > RULE_FROM_FP || !site->rule.return_offset)
		return site->rule.kind == RULE_ROOT ? FIT_NONE : FIT_POSSIBLE;
	if (follow_offsets(&site->rule, site->rule.kind == RULE_FROM_FP ? cursor.fp : cursor.sp,
			   &walk->input->stack, &cursor) != UNWIND_STEPPED)
		return FIT_NONE;
	if (cursor.pc == trampoline)
		return FIT_POSSIBLE;
	caller = walk_caller_at(walk, cursor.pc);
	if (!caller)
		return FIT_NONE;
	unwind_file_text(caller->file, caller->offset, &text);
	if (caller->file != site->file ||
	    !unwind_arch_follows_call(&text, caller->offset + 1, &callee) || !callee)
		return FIT_POSSIBLE;
	return callee == unwind_table_function(site->file->table, site->offset) ? FIT_CONFIRMED
										: FIT_NONE;
}

/* Also where the module has walked that frame, and stopped at the trampoline. */
static const struct unwind_site *site_at(const struct unwind_input *input, uint64_t address)
{
	struct unwind_mapping mapping;

	return address && input->find_mapping(input->data, address, &mapping)
		       ? unwind_file_site(mapping.file, address - mapping.start + mapping.offset,
					  true)
		       : NULL;
}

/* The result is certain only where no other call can have made the frame. */
static bool deduce_return_address(struct walk *walk, const struct unwind_site *callee,
				  uint64_t callee_address, struct unwind_cursor *cursor)
{
	struct unwind_file *file = callee->file;
	uint64_t function = callee->row ? unwind_table_function(file->table, callee->offset) : 0;
	const struct callers *callers = function ? callers_of(file, function) : NULL;
	unsigned int rivals = 0;
	enum fit best = FIT_NONE;
	uint64_t found = 0;

	for (size_t i = 0; callers && i < callers->calls->len; i++) {
		uint64_t pc = callee_address - callee->offset +
			      g_array_index(callers->calls, uint64_t, i);
		const struct unwind_site *site = walk_caller_at(walk, pc);
		enum fit fit = site && site->file == file ? fit_of(walk, site, *cursor) : FIT_NONE;

		rivals = fit > best ? 0 : rivals + (fit == best);
		if (fit > best) {
			best = fit;
			found = pc;
		}
	}
	if (!best)
		return false;
	if (rivals || (best == FIT_POSSIBLE && !callers->are_all)) {
		/* A guess is marked by the frame before it. */
		if (!walk->count)
			return false;
		walk_guess(walk);
	}
	cursor->pc = found;
	return true;
}

static bool is_trampoline(const struct unwind_input *input, uint64_t pc)
{
	struct unwind_mapping mapping;

	return pc % PAGE == 0 && input->find_mapping(input->data, pc, &mapping) &&
	       !mapping.file->table;
}

bool walk_trampoline_follows(const struct unwind_input *input, const struct unwind_mapping *mapping)
{
	/* Generated code runs on from one mapping into the next. */
	return (mapping->file->table || input->return_probe_count) &&
	       is_trampoline(input, mapping->start + mapping->size);
}

enum unwind_end walk_undo_return_probe(struct walk *walk, uint64_t callee_address,
				       struct unwind_cursor *cursor)
{
	struct unwind_input *input = walk->input;
	uint64_t trampoline = cursor->pc;
	const struct unwind_site *callee;

	for (size_t i = 0; i < input->return_probe_count && cursor->pc == trampoline; i++)
		if (input->return_probes[i].sp == cursor->sp && trampoline % PAGE == 0)
			cursor->pc = input->return_probes[i].pc & input->code_mask;
	if (cursor->pc != trampoline)
		return UNWIND_STEPPED;
	if (!is_trampoline(input, trampoline))
		return UNWIND_UNMAPPED;
	if (!walk->first_guess)
		walk->last_probe = walk->count;
	callee = site_at(input, callee_address);
	return callee && deduce_return_address(walk, callee, callee_address, cursor)
		       ? UNWIND_STEPPED
		       : UNWIND_RETURN_PROBE;
}
