/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The sampled blocks that are live. Nothing here takes a lock, so a fork can come at any moment. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "table.h"

#define SP_FILTER_BITS 18

#pragma GCC visibility push(hidden)

extern struct sp_heap_table sp_block_table;

/* How many of them have each hash. Most frees need only this one load. */
extern uint8_t sp_block_filter[1 << SP_FILTER_BITS];

static inline uint32_t sp_block_hash(const void *block)
{
	return (uint32_t)(uintptr_t)block * 0x9e3779b1U >> (32 - SP_FILTER_BITS);
}

static inline bool sp_blocks_may_hold(const void *block)
{
	return __builtin_expect(sp_block_filter[sp_block_hash(block)], 0);
}

/* False if there is no room. */
bool sp_blocks_add(const void *block, size_t size);
/* Returns its size, or 0 if it is none of them. */
size_t sp_blocks_remove(const void *block);

#pragma GCC visibility pop
