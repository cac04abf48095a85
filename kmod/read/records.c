// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Follows a stack's frame records, and makes the same few loads from each. The target chooses
 * every pointer, and most frames have something else than the recipe expects.
 */
#include "memory.h"
#include "records.h"

/* Each load has a page of its own, since it mostly leads where it did for the frame before. */
static __always_inline bool load(struct sp_memory *memory, struct sp_page *page, u64 *to, u64 from)
{
	u64 word;

	if (!IS_ALIGNED(from, sizeof(word)) ||
	    (page->number != from >> PAGE_SHIFT && !sp_memory_find_page(memory, page, from)))
		return false;
	/* The mask keeps even a mispredicted branch inside the page. */
	if (!sp_load_nofault(&word, page->bytes + (from & (PAGE_SIZE - sizeof(word))),
			     sizeof(word)))
		return false;
	if (unlikely(!sp_page_has_stayed(page)) && !sp_memory_finds_again(memory, page)) {
		page->number = SP_NO_PAGE;
		return false;
	}
	*to = word;
	return true;
}

enum stackpulse_read_end sp_records_copy(const struct stackpulse_recipe *recipe,
					 struct sp_memory *memory, u64 address, u64 *to,
					 size_t *count)
{
	struct sp_page pages[1 + STACKPULSE_MAX_LOADS] __sp_uninitialized;
	const unsigned int loads = recipe->load_count;
	const size_t room = *count;
	unsigned int i;
	u64 next;

	for (i = 0; i < ARRAY_SIZE(pages); i++)
		pages[i] = (struct sp_page){ .number = SP_NO_PAGE };
	for (*count = 0; *count < room; address = next, to += 1 + loads) {
		if (!load(memory, pages, &next, address))
			return STACKPULSE_READ_FAULT;
		to[0] = address;
		for (i = 0; i < loads; i++) {
			u64 base = to[recipe->bases[i]], word = 0;

			if (base)
				load(memory, &pages[1 + i], &word, base + recipe->offsets[i]);
			to[1 + i] = word;
		}
		++*count;
		if (next <= address)
			return STACKPULSE_READ_WHOLE;
	}
	return STACKPULSE_READ_CAP;
}
