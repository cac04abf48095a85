// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "base/table.h"

struct table_slot {
	uint32_t hash;
	uint32_t id;
	uint32_t key_size; /* 0 in a free slot */
	uint32_t key_word; /* where the key starts, in words, so that 32 bits reach far enough */
};

#define WORD sizeof(uint64_t)
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

static inline uint64_t load(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, WORD);
	return word;
}

static inline uint64_t mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Two words a step. The last step may overlap the one before. */
static uint32_t hash_bytes(uint64_t seed, const uint8_t *bytes, size_t size)
{
	const uint8_t *end = bytes + size;
	uint64_t state = seed * GOLDEN_RATIO;

	if (size < WORD) {
		while (bytes < end)
			seed = seed << 8 ^ *bytes++;
		return mix(seed ^ state, GOLDEN_RATIO);
	}
	for (; end - bytes > 2 * (ptrdiff_t)WORD; bytes += 2 * WORD)
		state = mix(load(bytes) ^ seed, load(bytes + WORD) ^ state);
	state = mix(load(MIN(bytes, end - WORD)) ^ seed, load(end - WORD) ^ state);
	return mix(state, GOLDEN_RATIO);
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
