/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A keyed hash of bytes. Whoever does not know the seed cannot aim collisions. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

#define HASH_WORD sizeof(uint64_t)
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

static inline uint64_t hash_new_seed(void)
{
	return (uint64_t)g_random_int() << 32 | g_random_int();
}

static inline uint64_t hash_load(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, HASH_WORD);
	return word;
}

/* Adds two words to @state. */
static inline uint64_t hash_step(uint64_t seed, uint64_t state, uint64_t first, uint64_t second)
{
	unsigned __int128 product = (unsigned __int128)(first ^ seed) * (second ^ state);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* In one step, with a state that follows from the seed, pairs of small numbers often collide. */
static inline uint64_t hash_pair(uint64_t seed, uint64_t first, uint64_t second)
{
	return hash_step(seed, hash_step(seed, ~seed, first, 0), seed * GOLDEN_RATIO, second);
}

/* Goes on from @state. Its last step may overlap the one before. */
static inline uint64_t hash_bytes(uint64_t seed, uint64_t state, const void *start, size_t size)
{
	const uint8_t *bytes = start, *end = bytes + size;
	uint64_t short_key = 0;

	state = (state + size) * GOLDEN_RATIO;
	if (size < HASH_WORD) {
		while (bytes < end)
			short_key = short_key << 8 | *bytes++;
		return hash_step(seed, state, short_key, 0);
	}
	/* An unrolled loop takes longer to enter than one step does. */
	if (size > 4 * HASH_WORD) {
#pragma GCC unroll 4
		for (; bytes < end - 2 * HASH_WORD; bytes += 2 * HASH_WORD)
			state = hash_step(seed, state, hash_load(bytes),
					  hash_load(bytes + HASH_WORD));
	} else if (size > 2 * HASH_WORD) {
		state = hash_step(seed, state, hash_load(bytes), hash_load(bytes + HASH_WORD));
		bytes += 2 * HASH_WORD;
	}
	return hash_step(seed, state, hash_load(MIN(bytes, end - HASH_WORD)),
			 hash_load(end - HASH_WORD));
}

/* For choosing a slot: any of these bits depends on all of @hash. */
static inline uint32_t hash_fold(uint64_t hash)
{
	return hash * GOLDEN_RATIO >> 32;
}
