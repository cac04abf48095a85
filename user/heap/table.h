/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The preload library's list of the sampled blocks that are live. A recorder that has lost a free
 * reads it from the process, to learn which block that was.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Of the probe alloc, after OpenTelemetry's three: the address of the struct sp_heap_table. */
#define SP_HEAP_TABLE_ARGUMENT 3

struct sp_heap_entry {
	const void *block; /* NULL while it is empty */
	size_t size;
	struct sp_heap_entry *next;
};

struct sp_heap_table {
	struct sp_heap_entry *entries;
	uint64_t used;
};
