/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Ways for a workload to use CPU time. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Keeps a function whole, and under its own name. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline, unused))
#else
#define DISTINCT __attribute__((noipa, unused))
#endif

/* Work that must be sampled comes in slices: a stalled emulator uses up only one of them. */
#define SLICE_MS 4

/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static inline uint64_t next_random(uint64_t state)
{
	return state * 6364136223846793005ULL + 1442695040888963407ULL;
}

static DISTINCT void burn(uint64_t steps)
{
	uint64_t state = steps;

	while (steps--) {
		state = next_random(state);
		__asm__ volatile("" : "+r"(state));
	}
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline uint64_t thread_cpu_ms(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000000;
}

static DISTINCT void burn_for(uint64_t milliseconds)
{
	uint64_t end = thread_cpu_ms() + milliseconds;

	while (thread_cpu_ms() < end)
		burn(200000);
}
