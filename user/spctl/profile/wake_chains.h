/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The threads that queue for a lock are woken one by another, so all but the first have a waker
 * that was only waiting too. This follows such a chain back.
 */
#pragma once

#include "profile/timeline.h"

/* Of every blocked wait that is now in the timeline. */
GArray *wakings_of(const struct profile *profile);

/* The wait whose waker began the chain that ended the blocked @event; 0 if that is its own. */
uint32_t first_in_chain(const struct profile *profile, const GArray *wakings,
			const struct profile_event *event);
