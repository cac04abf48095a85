/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Counts a spool's waits by what they have and lack. */
#pragma once

#include "spool/tally.h"

struct wait_tally {
	struct spool_tally all; /* as if they were samples */
	uint64_t blocked_ns;	/* weighted, as is the next */
	uint64_t runnable_ns;
	uint64_t sampled;
	uint64_t before_attach;
	uint64_t unfinished;
	uint64_t with_waker;
};

struct wait_tally spool_tally_waits(const struct spool *spool);
