/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_USUAL_STRING_H
#define STACKPULSE_USUAL_STRING_H

/*
 * Most labels are strings that end on their first page, behind aligned pointers that stay as they
 * are. This follows a recipe as read.c does, in fewer instructions, and gives up at anything else.
 */

#include <asm/word-at-a-time.h>

#include "root.h"

#define SP_LAST_WORD (PAGE_SIZE - sizeof(u64))

/* Even a mispredicted branch must not read the next page. */
static __always_inline bool sp_load_text(u64 *word, const struct sp_page *page, size_t at)
{
	return sp_load_nofault(word, page->bytes + array_index_nospec(at, SP_LAST_WORD + 1),
			       sizeof(*word));
}

/* Copies words until one has a NUL, or begins past @cap. Returns the NUL's place, or SIZE_MAX. */
static __always_inline size_t sp_copy_text(u8 *to, const struct sp_page *page, size_t start,
					   size_t cap)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	size_t at, last = min_t(size_t, start + cap, SP_LAST_WORD);
	unsigned long zeros;
	u64 word;

	for (at = start; at <= last && sp_load_text(&word, page, at); at += sizeof(word)) {
		*(u64 *)(to + (at - start)) = word;
		if (has_zero(word, &zeros, &constants))
			return at - start +
			       find_zero(create_zero_mask(prep_zero_mask(word, zeros, &constants)));
	}
	return SIZE_MAX;
}

/* By whole words, so it is false too where only the bytes after the NUL have changed. */
static __always_inline bool sp_is_same_text(const u8 *copy, const struct sp_page *page,
					    size_t start, size_t length)
{
	size_t at = start;
	u64 word;

	do {
		if (unlikely(!sp_load_text(&word, page, at) ||
			     word != *(const u64 *)(copy + (at - start))))
			return false;
		at += sizeof(word);
	} while (at <= start + length);
	return true;
}

/* Sets all of @result but its id, or returns false. The recipe's size and a word follow it. */
static __always_inline bool sp_follow_to_usual_string(const struct stackpulse_recipe *recipe,
						      const struct sp_thread *thread,
						      struct stackpulse_result *result)
{
	/*
	 * The pointers on the way, after their places in the kernel's mapping. In the other order,
	 * a mispredicted loop would load from an address that the target has chosen.
	 */
	struct {
		const void *words[STACKPULSE_MAX_LOADS];
		u64 values[STACKPULSE_MAX_LOADS];
	} way __aligned(8) __sp_uninitialized; /* or GCC aligns the whole frame for it */
	struct sp_memory *memory = thread->memory;
	struct sp_page page __sp_uninitialized;
	u8 *to = (u8 *)(result + 1);
	u64 place, value;
	unsigned int looks;
	size_t i, length;

	if (recipe->shape != STACKPULSE_SHAPE_STRING ||
	    !sp_root_find_fixed(&recipe->root, thread, &place))
		return false;
	for (i = 0;; place = sp_arch_untagged(value + recipe->offsets[i++])) {
		if (unlikely(!sp_memory_visit_page(memory, place, &page)))
			return false;
		if (i == recipe->load_count)
			break;
		/* The mask keeps even a mispredicted branch inside the page. */
		way.words[i] = page.bytes + (place & SP_LAST_WORD);
		if (unlikely(!IS_ALIGNED(place, sizeof(value)) ||
			     !sp_load_nofault(&value, way.words[i], sizeof(value)) ||
			     !sp_page_has_stayed(&page) || !value))
			return false;
		way.values[i] = value;
	}
	length = sp_copy_text(to, &page, offset_in_page(place), recipe->size);
	if (unlikely(length > recipe->size))
		return false;

	looks = sp_root_looks(&recipe->root);
	do {
		smp_rmb(); /* the way after the text */
		for (i = recipe->load_count; i--;)
			if (unlikely(!sp_load_nofault(&value, way.words[i], sizeof(value)) ||
				     value != way.values[i]))
				return false;
		smp_rmb(); /* the text after the way */
		if (unlikely(!sp_is_same_text(to, &page, offset_in_page(place), length)))
			return false;
	} while (--looks);
	if (unlikely(!sp_page_has_stayed(&page)))
		return false;
	result->end = STACKPULSE_READ_WHOLE;
	result->size = length;
	result->loads = recipe->load_count;
	memset(to + length, 0, sizeof(u64));
	return true;
}

#endif
