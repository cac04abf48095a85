// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Copies a linked list, and takes the fingerprints of its objects. The target chooses every
 * pointer, so the list may be a cycle, and a string may have no end.
 */
#include <asm/word-at-a-time.h>
#include <stackpulse/fingerprint.h>

#include "list.h"
#include "memory.h"
#include "thread.h"

#define OBJECT_TAG_BITS 7ULL
#define SHORT_TEXT_BITS ((STACKPULSE_SHORT_TEXT - 1) * BITS_PER_BYTE)

/* The words that are read of a node, and of an object. */
enum {
	NODE_NEXT,
	NODE_WORDS,
	NODE_OBJECT = NODE_WORDS + STACKPULSE_NODE_WORDS,
	NODE_COUNT
};

enum {
	OBJECT_TYPE,
	OBJECT_MARKS,
	OBJECT_TEXTS = OBJECT_MARKS + STACKPULSE_OBJECT_MARKS,
	OBJECT_COUNT = OBJECT_TEXTS + STACKPULSE_OBJECT_TEXTS
};

struct offsets {
	u16 node[NODE_COUNT];
	u16 object[OBJECT_COUNT];
};

static_assert(offsetof(struct stackpulse_list, text_start) ==
	      offsetof(struct stackpulse_list, next_offset) + sizeof(struct offsets));

/* For structures of one kind. The page is their own, so that those of others do not displace it. */
struct reader {
	struct sp_page page;
	size_t starts; /* at so many places in a page, one has all its words in that page */
};

/* Neighbouring nodes often have a string in common. */
struct last_text {
	u64 pointer;
	u64 digest;
};

static noinline bool read_each(struct sp_memory *memory, u64 *to, u64 base, const u16 *offsets,
			       unsigned int count)
{
	while (count--)
		if (!sp_memory_read_word(memory, to++, base + *offsets++))
			return false;
	return true;
}

static __always_inline void begin_reader(struct reader *reader, const u16 *offsets,
					 unsigned int count)
{
	u16 last = 0;

	while (count--)
		last = max(last, offsets[count]);
	reader->starts = PAGE_SIZE - sizeof(u64) - last + 1;
	reader->page = (struct sp_page){ .number = SP_NO_PAGE };
}

static __always_inline bool read_words(struct sp_memory *memory, struct reader *reader, u64 *to,
				       u64 base, const u16 *offsets, const unsigned int count)
{
	struct sp_page *page = &reader->page;
	size_t start = offset_in_page(base);
	u64 slowly[OBJECT_COUNT] __sp_uninitialized;
	const u8 *bytes;
	unsigned int i;

	if (unlikely(start >= reader->starts) ||
	    (page->number != base >> PAGE_SHIFT && !sp_memory_find_page(memory, page, base)))
		goto slowly;
	/* Even a mispredicted branch must not read the next page. */
	bytes = page->bytes + array_index_nospec(start, reader->starts);
#pragma GCC unroll 5
	for (i = 0; i < count; i++) {
		u64 word; /* GCC 12 crashes on an array's element as an asm goto's output */

		if (!sp_load_nofault(&word, bytes + offsets[i], sizeof(word)))
			goto slowly;
		to[i] = word;
	}
	if (likely(sp_page_has_stayed(page)))
		return true;
	page->number = SP_NO_PAGE;
slowly:
	/* Apart, so that the caller's words can stay in registers. */
	if (!read_each(memory, slowly, base, offsets, count))
		return false;
#pragma GCC unroll 5
	for (i = 0; i < count; i++)
		to[i] = slowly[i];
	return true;
}

enum text_end {
	TEXT_GOES_ON,
	TEXT_ENDED,
	TEXT_ENDED_SHORT, /* after fewer than STACKPULSE_SHORT_TEXT bytes */
	TEXT_FAULT,
};

/* Mixes in @size bytes of a page, or those up to a NUL. */
static __always_inline enum text_end digest_words(u64 *digest, const u8 *page, size_t at,
						  size_t size)
{
	const struct word_at_a_time constants = WORD_AT_A_TIME_CONSTANTS;
	const size_t start = at, end = at + size;
	unsigned long zeros;
	u64 word;

	do {
		/* The mask keeps even a mispredicted branch inside the page. */
		if (!sp_load_nofault(&word, page + (at & (PAGE_SIZE - sizeof(word))), sizeof(word)))
			return TEXT_FAULT;
		if (has_zero(word, &zeros, &constants)) {
			zeros = create_zero_mask(prep_zero_mask(word, zeros, &constants));
			word &= zero_bytemask(zeros);
			*digest = stackpulse_mix(*digest, word);
			if (word >> SHORT_TEXT_BITS || at != start)
				return TEXT_ENDED;
			return TEXT_ENDED_SHORT;
		}
		*digest = stackpulse_mix(*digest, word);
		at += sizeof(word);
	} while (at != end);
	return TEXT_GOES_ON;
}

/* Returns @narrow if the text has no wide characters. */
static noinline u64 digest_wide_text(struct sp_memory *memory,
				     const struct stackpulse_wide_text *wide, u64 digest,
				     u64 narrow, u64 text)
{
	u64 words[STACKPULSE_MAX_TEXT / sizeof(u64)] __sp_uninitialized;
	u64 form, length;
	size_t i, count;

	if (!read_each(memory, &form, text, &wide->form_offset, 1) ||
	    !read_each(memory, &length, text, &wide->length_offset, 1))
		return 0;
	count = stackpulse_wide_words(wide, form, length);
	if (!count)
		return narrow;
	if (!sp_memory_read(memory, words, text + wide->start, count * sizeof(*words)))
		return 0;
	for (i = 0; i < count; i++)
		digest = stackpulse_mix(digest, words[i]);
	return digest;
}

static noinline u64 digest_text(struct sp_memory *memory, const struct stackpulse_list *list,
				u64 seed, u64 text)
{
	u64 from = text + list->text_start, digest = seed;
	size_t left = STACKPULSE_MAX_TEXT, size;
	struct sp_page *page;
	enum text_end end;

	if (!IS_ALIGNED(from, sizeof(u64)))
		return 0;
	for (;; from += size) {
		size = min_t(size_t, left, PAGE_SIZE - offset_in_page(from));
		if (!sp_memory_page(memory, from, &page))
			return 0;
		end = digest_words(&digest, page->bytes, offset_in_page(from), size);
		if (unlikely(end == TEXT_FAULT ||
			     (!sp_page_has_stayed(page) && !sp_memory_finds_again(memory, page))))
			return 0;
		if (unlikely(end == TEXT_ENDED_SHORT) && left == STACKPULSE_MAX_TEXT &&
		    list->wide.start)
			return digest_wide_text(memory, &list->wide, seed, digest, text);
		left -= size;
		if (end != TEXT_GOES_ON || !left)
			return digest;
	}
}

static __always_inline u64 take_fingerprint(struct sp_memory *memory, struct reader *objects,
					    const struct stackpulse_list *list,
					    const struct offsets *offsets, u64 object,
					    struct last_text *last, const bool has_texts)
{
	u64 words[OBJECT_COUNT] __sp_uninitialized;
	u64 texts = 0;
	unsigned int i;

	if (!object ||
	    !read_words(memory, objects, words, object, offsets->object,
			has_texts ? OBJECT_COUNT : OBJECT_TEXTS) ||
	    (unlikely(words[OBJECT_TYPE] != list->type) && list->type))
		return 0;
#pragma GCC unroll 2
	for (i = 0; has_texts && i < STACKPULSE_OBJECT_TEXTS; i++) {
		u64 pointer = words[OBJECT_TEXTS + i];

		if (pointer != last[i].pointer && i < list->text_count)
			last[i] = (struct last_text){ pointer,
						      digest_text(memory, list, i + 1, pointer) };
		texts ^= last[i].digest;
	}
	return stackpulse_fingerprint(object, words + OBJECT_MARKS, texts);
}

static __always_inline enum stackpulse_read_end
copy_nodes(struct sp_memory *memory, const struct stackpulse_list *list, u64 address, u8 *to,
	   size_t *count, const bool has_objects, const bool has_texts)
{
	const struct offsets *offsets = (const void *)&list->next_offset;
	struct reader nodes __sp_uninitialized, objects __sp_uninitialized;
	struct last_text last[STACKPULSE_OBJECT_TEXTS] = {};
	enum stackpulse_read_end end = STACKPULSE_READ_CAP;
	const size_t node_size = has_objects ? sizeof(struct stackpulse_node)
					     : offsetof(struct stackpulse_node, object);
	const u8 *first = to, *limit = to + *count * node_size;

	begin_reader(&nodes, offsets->node, NODE_COUNT);
	if (has_objects)
		begin_reader(&objects, offsets->object, has_texts ? OBJECT_COUNT : OBJECT_TEXTS);
	for (; to != limit; to += node_size) {
		struct stackpulse_node *node = (struct stackpulse_node *)to;
		u64 words[NODE_COUNT] __sp_uninitialized;
		u64 object;

		if (!read_words(memory, &nodes, words, address, offsets->node, NODE_COUNT)) {
			end = STACKPULSE_READ_FAULT;
			break;
		}
		node->address = address;
		node->words[0] = words[NODE_WORDS];
		node->words[1] = words[NODE_WORDS + 1];
		address = words[NODE_NEXT];
		if (has_objects) {
			object = words[NODE_OBJECT] & ~OBJECT_TAG_BITS;
			node->object = object;
			node->fingerprint = take_fingerprint(memory, &objects, list, offsets,
							     object, last, has_texts);
		}
		if (!address) {
			to += node_size;
			end = STACKPULSE_READ_WHOLE;
			break;
		}
	}
	*count = (to - first) / node_size;
	return end;
}

enum stackpulse_read_end sp_list_copy(const struct stackpulse_list *list,
				      const struct sp_thread *thread, u64 address, void *to,
				      size_t *count)
{
	if (!list->has_objects)
		return copy_nodes(thread->memory, list, address, to, count, false, false);
	if (!list->text_count)
		return copy_nodes(thread->memory, list, address, to, count, true, false);
	return copy_nodes(thread->memory, list, address, to, count, true, true);
}
