/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Defines a function that takes at least so long, and that stacks show by its name. */
#define SPINNER(name)                                                   \
	static __attribute__((noinline, no_icf)) void name(uint64_t ns) \
	{                                                               \
		for (uint64_t end = now_ns() + ns; now_ns() < end;)     \
			;                                               \
	}

#if defined(__clang__) || defined(__CHECKER__)
#define no_icf used
#endif
