/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Times each set's suspensions while a profiler asks for that, and announces a sample of them. */
#pragma once

#include "set.h"

#define ANNOUNCE_RESUMED(set, left_ns, away_ns, interval_ns)                                 \
	__asm__ volatile(SP_USDT(SP_LABELS_PROVIDER, SP_LABELS_RESUMED,                      \
				 stackpulse_labels_resumed_semaphore, "8@%0 8@%1 8@%2 8@%3") \
			 :                                                                   \
			 : "r"(set), "r"(left_ns), "r"(away_ns), "r"(interval_ns)            \
			 : "memory")

#pragma GCC visibility push(hidden)

/* The kernel raises it. */
extern uint16_t stackpulse_labels_resumed_semaphore;

static inline bool suspensions_are_watched(void)
{
	return !LIKELY(!__atomic_load_n(&stackpulse_labels_resumed_semaphore, __ATOMIC_RELAXED));
}

/* After a swap. NULL stands for the thread's own set. Returns @left. */
struct stackpulse_labelset *stackpulse_labels_time_swap(struct stackpulse_labelset *left,
							struct stackpulse_labelset *entered);

#pragma GCC visibility pop
