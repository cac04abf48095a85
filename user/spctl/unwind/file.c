// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "unwind/file.h"

#include <unistd.h>

#include "unwind/exception.h"
#include "unwind/instructions/arch.h"
#include "unwind/instructions/deduce.h"

#define INITIAL_SLOTS 64
/* Instructions to follow for one site. Generated code has many sites, and mostly frame pointers. */
#define FILE_BUDGET 4000
#define GENERATED_BUDGET 32
#define MAX_ENTRY_CODE_SIZE 256
#define CLONE_TAIL_SIZE 64
#define CONTEXT_START_SIZE (HAS_LINK_REGISTER ? 12 : 28)

struct unwind_file *unwind_file_new(const struct unwind_source *source)
{
	struct unwind_file *file = g_new(struct unwind_file, 1);

	*file = (struct unwind_file){
		.sites = g_new0(struct unwind_site *, INITIAL_SLOTS),
		.mask = INITIAL_SLOTS - 1,
		.source = *source,
		.only_site = { .rule.kind = RULE_OF_SOURCE,
			       .traits_known = UINT8_MAX,
			       .traits = TRAIT_RETURN_ADDRESS,
			       .file = file },
	};
	if (source->image)
		file->table = unwind_table_new(source->image, source->debug_file, source->data);
	return file;
}

static void note_memory(struct unwind_file *file)
{
	/* Each has its header from malloc, and up to four slots. */
	size_t sites = file->count * (sizeof(struct unwind_site) + 6 * sizeof(void *));

	unwind_cache_note(file, sites + (file->table ? unwind_table_memory(file->table) : 0));
}

void unwind_file_forget(struct unwind_file *file)
{
	for (size_t i = 0; i <= file->mask; i++)
		g_free(file->sites[i]);
	g_free(file->sites);
	file->sites = g_new0(struct unwind_site *, INITIAL_SLOTS);
	file->mask = INITIAL_SLOTS - 1;
	file->count = 0;
	note_memory(file);
}

void unwind_file_empty(struct unwind_file *file)
{
	if (file->table)
		unwind_table_empty(file->table);
	unwind_file_forget(file);
}

void unwind_file_free(struct unwind_file *file)
{
	if (!file)
		return;
	unwind_file_empty(file);
	g_clear_pointer(&file->callers, g_hash_table_unref);
	unwind_table_free(file->table);
	g_free(file->sites);
	g_free(file);
}

static ssize_t read_image(void *data, void *bytes, size_t size, uint64_t offset)
{
	const struct elf_image *image = data;

	return pread(image->fd, bytes, size, (off_t)offset);
}

void unwind_file_text(const struct unwind_file *file, uint64_t offset, struct unwind_text *text)
{
	const struct elf_image *image = file->source.image;
	const struct elf_segment *segment = image ? elf_image_segment(image, offset) : NULL;

	text->read = image ? read_image : file->source.read;
	text->data = image ? (void *)image : file->source.data;
	text->start = segment ? segment->offset : 0;
	text->end = segment ? segment->offset + segment->size : file->source.read ? UINT64_MAX : 0;
	text->block_start = text->block_size = 0;
}

/* Code that a process or a thread begins with does not always say that it has no caller. */
static bool is_first_code(const struct elf_image *image, struct unwind_text *text, uint64_t offset)
{
	uint64_t start = unwind_arch_thread_start(text, offset), address;

	if (start && start <= offset && offset < unwind_straight_line_end(text, start))
		return true;
	if (!image->entry || !elf_image_address(image, offset, &address) ||
	    address - image->entry >= MAX_ENTRY_CODE_SIZE)
		return false;
	/* A library's entry point may be any function, but that one can return. */
	start = offset - (address - image->entry);
	return offset < unwind_straight_line_end(text, start) &&
	       unwind_deduce(text, start, false, FILE_BUDGET).kind == RULE_UNKNOWN;
}

/* No call precedes these return addresses, so the byte before belongs to something else. */
static bool describe_trampoline(struct unwind_site *site, struct unwind_text *text, bool is_caller)
{
	uint64_t position = site->offset + is_caller;

	if (unwind_arch_in_sigreturn(text, position))
		site->rule = (struct stackpulse_rule){ .kind = RULE_SIGNAL };
	else if (unwind_arch_is_context_start(text, position) ||
		 unwind_arch_is_fiber_start(text, position))
		site->rule = (struct stackpulse_rule){ .kind = RULE_ROOT };
	else
		return false;
	site->row = NULL;
	return true;
}

struct stackpulse_rule unwind_site_deduce(const struct unwind_site *site, struct unwind_text *text,
					  bool is_caller)
{
	uint64_t callee;

	if (!is_caller) {
		struct stackpulse_rule rule = site->file->table
						      ? unwind_arch_fiber_switch(text, site->offset)
						      : unwind_deduce_prologue(text, site->offset);

		if (rule.kind != RULE_UNKNOWN)
			return rule;
	}
	/* A wrong guess at a return address must not spoil the rule of a true instruction. */
	is_caller = is_caller && unwind_arch_follows_call(text, site->offset + 1, &callee);
	return unwind_deduce(text, site->offset + is_caller, is_caller,
			     site->file->table ? FILE_BUDGET : GENERATED_BUDGET);
}

/* On arm64, glibc's CFI for clone() goes on past the system call, where the new thread begins. */
static bool ends_in_clone(const struct unwind_row *row, struct unwind_text *text)
{
	for (unsigned int back = 0; HAS_LINK_REGISTER && back < CLONE_TAIL_SIZE; back += 16)
		if (unwind_arch_is_after_clone(text, row->end - back))
			return true;
	return false;
}

/*
 * Once glibc has loaded a context's SP, its CFI names as the caller whatever lies there, or the
 * function before a new coroutine's.
 */
static void check_for_stack_switch(struct unwind_site *site, struct unwind_text *text)
{
	const struct stackpulse_rule *rule = &site->rule;
	uint64_t load;

	if (rule->kind != RULE_GENERAL && (rule->kind != RULE_FROM_SP || rule->cfa_offset > 8))
		return;
	load = unwind_arch_context_load(text, site->row->end);
	site->row->keeps_stack = !load && !ends_in_clone(site->row, text);
	if (load && load <= site->offset && site->offset < unwind_straight_line_end(text, load))
		site->rule.kind = RULE_BETWEEN_STACKS;
	/* The row does not hold throughout, so the module must not be given all of it. */
	if (!site->row->keeps_stack && rule->kind != RULE_GENERAL)
		site->row = NULL;
}

/* In its last instructions, the stack pointer is the handler's already. */
static bool is_entering_handler(const struct unwind_site *site, struct unwind_text *text,
				bool is_caller)
{
	const struct stackpulse_rule *rule = &site->rule;
	uint64_t position = site->offset + is_caller;

	return unwind_is_entering_handler(text, position) ||
	       (!HAS_LINK_REGISTER &&
		(rule->kind == RULE_GENERAL ||
		 (rule->kind == RULE_FROM_SP && rule->cfa_offset == 8 &&
		  unwind_deduce(text, position, false, GENERATED_BUDGET).kind == RULE_UNKNOWN)));
}

/* Returns whether the site is a trampoline. */
static bool describe(struct unwind_site *site, bool is_caller)
{
	const struct unwind_file *file = site->file;
	const struct elf_image *image = file->source.image;
	struct unwind_row *row = image ? unwind_table_row(file->table, site->offset) : NULL;
	struct unwind_text text;

	unwind_file_text(file, site->offset, &text);
	site->row = row;
	site->rule = row ? row->rule : (struct stackpulse_rule){ .kind = RULE_FILE_UNREADABLE };
	if (site->rule.kind == RULE_SIGNAL)
		return true;
	if (!image && !file->source.read)
		return false;
	if ((!row || (is_caller && site->offset + 1 == row->end)) &&
	    describe_trampoline(site, &text, is_caller))
		return true;

	if (!row && image && is_first_code(image, &text, site->offset))
		site->rule.kind = RULE_ROOT;
	else if (!row)
		site->rule = unwind_site_deduce(site, &text, is_caller);
	else if (row->runtime)
		row->runtime->refine(site, &text, is_caller);
	else if (row->enters_handlers && site->rule.kind != RULE_ROOT &&
		 is_entering_handler(site, &text, is_caller))
		site->rule.kind = RULE_EXCEPTION;
	else if (row->has_cfi && !row->keeps_stack)
		check_for_stack_switch(site, &text);
	return false;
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

static G_GNUC_NO_INLINE struct unwind_site *add_site(struct unwind_file *file, uint64_t offset,
						     bool is_caller)
{
	struct unwind_site found = { .offset = offset, .file = file }, *site = NULL;

	/* The frames of generated code are counted where they are made. */
	if (!unwind_cache_admits() || (!file->source.read && !sp_work_take_address()))
		return NULL;
	if (describe(&found, is_caller) && is_caller)
		found.traits = found.traits_known = TRAIT_RETURN_ADDRESS;
	/* The rule may then lack something that another process has the time for. */
	if (!sp_work_was_refused()) {
		found.frame = file->source.name(file->source.data, offset + !!found.traits);
		site = g_memdup2(&found, sizeof(found));
		if (++file->count > file->mask / 2)
			grow(file);
		*unwind_file_slot(file, offset) = site;
	}
	note_memory(file);
	return site;
}

struct unwind_site *unwind_file_add_site(struct unwind_file *file, uint64_t offset, bool is_caller)
{
	return file->source.step ? &file->only_site : add_site(file, offset, is_caller);
}

Dwarf_Frame *unwind_site_cfi(const struct unwind_site *site)
{
	Dwarf_Frame *cfi;

	if (site->row->cfi)
		return site->row->cfi->frame;
	if (!unwind_cache_admits())
		return NULL;
	cfi = unwind_table_cfi(site->file->table, site->row);
	note_memory(site->file);
	return cfi;
}

static bool in_context_start(struct unwind_text *text, uint64_t offset)
{
	for (unsigned int back = 0; back < CONTEXT_START_SIZE; back++)
		if (unwind_arch_is_context_start(text, offset - back))
			return true;
	return false;
}

static bool examine(const struct unwind_site *site, enum unwind_trait trait)
{
	struct unwind_text text;
	uint64_t callee;
	uint8_t byte;

	unwind_file_text(site->file, site->offset, &text);
	switch (trait) {
	case TRAIT_AFTER_CLONE:
		return unwind_arch_is_after_clone(&text, site->offset);
	case TRAIT_CONTEXT_START:
		return in_context_start(&text, site->offset);
	case TRAIT_ENTRY:
		return site->file->table &&
		       is_first_code(site->file->source.image, &text, site->offset);
	default:
		/* Generated code goes with its process, and then any address in it might be one. */
		if (!site->file->table && !unwind_text_read(&text, site->offset, &byte, 1))
			return true;
		/* A runtime may give a task a return address that no call made. */
		return unwind_arch_follows_call(&text, site->offset + 1, &callee) ||
		       (site->rule.kind == RULE_ROOT && site->row && !site->row->has_cfi);
	}
}

bool unwind_site_has(struct unwind_site *site, enum unwind_trait trait)
{
	if (!(site->traits_known & trait) && examine(site, trait))
		site->traits |= trait;
	if (!(site->traits_known & trait) && sp_work_was_refused())
		site->traits &= ~trait;
	else
		site->traits_known |= trait;
	return site->traits & trait;
}
