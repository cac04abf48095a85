// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A hash table whose chains only grow: an entry that is emptied stays, and waits for a block. */
#include "blocks.h"

#include <sys/mman.h>

#define CHAINS (1 << 14)
#define MAX_ENTRIES (1 << 21)

uint8_t sp_block_filter[1 << SP_FILTER_BITS];

static struct sp_heap_entry *chains[CHAINS];
/* Mapped at the first sample. Only the part that is used takes memory. */
struct sp_heap_table sp_block_table;

static struct sp_heap_entry *map_pool(void)
{
	const size_t size = MAX_ENTRIES * sizeof(struct sp_heap_entry);
	struct sp_heap_entry *mine,
		*theirs = __atomic_load_n(&sp_block_table.entries, __ATOMIC_ACQUIRE);

	if (theirs)
		return theirs;
	mine = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
		    -1, 0);
	if (mine == MAP_FAILED)
		return NULL;
	madvise(mine, size, MADV_NOHUGEPAGE);
	if (__atomic_compare_exchange_n(&sp_block_table.entries, &theirs, mine, false,
					__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return mine;
	munmap(mine, size);
	return theirs;
}

static struct sp_heap_entry *first_of(const void *block)
{
	return __atomic_load_n(&chains[sp_block_hash(block) % CHAINS], __ATOMIC_ACQUIRE);
}

static struct sp_heap_entry *take_empty(const void *block)
{
	for (struct sp_heap_entry *entry = first_of(block); entry; entry = entry->next) {
		const void *seen = __atomic_load_n(&entry->block, __ATOMIC_RELAXED);

		if (!seen && __atomic_compare_exchange_n(&entry->block, &seen, block, false,
							 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return entry;
	}
	return NULL;
}

static struct sp_heap_entry *lengthen_chain(const void *block)
{
	struct sp_heap_entry **chain = &chains[sp_block_hash(block) % CHAINS], *entry = map_pool();
	uint64_t index =
		entry ? __atomic_fetch_add(&sp_block_table.used, 1, __ATOMIC_RELAXED) : MAX_ENTRIES;

	if (index >= MAX_ENTRIES)
		return NULL;
	entry += index;
	entry->block = block;
	entry->next = first_of(block);
	while (!__atomic_compare_exchange_n(chain, &entry->next, entry, true, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE))
		continue;
	return entry;
}

/* A count that has reached the top stays there. */
static void count(const void *block, int change)
{
	uint8_t *counter = &sp_block_filter[sp_block_hash(block)];
	uint8_t old = __atomic_load_n(counter, __ATOMIC_RELAXED);

	while (old != UINT8_MAX && !__atomic_compare_exchange_n(counter, &old, old + change, true,
								__ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
}

bool sp_blocks_add(const void *block, size_t size)
{
	struct sp_heap_entry *entry = take_empty(block) ?: lengthen_chain(block);

	if (!entry)
		return false;
	entry->size = size;
	count(block, 1);
	return true;
}

size_t sp_blocks_remove(const void *block)
{
	for (struct sp_heap_entry *entry = block ? first_of(block) : NULL; entry;
	     entry = entry->next) {
		size_t size;

		if (__atomic_load_n(&entry->block, __ATOMIC_RELAXED) != block)
			continue;
		size = entry->size;
		__atomic_store_n(&entry->block, NULL, __ATOMIC_RELEASE);
		count(block, -1);
		return size;
	}
	return 0;
}
