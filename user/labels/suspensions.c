// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A probe on every swap would slow a busy program down, and so change what it measures. This takes
 * one suspension for each interval of suspended time, on average. The interval depends only on the
 * past, so the sample can be scaled up without bias.
 *
 * Threads share the state without a lock. A race between them can only change the rate.
 */
#include "suspensions.h"

#include <time.h>

#define SHORTEST_INTERVAL_NS 1000000ULL
#define LONGEST_INTERVAL_NS (SHORTEST_INTERVAL_NS << 24)
/* The interval doubles once a period has taken so many, and halves if it takes under half. */
#define TAKEN_PER_PERIOD 16
#define PERIOD_NS 100000000ULL

#define OUTER_PLACES 1024
/* A time gives its lowest bits, some 65 microseconds, to a tag for the set. */
#define TAG_MASK 0xffffULL

#define GET(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define PUT(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

__attribute__((section(".probes"))) uint16_t stackpulse_labels_resumed_semaphore;
__asm__(SP_USDT_BASE);

static uint64_t interval_ns = SHORTEST_INTERVAL_NS, period_end_ns, taken;

/* By the outer set, which may be gone: when one within it last left a thread. */
static uint64_t inner_left[OUTER_PLACES];

static uint64_t mix(uint64_t bits)
{
	for (int round = 0; round < 2; round++)
		bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
	return bits ^ bits >> 32;
}

/* It moves in ticks, which is right on average, and it never takes a system call. */
static uint64_t coarse_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (now.tv_sec * 1000000000ULL + now.tv_nsec) & ~TAG_MASK;
}

static void note_inner_left(const void *outer, uint64_t now_ns)
{
	uint64_t hash = mix((uintptr_t)outer), note = now_ns | hash >> 48;

	/* All threads may share one outer set. */
	if (GET(inner_left[hash % OUTER_PLACES]) != note)
		PUT(inner_left[hash % OUTER_PLACES], note);
}

static uint64_t when_inner_left(const void *outer)
{
	uint64_t hash = mix((uintptr_t)outer), note = GET(inner_left[hash % OUTER_PLACES]);

	return (note & TAG_MASK) == hash >> 48 ? note & ~TAG_MASK : 0;
}

/* Where sets nest, the time counts once. */
static uint64_t time_away(const struct stackpulse_labelset *left,
			  const struct stackpulse_labelset *entered, uint64_t since_ns,
			  uint64_t now_ns)
{
	uint64_t inner_ns;

	if (since_ns <= SP_LABELS_UNTIMED || since_ns >= now_ns || (left && left->outer == entered))
		return 0;
	if (left && entered->outer == left)
		since_ns += GET(left->away_ns);
	inner_ns = when_inner_left(entered);
	if (since_ns < inner_ns)
		since_ns = inner_ns;
	return since_ns < now_ns ? now_ns - since_ns : 0;
}

static void begin_period(uint64_t interval, uint64_t now_ns)
{
	PUT(interval_ns, interval);
	PUT(period_end_ns, now_ns + PERIOD_NS);
	PUT(taken, 0);
}

static uint64_t current_interval(uint64_t now_ns)
{
	uint64_t interval = GET(interval_ns), end_ns = GET(period_end_ns);

	if (now_ns < end_ns)
		return interval;
	for (uint64_t quiet = (GET(taken) < TAKEN_PER_PERIOD / 2) + (now_ns - end_ns) / PERIOD_NS;
	     quiet && interval > SHORTEST_INTERVAL_NS; quiet--)
		interval /= 2;
	begin_period(interval, now_ns);
	return interval;
}

static void offer(const struct stackpulse_labelset *set, uint64_t since_ns, uint64_t away_ns,
		  uint64_t now_ns)
{
	uint64_t interval = current_interval(now_ns);

	/* A set comes back from a suspension at most once in a tick, so no draw is repeated. */
	if (mix(mix((uintptr_t)set) + now_ns) % interval >= away_ns)
		return;
	if (__atomic_add_fetch(&taken, 1, __ATOMIC_RELAXED) >= TAKEN_PER_PERIOD &&
	    interval < LONGEST_INTERVAL_NS)
		begin_period(2 * interval, now_ns);
	ANNOUNCE_RESUMED(set, since_ns, away_ns, interval);
}

struct stackpulse_labelset *stackpulse_labels_time_swap(struct stackpulse_labelset *left,
							struct stackpulse_labelset *entered)
{
	uint64_t now_ns = coarse_now();

	if (entered) {
		uint64_t since_ns = GET(entered->left_ns);
		uint64_t away_ns = time_away(left, entered, since_ns, now_ns);

		PUT(entered->left_ns, SP_LABELS_UNTIMED);
		PUT(entered->away_ns, away_ns);
		if (away_ns)
			offer(entered, since_ns, away_ns, now_ns);
	}
	if (left && left != entered) {
		PUT(left->left_ns, now_ns);
		if (left->outer)
			note_inner_left(left->outer, now_ns);
	}
	return left;
}
