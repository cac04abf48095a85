/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a profile knows of the heap, beyond the weights of its events. */
#pragma once

#include "profile/timeline.h"
#include "spool/block_model.h"

#define AGE_COUNT 7

/* The values of @age, youngest first. */
extern const char *const age_names[AGE_COUNT];

unsigned age_of(uint64_t ns);

/* What only the events of a heap block have. */
struct profile_block {
	uint64_t size;
	uint64_t from_ns, until_ns; /* it is known to be live after the one, and up to the other */
	uint8_t age;		    /* at that second instant */
	bool is_past;		    /* it is there only for NEEDS_HISTORY, and does not count */
};

#define profile_block_at(profile, id) profile_at(profile, blocks, profile_block, id)

/* Times are on the profile's clock. The instant is that of --to, or the end. */
struct profile_heap {
	/* Of the blocks that meet the conditions, in bytes unless the metric is live-objects. */
	uint64_t by_age[AGE_COUNT];
	uint64_t peak, peak_ns; /* the most that one recording had, and an instant that had it */

	/* Of all blocks, in bytes. */
	uint64_t live;
	uint64_t in_doubt;
	struct spool_resident resident; /* its time is 0 if there is none */

	uint64_t instant_ns;
	uint64_t lost_frees;
	bool was_attached;
};

/* The metric that the first three of those are in. */
const struct metric *heap_level_metric(const struct profile *profile);

/* Sentences on the ages, the peak and the resident size; none unless its metric is a level. */
GPtrArray *heap_describe(const struct profile *profile);
