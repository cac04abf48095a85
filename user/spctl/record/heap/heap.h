/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Pairs the hits of the two heap probes, for each process that has them, and stores the blocks. */
#pragma once

#include "common/probes.h"
#include "spool/mirror.h"

enum {
	HEAP_PROBE_ALLOC,
	HEAP_PROBE_FREE,
};

extern const struct sp_probe_options heap_probes;

struct heap_totals {
	uint64_t blocks;
	uint64_t allocated; /* the bytes that those stand for */
	uint64_t lost_allocations, lost_frees, untracked;
};

/* It follows @capture's processes until it is freed. */
struct heap *heap_new(struct stackpulse *capture, struct spool_writer *writer);
void heap_free(struct heap *heap);

/* Returns whether @sample is an allocation, which heap_add() is to get with its @ids. */
bool heap_see(struct heap *heap, const struct stackpulse_sample *sample);
void heap_add(struct heap *heap, const struct stackpulse_sample *sample,
	      const struct spool_sample *ids);

/* These enclose each batch. @is_last is for that of a spool. */
void heap_begin_batch(struct heap *heap, bool is_last);
void heap_end_batch(struct heap *heap);

/* Before the last flush of a spool. If @targets_ended, the last of them keeps its blocks. */
void heap_end_spool(struct heap *heap, bool targets_ended);
void heap_next_spool(struct heap *heap, struct spool_writer *writer, struct carrier *carrier);

const struct heap_totals *heap_totals(const struct heap *heap);

/* As an sp_ending_handler. */
void heap_see_ending(struct heap *heap, uint32_t pid, bool by_exec, uint64_t time_ns);
