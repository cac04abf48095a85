// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "symbol/stash.h"

#include <stdbool.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/hash.h"
#include "common/limits/shares.h"

/* So that programs which have ended make room for others. */
#define LIFETIME_US G_TIME_SPAN_HOUR

/* They follow each other, up to one without a key. */
struct entry {
	uint64_t key;
	uint64_t size;
	uint8_t bytes[];
};

static struct {
	uint8_t *start; /* shared with the children; NULL if it could not be mapped */
	uint64_t seed;
	int64_t expiry_us;
	bool is_entered;
} stash;

void stash_prepare(void)
{
	int64_t now_us = g_get_monotonic_time();
	void *start;

	if (now_us < stash.expiry_us)
		return;
	if (stash.start)
		munmap(stash.start, SP_MEMORY_STASH);
	/* Writable only for a moment, since the children run libdw on other people's files. */
	start = mmap(NULL, SP_MEMORY_STASH, PROT_READ, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE,
		     -1, 0);
	stash.start = start == MAP_FAILED ? NULL : start;
	stash.seed = hash_new_seed();
	stash.expiry_us = now_us + LIFETIME_US;
}

void stash_enter(void)
{
	stash.is_entered = stash.start;
}

uint64_t stash_key(const void *bytes, size_t size)
{
	if (!stash.is_entered || !bytes || size > SP_MEMORY_STASH)
		return 0;
	return hash_bytes(stash.seed, stash.seed * GOLDEN_RATIO, bytes, size) | 1;
}

static struct entry *next_after(const struct entry *entry)
{
	return (struct entry *)(entry->bytes + roundup(entry->size, sizeof(*entry)));
}

const void *stash_find(uint64_t key, size_t *size)
{
	const void *found = NULL;

	for (const struct entry *entry = (const void *)stash.start; key && entry->key;
	     entry = next_after(entry)) {
		if (entry->key == key) {
			found = entry->bytes;
			*size = entry->size;
		}
	}
	return found;
}

void stash_put(uint64_t key, const void *bytes, size_t size)
{
	struct entry *entry = (void *)stash.start;

	if (!key || size > SP_MEMORY_STASH)
		return;
	while (entry->key)
		entry = next_after(entry);
	if ((uint8_t *)entry - stash.start + size + 3 * sizeof(*entry) > SP_MEMORY_STASH ||
	    mprotect(stash.start, SP_MEMORY_STASH, PROT_READ | PROT_WRITE))
		return;
	entry->size = size;
	memcpy(entry->bytes, bytes, size);
	/* A child may be killed at any point, and an earlier one may have left bytes there. */
	next_after(entry)->key = 0;
	__atomic_store_n(&entry->key, key, __ATOMIC_RELEASE);
	mprotect(stash.start, SP_MEMORY_STASH, PROT_READ);
}
