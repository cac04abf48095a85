/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Each thread's last stack. The next one mostly has the same root, which then needs no lookup. */
#pragma once

#include <stackpulse/stackpulse.h>

#define RECENT_STACKS 64

struct recent_stack {
	uint64_t image;
	uint64_t layout;
	size_t count;
	/* They fill the arrays' ends, so that a root is always at the same place. */
	uint64_t addresses[STACKPULSE_MAX_USER_FRAMES];
	uint32_t nodes[STACKPULSE_MAX_USER_FRAMES];
};

/* How many of the callers in @sample's user frames, from the root on, are those of @recent. */
size_t recent_stack_match(const struct recent_stack *recent,
			  const struct stackpulse_sample *sample);

/* Where the nodes of a stack of @count frames go, leaf first. */
static inline uint32_t *recent_stack_nodes(struct recent_stack *recent, size_t count)
{
	return recent->nodes + STACKPULSE_MAX_USER_FRAMES - count;
}

/* Takes in @sample's frames, of which the first @fresh did not match. */
void recent_stack_set(struct recent_stack *recent, const struct stackpulse_sample *sample,
		      size_t fresh);
