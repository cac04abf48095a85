// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/table.h"

struct table_slot {
	uint32_t hash;
	uint32_t id;
	uint32_t key_size; /* 0 in a free slot */
	uint32_t key_word; /* where the key starts, in words, so that 32 bits reach far enough */
};

#define WORD sizeof(uint64_t)

static uint64_t mix(uint64_t state, const uint8_t *bytes)
{
	unsigned __int128 product;
	uint64_t word;

	memcpy(&word, bytes, WORD);
	product = (unsigned __int128)(state ^ word) * 0x9e3779b97f4a7c15;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint32_t hash_bytes(uint64_t state, const uint8_t *bytes, size_t size)
{
	uint8_t padded[WORD] = { 0 };

	if (size < WORD)
		return mix(state, memcpy(padded, bytes, size));
	for (const uint8_t *next = bytes; next < bytes + size - WORD; next += WORD)
		state = mix(state, next);
	return mix(state, bytes + size - WORD);
}

static G_GNUC_NO_INLINE void grow(struct table *table)
{
	size_t capacity = table->capacity ? 2 * table->capacity : 256;
	struct table_slot *slots = g_new0(struct table_slot, capacity);

	/* Label values come from a program's customers, who must not be able to aim collisions. */
	if (!table->capacity)
		table->seed = (uint64_t)g_random_int() << 32 | g_random_int();
	for (size_t i = 0; i < table->capacity; i++) {
		size_t place = table->slots[i].hash;

		if (!table->slots[i].key_size)
			continue;
		while (slots[place & (capacity - 1)].key_size)
			place++;
		slots[place & (capacity - 1)] = table->slots[i];
	}
	g_free(table->slots);
	table->slots = slots;
	table->capacity = capacity;
}

static G_GNUC_NO_INLINE void fill(struct table *table, struct table_slot *slot, uint32_t hash,
				  const void *key, size_t size)
{
	size_t padded = (size + WORD - 1) / WORD * WORD;

	*slot = (struct table_slot){ hash, 0, size, table->keys.size / WORD };
	memcpy(buffer_reserve(&table->keys, padded), key, size);
	table->keys.size += padded;
	table->used++;
}

uint32_t *table_id(struct table *table, const void *key, size_t size)
{
	uint32_t hash;

	if (4 * table->used >= 3 * table->capacity)
		grow(table);
	hash = hash_bytes(table->seed, key, size);
	for (size_t place = hash;; place++) {
		struct table_slot *slot = &table->slots[place & (table->capacity - 1)];

		if (!slot->key_size)
			fill(table, slot, hash, key, size);
		else if (slot->hash != hash || slot->key_size != size ||
			 memcmp(table->keys.data + slot->key_word * WORD, key, size) != 0)
			continue;
		return &slot->id;
	}
}

void table_release(struct table *table)
{
	g_free(table->slots);
	buffer_release(&table->keys);
	*table = (struct table){ 0 };
}
