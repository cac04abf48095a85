/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A profile's weight by the clock, in slices of equal length. */
#pragma once

#include "profile/profile.h"

#define MAX_SLICES 10000

struct slice {
	uint64_t weight;
	const char **leader; /* the values of the largest group; NULL without weight */
	uint64_t leader_weight;
	bool is_recorded; /* at least in part */
};

struct slices {
	struct slicing slicing;
	GArray *list; /* struct slice */
};

#define slice_at(slices, i) profile_at(slices, list, slice, i)

static inline uint64_t slice_start(const struct slices *slices, size_t i)
{
	return slices->slicing.start_epoch_ns + i * slices->slicing.length_ns;
}

/*
 * Has @query slice the time between two moments. A @length_ns of 0 chooses a round one, for about
 * a screen of slices. An error is the user's misuse.
 */
bool query_set_slices(struct query *query, uint64_t from_epoch_ns, uint64_t to_epoch_ns,
		      uint64_t length_ns, GError **error);
