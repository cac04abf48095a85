// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Follows recipes through the interrupted thread's memory. Every pointer and length here is the
 * target's to choose, and another of its threads may be changing them.
 */
#include <linux/string.h>
#include <asm/word-at-a-time.h>

#include "read.h"
#include "recipes.h"
#include "ring.h"
#include "root.h"
#include "usual_string.h"

/* For one copy, with a string's last word; or for a fault. */
#define ROOM(recipe) (ALIGN((recipe)->size, sizeof(u64)) + sizeof(struct stackpulse_fault))

/* A pointer or a length that was read on the way, and where to look at it again. */
struct link {
	const void *word; /* in the kernel's mapping; or NULL, and then it is at @from */
	u64 value;
	u64 mask;
	u64 from;
};

struct way {
	struct stackpulse_fault at;
	unsigned int loads;
	struct link *end;
};

static noinline bool read_slowly(struct sp_memory *memory, u64 *value, u64 from, u64 mask)
{
	*value = 0;
	return sp_memory_read_slowly(memory, value, from, fls64(mask) / BITS_PER_BYTE);
}

static __always_inline bool add_link(struct sp_memory *memory, struct way *way, u64 from,
				     size_t size, u64 *value)
{
	const u64 mask = U64_MAX >> (BITS_PER_TYPE(u64) - BITS_PER_BYTE * size);
	const size_t places = PAGE_SIZE - sizeof(u64) + 1;
	size_t offset = offset_in_page(from);
	struct link *link = way->end;
	struct sp_page page __sp_uninitialized;
	const void *word;

	link->mask = mask;
	if (unlikely(offset >= places ||
		     !sp_memory_get_page(memory, sp_arch_untagged(from), &page)))
		goto slowly;
	word = page.bytes + array_index_nospec(offset, places);
	if (unlikely(!sp_load_nofault(value, word, sizeof(*value)) || !sp_page_has_stayed(&page)))
		goto slowly;
	link->word = word;
	link->value = *value &= mask;
	way->end++;
	return true;
slowly:
	link->word = NULL;
	link->from = from;
	if (!read_slowly(memory, &link->value, from, mask))
		return false;
	*value = link->value;
	way->end++;
	return true;
}

static __always_inline enum stackpulse_read_end
find_place(struct sp_memory *memory, const struct stackpulse_recipe *recipe, struct way *way)
{
	const unsigned int length_after = recipe->length_size ? recipe->length_after : UINT_MAX;
	u64 value;

	for (;; way->at.place = value + recipe->offsets[way->loads++]) {
		if (unlikely(way->loads == length_after)) {
			if (!add_link(memory, way, way->at.place + recipe->length_offset,
				      recipe->length_size, &value))
				return STACKPULSE_READ_FAULT;
			way->at.length = value;
		}
		if (way->loads == recipe->load_count)
			return STACKPULSE_READ_WHOLE;
		if (unlikely(!add_link(memory, way, way->at.place, sizeof(value), &value)))
			return STACKPULSE_READ_FAULT;
		if (!value)
			return STACKPULSE_READ_NULL;
	}
}

/*
 * Copies what @page has of a string, from @from until a NUL or past @cap, and adds that to @length.
 * By aligned words, so that nothing is read of the next page. It copies the NUL too.
 */
static __always_inline enum stackpulse_read_end
copy_string_part(const struct sp_page *page, u8 *to, u64 from, size_t *length, size_t cap)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	const u64 word_offsets = PAGE_SIZE - sizeof(u64);
	size_t offset = from & word_offsets, skip = from % sizeof(u64);
	unsigned long zeros;
	u64 word;

	if (unlikely(!sp_load_nofault(&word, page->bytes + offset, sizeof(word))))
		return STACKPULSE_READ_FAULT;
	if (skip)
		word = word >> skip * BITS_PER_BYTE | ~(U64_MAX >> skip * BITS_PER_BYTE);
	memcpy(to + *length, &word, sizeof(word));
	while (!has_zero(word, &zeros, &constants)) {
		*length += sizeof(word) - skip;
		skip = 0;
		offset = (offset + sizeof(word)) & word_offsets;
		if (unlikely(!offset || *length > cap))
			return STACKPULSE_READ_CAP;
		if (unlikely(!sp_load_nofault(&word, page->bytes + offset, sizeof(word))))
			return STACKPULSE_READ_FAULT;
		memcpy(to + *length, &word, sizeof(word));
	}
	*length += find_zero(create_zero_mask(prep_zero_mask(word, zeros, &constants)));
	return STACKPULSE_READ_WHOLE;
}

static noinline enum stackpulse_read_end copy_string(struct sp_memory *memory, u8 *to, u64 from,
						     size_t *size)
{
	size_t length = 0, cap = *size;
	enum stackpulse_read_end end;
	struct sp_page *page;

	from = sp_arch_untagged(from);
	do {
		if (!sp_memory_page(memory, from + length, &page))
			return length < cap ? STACKPULSE_READ_FAULT : STACKPULSE_READ_CAP;
		end = copy_string_part(page, to, from + length, &length, cap);
		if (end == STACKPULSE_READ_FAULT ||
		    (!sp_page_has_stayed(page) && !sp_memory_finds_again(memory, page)))
			return STACKPULSE_READ_FAULT;
	} while (end != STACKPULSE_READ_WHOLE && length <= cap);
	*size = min(length, cap);
	return length <= cap ? STACKPULSE_READ_WHOLE : STACKPULSE_READ_CAP;
}

/* @size is the most to copy, and becomes what was. */
static __always_inline enum stackpulse_read_end
copy_bytes(struct sp_memory *memory, u8 shape, u8 *to, struct stackpulse_fault at, size_t *size)
{
	/* Even a mispredicted branch must not copy past the room in the ring. */
	if (shape == STACKPULSE_SHAPE_COUNTED && at.length < *size)
		*size = array_index_nospec(at.length, *size);
	if (!sp_memory_read_roughly(memory, to, at.place, *size))
		return STACKPULSE_READ_FAULT;
	return at.length > *size ? STACKPULSE_READ_CAP : STACKPULSE_READ_WHOLE;
}

/* Whoever frees or refills an object first takes away the pointer to it. */
static __always_inline bool way_has_stayed(struct sp_memory *memory, const struct way *way,
					   const struct link *first)
{
	u64 now, slowly __sp_uninitialized;
	const struct link *link;

	smp_rmb(); /* after the copy */
	for (link = way->end; link != first;) {
		link--;
		if (unlikely(!link->word)) {
			if (!read_slowly(memory, &slowly, link->from, link->mask) ||
			    slowly != link->value)
				return false;
		} else if (unlikely(!sp_load_nofault(&now, link->word, sizeof(now)) ||
				    (now & link->mask) != link->value)) {
			return false;
		}
	}
	return true;
}

/* That pointer may be back already, to a new object in the same place. */
static __always_inline bool value_has_stayed(struct sp_memory *memory, const u8 *copy, u8 *spare,
					     u64 from, size_t size)
{
	size_t i, last = (size - 1) & -sizeof(u64);

	if (unlikely(!size))
		return true;
	smp_rmb(); /* after the way */
	if (!sp_memory_read_roughly(memory, spare, from, size))
		return false;
	for (i = 0; i < last; i += sizeof(u64))
		if (*(const u64 *)(spare + i) != *(const u64 *)(copy + i))
			return false;
	return !((*(const u64 *)(spare + last) ^ *(const u64 *)(copy + last))
		 << -size % sizeof(u64) * BITS_PER_BYTE);
}

/* @object is for a root in one. */
static __always_inline enum stackpulse_read_end go(const struct stackpulse_recipe *recipe,
						   const struct sp_thread *thread, u64 object,
						   struct way *way)
{
	if (object)
		way->at.place = object + recipe->root.offset;
	else if (unlikely(!sp_root_find(thread->memory, &recipe->root, thread, &way->at.place)))
		return STACKPULSE_READ_NO_ROOT;
	if (!way->at.place)
		return STACKPULSE_READ_NULL;
	if (recipe->root.access == STACKPULSE_ACCESS_REGISTER)
		way->at.place += recipe->offsets[way->loads++];
	return find_place(thread->memory, recipe, way);
}

/* Sets all of @result but its id. Twice the recipe's room follows it. */
static noinline void follow(const struct stackpulse_recipe *recipe, const struct sp_thread *thread,
			    u64 object, struct stackpulse_result *result)
{
	const bool is_string = recipe->shape == STACKPULSE_SHAPE_STRING;
	struct link links[STACKPULSE_MAX_LOADS + 1] __sp_uninitialized;
	struct sp_memory *memory = thread->memory;
	struct way way = { .end = links };
	enum stackpulse_read_end end = go(recipe, thread, object, &way);
	unsigned int looks = sp_root_looks(&recipe->root);
	u8 *to = (u8 *)(result + 1);
	size_t size = 0;
	bool has_stayed;

	if (end == STACKPULSE_READ_WHOLE) {
		size = recipe->size;
		end = is_string ? copy_string(memory, to, way.at.place, &size)
				: copy_bytes(memory, recipe->shape, to, way.at, &size);
	}

	do {
		has_stayed = way_has_stayed(memory, &way, links) &&
			     (end > STACKPULSE_READ_CAP ||
			      value_has_stayed(memory, to, to + ROOM(recipe), way.at.place,
					       size + (is_string && end == STACKPULSE_READ_WHOLE)));
	} while (has_stayed && unlikely(--looks));

	if (unlikely(!has_stayed)) {
		end = STACKPULSE_READ_CHANGED;
		size = 0;
	} else if (end == STACKPULSE_READ_FAULT) {
		size = sizeof(way.at);
		*(struct stackpulse_fault *)to = way.at;
	}
	result->end = end;
	result->size = size;
	result->loads = way.loads;
	memset(to + size, 0, sizeof(u64));
}

static __always_inline bool add_result(struct sp_draft *draft,
				       const struct stackpulse_recipe *recipe,
				       const struct sp_thread *thread, u64 object)
{
	struct stackpulse_result *result = (void *)draft->next;

	if (!sp_draft_fits(draft, sizeof(*result) + 2 * ROOM(recipe)))
		return false;
	result->id = recipe->id;
	if (object || unlikely(!sp_follow_to_usual_string(recipe, thread, result)))
		follow(recipe, thread, object, result);
	draft->next = (u8 *)(result + 1) + ALIGN(result->size, sizeof(u64));
	return true;
}

struct stackpulse_result *sp_read_one(struct sp_draft *draft,
				      const struct stackpulse_recipe *recipe,
				      const struct sp_thread *thread, u64 object)
{
	void *result = draft->next;

	return add_result(draft, recipe, thread, object) ? result : NULL;
}

u64 sp_read_place(const struct stackpulse_recipe *recipe, const struct sp_thread *thread,
		  struct stackpulse_result *result)
{
	struct link links[STACKPULSE_MAX_LOADS + 1] __sp_uninitialized;
	struct way way = { .end = links };
	enum stackpulse_read_end end = go(recipe, thread, 0, &way);

	*result = (struct stackpulse_result){ .id = recipe->id, .end = end, .loads = way.loads };
	return end == STACKPULSE_READ_WHOLE ? way.at.place : 0;
}

void sp_read_all(struct sp_draft *draft, const struct sp_recipes *recipes,
		 const struct sp_thread *thread)
{
	const struct stackpulse_recipe *recipe = recipes->recipe;
	struct stackpulse_section *section = (void *)draft->next;
	u64 *tag = (u64 *)(section + 1);

	if (!sp_draft_fits(draft, sizeof(*section) + sizeof(*tag)))
		return;
	section->type = STACKPULSE_SECTION_RESULTS;
	*tag = recipes->tag;
	draft->next = (u8 *)(tag + 1);
	for (; recipe < recipes->end; recipe++)
		if (!add_result(draft, recipe, thread, 0))
			return;
	/* Results need no padding. */
	section->size = draft->next - (u8 *)tag;
}
