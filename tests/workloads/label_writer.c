// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "label_writer.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CAPACITY 8
/* An interrupt may come between any two stores, so their order matters. */
#define ORDER() __asm__ volatile("" ::: "memory")

const uint32_t custom_labels_abi_version = LABEL_ABI;

#if LABEL_ABI == 0
__thread struct label_set custom_labels_thread_local_data;
#else
__thread struct label_set *custom_labels_current_set;
static __thread struct label_set own_set;
#endif

static __thread struct label_slot slots[CAPACITY];

/* Makes the TLS block odd in size and over-aligned, which readers have got wrong. */
__thread char label_writer_padding[3] __attribute__((aligned(64))) = { 1 };

struct label_set *label_current_set(void)
{
#if LABEL_ABI == 0
	return &custom_labels_thread_local_data;
#else
	custom_labels_current_set = &own_set;
	return &own_set;
#endif
}

static struct label_slot *find(const struct label_set *set, const char *key)
{
	for (size_t i = 0; i < set->count; i++)
		if (!strcmp(set->storage[i].key.bytes, key))
			return &set->storage[i];
	return NULL;
}

/* Moves the last label into @slot. Meanwhile a reader sees a hole, and then a duplicate. */
static void remove_slot(struct label_set *set, struct label_slot *slot)
{
	const struct label_slot *last = &set->storage[set->count - 1];

	if (slot != last) {
		slot->key.bytes = NULL;
		ORDER();
		slot->value = last->value;
		slot->key.size = last->key.size;
		ORDER();
		slot->key.bytes = last->key.bytes;
		ORDER();
	}
	set->count--;
}

void label_put(const char *key, const char *value)
{
	struct label_set *set = label_current_set();
	struct label_slot *old = find(set, key);

	if (set->count == CAPACITY)
		abort();
	set->storage = slots;
	slots[set->count] = (struct label_slot){ { strlen(key), key }, { strlen(value), value } };
	ORDER();
	set->count++;
	ORDER();
	if (old)
		remove_slot(set, old);
}

void label_remove(const char *key)
{
	struct label_set *set = label_current_set();
	struct label_slot *slot = find(set, key);

	if (slot)
		remove_slot(set, slot);
}
