/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The rules of one file's code, cached by offset and shared by every process that maps it. */
#pragma once

#include "unwind/cache.h"
#include "unwind/instructions/text.h"
#include "unwind/table.h"

/* What a site's instructions show. Most sites are never asked. */
enum unwind_trait {
	TRAIT_RETURN_ADDRESS = 1 << 0, /* a callee can return to the byte after it */
	TRAIT_AFTER_CLONE = 1 << 1,    /* see unwind_arch_is_after_clone() */
	TRAIT_ENTRY = 1 << 2,	       /* the process begins with it */
	TRAIT_CONTEXT_START = 1 << 3,  /* it is in makecontext()'s trampoline */
};

/* One code address that a walk has met. A caller's lies one byte before its return address. */
struct unwind_site {
	uint64_t offset;
	struct stackpulse_rule rule;
	uint32_t frame;	  /* the caller's name for it */
	uint32_t sending; /* the caller's note of when it told the module of the rule */
	uint8_t traits_known, traits;
	struct unwind_file *file;
	struct unwind_row *row; /* NULL unless the rule is from one of the file's tables */
};

struct unwind_cursor;
struct walk;

/* Where a file's code comes from. A file that could not be read has only @name. */
struct unwind_source {
	const struct elf_image *image; /* borrowed */
	unwind_debug_file_fn *debug_file;
	unwind_read_fn *read; /* for generated code, whose offsets are addresses */
	/* A walk's result is the numbers that this gives each site, once. */
	uint32_t (*name)(void *data, uint64_t offset);
	/*
	 * In place of those, for generated code whose runtime describes its frames. Sets *@frame to
	 * the number for the frame at @cursor, or to 0 if the work is refused, and leaves that
	 * frame. The step is certain unless it says otherwise. unwind/step.h has what it needs.
	 */
	enum unwind_end (*step)(void *data, struct walk *walk, struct unwind_cursor *cursor,
				uint32_t *frame);
	void *data;
};

struct unwind_file {
	/* Open addressing: GHashTable's lookup would cost more than the rest of a step. */
	struct unwind_site **sites;
	size_t mask;
	size_t count;

	struct unwind_source source;
	struct unwind_site only_site; /* stands for every address, if the source has a step */
	struct unwind_table *table;
	GHashTable *callers; /* of functions with a return probe; NULL until there is one */
	uint64_t searched_bytes;
	struct unwind_usage usage;
	uint32_t number; /* the caller's, by which the module knows the file */
};

struct unwind_file *unwind_file_new(const struct unwind_source *source);
void unwind_file_free(struct unwind_file *file);

/* Drops every site, for generated code that has changed. Not during a walk. */
void unwind_file_forget(struct unwind_file *file);

/* Drops its tables too. */
void unwind_file_empty(struct unwind_file *file);

/* NULL if the work in hand is refused, as for unwind_file_site(). */
struct unwind_site *unwind_file_add_site(struct unwind_file *file, uint64_t offset, bool is_caller);

/* Opens the code around @offset, which is empty if there is none. */
void unwind_file_text(const struct unwind_file *file, uint64_t offset, struct unwind_text *text);

/* The whole CFI of a site that has a row with some, or NULL. */
Dwarf_Frame *unwind_site_cfi(const struct unwind_site *site);

/* The rule that its instructions show, or RULE_UNKNOWN. */
struct stackpulse_rule unwind_site_deduce(const struct unwind_site *site, struct unwind_text *text,
					  bool is_caller);

bool unwind_site_has(struct unwind_site *site, enum unwind_trait trait);

static inline struct unwind_site **unwind_file_slot(const struct unwind_file *file, uint64_t offset)
{
	size_t index = offset * 0x9e3779b97f4a7c15 >> 32;

	while (file->sites[index &= file->mask] && file->sites[index]->offset != offset)
		index++;
	return &file->sites[index];
}

static inline struct unwind_site *unwind_file_site(struct unwind_file *file, uint64_t offset,
						   bool is_caller)
{
	struct unwind_site *site = *unwind_file_slot(file, offset);

	return site ? site : unwind_file_add_site(file, offset, is_caller);
}
