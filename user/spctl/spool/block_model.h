/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The sampled heap blocks that a spool holds. Enum values are stored, so they never change. */
#pragma once

#include "spool/model.h"

/* For a block's size, and for its weight. */
#define SPOOL_BLOCK_BYTES_MAX (1ull << 47)
#define SPOOL_STILL_LIVE UINT64_MAX

struct spool_block {
	struct spool_sample sample; /* of its allocation */
	uint64_t size;		    /* at least 1, as is the next */
	uint64_t weight;	    /* the bytes that it stands for */
	bool is_carried;	    /* an earlier spool counts its allocation */

	/* The reader's. */
	bool is_in_doubt; /* a free was lost at @end_ns, and may have been its own */
	uint64_t end_ns;  /* or SPOOL_STILL_LIVE */
	uint64_t number;  /* from 0, among all that were written to its spool */
};

/* A later one for the same block takes the place of an earlier one. */
enum spool_block_end {
	SPOOL_BLOCK_FREED = 0, /* or its program has ended */
	SPOOL_BLOCK_IN_DOUBT = 1,
};

/* In bytes, over the processes that have had sampled blocks. */
struct spool_resident {
	uint64_t time_ns;
	uint64_t anonymous;
	uint64_t shared; /* files, and shared memory */
};

/* An instant is the end of a range, and so comes before whatever has its very time. */
static inline bool spool_block_is_live(const struct spool_block *block, uint64_t instant_ns)
{
	return block->sample.time_ns < instant_ns && instant_ns <= block->end_ns;
}
