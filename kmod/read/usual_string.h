/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_USUAL_STRING_H
#define STACKPULSE_USUAL_STRING_H

/*
 * Most labels are strings that end on their first page, behind aligned pointers that stay as they
 * are. This follows a recipe as read.c does, in fewer instructions, and gives up at anything else.
 */

#include <asm/word-at-a-time.h>

#include "root.h"

struct sp_plain_link {
	const void *word; /* in the kernel's mapping */
	u64 value;
};

/* Copies the words that begin at or before @last, up to one with a NUL. Returns its place, or -1.
 */
static __always_inline long sp_copy_text(u8 *to, const u8 *text, long last)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	unsigned long zeros;
	u64 word;
	long at;

	for (at = 0; at <= last && sp_load_nofault(&word, text + at, sizeof(word));
	     at += sizeof(word)) {
		*(u64 *)(to + at) = word;
		if (has_zero(word, &zeros, &constants))
			return at +
			       find_zero(create_zero_mask(prep_zero_mask(word, zeros, &constants)));
	}
	return -1;
}

/* By whole words, so it is false too where only the bytes after the NUL have changed. */
static __always_inline bool sp_is_same_text(const u8 *copy, const u8 *text, size_t length)
{
	size_t at = 0;
	u64 word;

	do {
		if (unlikely(!sp_load_nofault(&word, text + at, sizeof(word)) ||
			     word != *(const u64 *)(copy + at)))
			return false;
		at += sizeof(word);
	} while (at <= length);
	return true;
}

/* Sets all of @result but its id, or returns false. The recipe's size and a word follow it. */
static __always_inline bool sp_follow_to_usual_string(const struct stackpulse_recipe *recipe,
						      const struct sp_thread *thread,
						      struct stackpulse_result *result)
{
	struct sp_plain_link links[STACKPULSE_MAX_LOADS] __sp_uninitialized, *link = links;
	const s32 *offset = recipe->offsets, *offsets_end = offset + recipe->load_count;
	struct sp_memory *memory = thread->memory;
	struct sp_page page __sp_uninitialized;
	u8 *to = (u8 *)(result + 1);
	u64 place, value;
	const u8 *text;
	size_t length;

	if (recipe->shape != STACKPULSE_SHAPE_STRING ||
	    !sp_root_find_fixed(&recipe->root, thread, &place))
		return false;
	for (;; place = sp_arch_untagged(value + *offset++), link++) {
		if (unlikely(!sp_memory_visit_page(memory, place, &page)))
			return false;
		if (offset == offsets_end)
			break;
		/* The mask keeps even a mispredicted branch inside the page. */
		link->word = page.bytes + (place & (PAGE_SIZE - sizeof(value)));
		if (unlikely(!IS_ALIGNED(place, sizeof(value)) ||
			     !sp_load_nofault(&value, link->word, sizeof(value)) ||
			     !sp_page_has_stayed(&page) || !value))
			return false;
		link->value = value;
	}
	text = page.bytes + offset_in_page(place);
	length = sp_copy_text(
		to, text,
		min_t(long, recipe->size, PAGE_SIZE - sizeof(value) - offset_in_page(place)));
	if (unlikely(length > recipe->size))
		return false;

	smp_rmb(); /* the way after the copy */
	while (link != links) {
		link--;
		if (unlikely(!sp_load_nofault(&value, link->word, sizeof(value)) ||
			     value != link->value))
			return false;
	}
	smp_rmb(); /* the text after the way */
	if (unlikely(!sp_is_same_text(to, text, length) || !sp_page_has_stayed(&page)))
		return false;
	result->end = STACKPULSE_READ_WHOLE;
	result->size = length;
	result->loads = recipe->load_count;
	memset(to + length, 0, sizeof(u64));
	return true;
}

#endif
