/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Each thread counts its bytes down from a random distance, and samples the block that ends it. */
#pragma once

#include "blocks.h"
#include "semaphores.h"

#define SP_EXPORT __attribute__((visibility("default")))

#pragma GCC visibility push(hidden)

/* 0 until the thread has drawn its first distance. */
extern __thread uint64_t sp_bytes_left;

/* @left is what there was before the block, which is less than @size. @block may be NULL. */
void sp_heap_end_distance(void *block, size_t size, uint64_t left);
/* Samples a block for sure. */
void sp_heap_allocated(void *block, size_t size);
/* Returns the block's size if it was sampled, and otherwise 0. */
size_t sp_heap_freed(void *block);

/*
 * An allocator may build one call on another, as musl's calloc() is on malloc(), and the block must
 * count once. So nothing is sampled between these two. The second returns @block.
 */
static inline uint64_t sp_heap_pause(void)
{
	uint64_t left = sp_bytes_left;

	sp_bytes_left = UINT64_MAX;
	return left;
}

static inline void *sp_heap_resume(uint64_t left, void *block, size_t size)
{
	sp_bytes_left = left - (block ? size : 0);
	if (__builtin_expect(block && size > left, 0))
		sp_heap_end_distance(block, size, left);
	return block;
}

static inline bool sp_heap_is_paused(void)
{
	return sp_bytes_left > INT64_MAX;
}

/* Before the block is released, since another thread may get its address at once. */
static inline size_t sp_heap_release(void *block)
{
	return sp_blocks_may_hold(block) ? sp_heap_freed(block) : 0;
}

/* Writes one line to standard error, without allocating. */
void sp_heap_complain(const char *message);

#pragma GCC visibility pop
