/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What has been read of one process's heaps. All of it can be read again. */
#pragma once

#include "runtime/v8/heap/heap.h"
#include "runtime/v8/walk/regions.h"
#include "runtime/processes.h"

#define V8_RECENT_CODE 1024
#define V8_FOREIGN_BLOCKS 64

struct v8_code;
struct v8_collector;

/* When something was seen in its place. The collector moves things, and reuses their places. */
struct v8_sighting {
	uint64_t first_ns, last_ns;
};

/* Generated code that is in no heap, as WebAssembly's is. A page that was just freed looks alike.
 */
struct v8_foreign_block {
	uint64_t number;
	uint64_t until_ns; /* samples up to then are not worth another search */
	unsigned int misses;
};

struct v8_process {
	struct runtime_process base;
	uint64_t serial; /* a new one whenever all is forgotten */

	/* Of the sample at hand. Each thread that runs JavaScript has a heap of its own. */
	struct v8_heap heap;
	uint64_t sampled_ns;
	uint32_t sampled_count; /* of its heap's full collections, or V8_NO_COUNT */
	int64_t clock_offset;

	/* Sets of things that begin with a 64-bit key. The arrays own all that was ever in them. */
	GHashTable *scripts, *functions, *anchors, *collectors;
	GPtrArray *all_scripts, *all_functions;
	struct v8_collector *last_collector;

	struct v8_regions regions;
	GTree *codes; /* by end */
	struct v8_code *recent_code[V8_RECENT_CODE];
	struct v8_foreign_block foreign[V8_FOREIGN_BLOCKS];
	uint64_t missed_ns;	     /* when something was last read too late, or nearly so */
	uint64_t interpreter_return; /* where bytecode handlers return to; 0 until it is seen */

	struct sp_claim claim;
	bool is_full; /* so all is forgotten before the next sample */
};

struct v8_process *v8_process_new(void);
void v8_process_free(struct v8_process *process);

void v8_process_begin_sample(struct v8_process *process, const struct v8_layout *layout,
			     uint32_t tid, uint64_t time_ns);

/* On the samples' clock. */
uint64_t v8_process_now(const struct v8_process *process);

/* False refuses the work. */
bool v8_process_claim(struct v8_process *process, size_t bytes);
void v8_process_unclaim(struct v8_process *process, size_t bytes);

/* A keyed hash. A single hash_step() of two small numbers would often equal that of two others. */
uint64_t v8_key(uint64_t first, uint64_t second);

/* A number that nothing else in this run has. */
uint64_t v8_new_serial(void);

/* Whether it was there both before the sample and after it. */
static inline bool v8_sighting_covers(const struct v8_process *process, struct v8_sighting sighting)
{
	return sighting.first_ns <= process->sampled_ns && process->sampled_ns <= sighting.last_ns;
}
