/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A set of labels, laid out as version 1 of the custom-labels ABI says.
 *
 * A profiler reads it with the thread interrupted at any instruction. It skips a slot whose key is
 * NULL, and of two slots with one key takes the earlier. So each edit here is a series of stores
 * after any of which every key has its old value or its new one. The reader is on the same CPU, so
 * only the compiler must be kept from reordering them.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "contract.h"
#include "stackpulse/labels.h"
#include "usdt.h"

/* Every entry has room for a key and a value that are each shorter than this power of two. */
#define SHORT_SIZE 64

/* One key and value, unchanged for as long as a slot or a scope holds them. */
struct stackpulse_labels_entry {
	struct stackpulse_labels_entry *next_spare;
	struct stackpulse_labels_entry *next_owned;
	size_t capacity;
	size_t holders;
	size_t key_size;
	size_t value_size;
	char bytes[]; /* the value follows the key, so that a profiler copies both at once */
};

struct slot {
	size_t key_size;
	char *key;
	size_t value_size;
	char *value;
};

struct stackpulse_labelset {
	struct slot *slots;
	size_t count;
	size_t capacity; /* above entry_count, so that only a new entry can lack memory */

	/* The ABI ends here. Only spctl reads the next two. */
	const void
		*outer; /* the set within whose work this one was made, or NULL. It may be gone */
	uint64_t left_ns;

	uint64_t away_ns; /* before this turn, if it was timed */
	struct stackpulse_labels_entry *spares;
	struct stackpulse_labels_entry *owned;
	size_t entry_count;
};

_Static_assert(offsetof(struct stackpulse_labelset, count) == SP_LABELS_COUNT_OFFSET &&
		       offsetof(struct stackpulse_labelset, outer) == SP_LABELS_OUTER_OFFSET &&
		       offsetof(struct stackpulse_labelset, left_ns) == SP_LABELS_LEFT_OFFSET,
	       "spctl reads these");

#define ANNOUNCE(name, set) \
	__asm__ volatile(SP_USDT(SP_LABELS_PROVIDER, name, 0, "8@%0") : : "r"(set) : "memory")

#define PUBLISH(place, value)                                        \
	do {                                                         \
		__atomic_signal_fence(__ATOMIC_SEQ_CST);             \
		__atomic_store_n(&(place), value, __ATOMIC_RELAXED); \
		__atomic_signal_fence(__ATOMIC_SEQ_CST);             \
	} while (0)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* Puts a spare entry with room for @size bytes first. The prefix is for static linking. */
__attribute__((visibility("hidden"))) bool
stackpulse_labelset_reserve(struct stackpulse_labelset *set, size_t size);
__attribute__((visibility("hidden"))) void
stackpulse_labelset_destroy(struct stackpulse_labelset *set);

static ALWAYS_INLINE struct stackpulse_labels_entry *entry_in(const struct slot *slot)
{
	return (void *)(slot->key - offsetof(struct stackpulse_labels_entry, bytes));
}

static ALWAYS_INLINE void make_spare(struct stackpulse_labelset *set,
				     struct stackpulse_labels_entry *entry)
{
	entry->next_spare = set->spares;
	set->spares = entry;
}

static ALWAYS_INLINE void release(struct stackpulse_labelset *set,
				  struct stackpulse_labels_entry *entry)
{
	if (entry && !--entry->holders)
		make_spare(set, entry);
}

/* No call to memcmp(), for which the callers would save registers even where no size matches. */
static ALWAYS_INLINE bool same_bytes(const char *a, const char *b, size_t size)
{
	for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t)) {
		uint64_t left, right;

		memcpy(&left, a + size - sizeof(left), sizeof(left));
		memcpy(&right, b + size - sizeof(right), sizeof(right));
		if (left != right)
			return false;
	}
	while (size--)
		if (a[size] != b[size])
			return false;
	return true;
}

static ALWAYS_INLINE struct slot *find_slot(const struct stackpulse_labelset *set, const void *key,
					    size_t key_size)
{
	for (struct slot *slot = set->slots + set->count; slot != set->slots;) {
		slot--;
		if (slot->key_size == key_size && same_bytes(slot->key, key, key_size))
			return slot;
	}
	return NULL;
}

static ALWAYS_INLINE void append_slot(struct stackpulse_labelset *set,
				      struct stackpulse_labels_entry *entry)
{
	size_t count = set->count;

	set->slots[count] = (struct slot){ entry->key_size, entry->bytes, entry->value_size,
					   entry->bytes + entry->key_size };
	PUBLISH(set->count, count + 1);
}

/* The last slot takes its place. */
static ALWAYS_INLINE void remove_slot(struct stackpulse_labelset *set, struct slot *slot)
{
	size_t count = set->count - 1;
	const struct slot last = set->slots[count];

	if (slot != &set->slots[count]) {
		PUBLISH(slot->key, NULL);
		slot->key_size = last.key_size;
		slot->value_size = last.value_size;
		slot->value = last.value;
		PUBLISH(slot->key, last.key);
	}
	PUBLISH(set->count, count);
}

/* Gives @entry's key its value. Returns the entry that had the key, whose hold passes to the
 * caller. */
static ALWAYS_INLINE struct stackpulse_labels_entry *install(struct stackpulse_labelset *set,
							     struct stackpulse_labels_entry *entry)
{
	struct slot *slot = find_slot(set, entry->bytes, entry->key_size);
	struct stackpulse_labels_entry *previous;

	append_slot(set, entry);
	if (!slot)
		return NULL;
	previous = entry_in(slot);
	remove_slot(set, slot);
	return previous;
}
