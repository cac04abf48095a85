/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the corpus's C programs share. check.py describes the chains that they print. */
#pragma once

#include <stdbool.h>

#include "../workloads/work.h"

#define STEPS 5000
#define LONGEST_GAP_NS 500000

static uint64_t time_left_ns, last_ns;

static inline void allow(uint64_t milliseconds)
{
	time_left_ns = milliseconds * 1000000;
	last_ns = clock_ns(CLOCK_MONOTONIC);
}

/* Long gaps count for little, so that a busy machine does not starve a shape of samples. */
static DISTINCT bool busy(void)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint64_t spent = now - last_ns < LONGEST_GAP_NS ? now - last_ns : LONGEST_GAP_NS;

	last_ns = now;
	time_left_ns -= spent < time_left_ns ? spent : time_left_ns;
	return time_left_ns;
}

static DISTINCT void spin(void)
{
	while (busy())
		burn(STEPS);
	KEEP_FRAME();
}
