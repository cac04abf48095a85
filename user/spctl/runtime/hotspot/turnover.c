// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "turnover.h"

#include "base/hash.h"
#include "common/clock.h"
#include "common/limits/quota.h"

#define MAX_COUNTERS 2048
/* The compilers' counters are made some time after the first code runs. */
#define SEARCH_INTERVAL_NS (20 * NS_PER_MS)
#define SEARCH_PATIENCE_NS (10 * NS_PER_SECOND)
/* Longer than it takes to count a method that has been installed. */
#define PERIOD_NS (250 * NS_PER_MS)
#define CALM_NS NS_PER_SECOND
/* For what no counter shows: a few methods freed as wrappers were made, or a class redefined. */
#define CODE_CHECK_NS (2 * NS_PER_SECOND)
#define CLASS_CHECK_NS (10 * NS_PER_SECOND)

/* The tables leave out the end of a CodeHeap. These count from _log2_segment_size. */
#define HEAP_TAIL_SIZE 88
#define HEAP_METHOD_COUNT 72

/* The format that jstat reads. */
struct counters_header {
	uint8_t unused[24];
	int32_t first, count;
};

struct counter {
	int32_t size, name;
	uint8_t unused[8];
	int32_t value;
};

static uint64_t now_ns(const struct jvm_turnover *turnover)
{
	return sp_clock_read(CLOCK_MONOTONIC) - turnover->clock_offset_ns;
}

static void find_counters(struct jvm_turnover *turnover)
{
	uint64_t place = jvm_get_static(turnover->layout, turnover->memory, JVM_COUNTERS);
	struct counters_header header;
	struct unwind_text window;
	struct counter counter;
	char name[32];

	if (!place || !jvm_read(turnover->memory, place, &header, sizeof(header)))
		return;
	jvm_open_window(&window, turnover->memory, place, UINT64_MAX);
	place += header.first;
	for (int i = 0;
	     i < MIN(header.count, MAX_COUNTERS) &&
	     unwind_text_read(&window, place, &counter, sizeof(counter)) == sizeof(counter);
	     i++, place += counter.size) {
		jvm_read_string(&window, place + counter.name, name, sizeof(name));
		if (!strcmp(name, "sun.ci.totalCompiles"))
			turnover->compilations_at = place + counter.value;
		else if (!strcmp(name, "java.cls.unloadedClasses"))
			turnover->unloadings_at = place + counter.value;
	}
}

struct counts {
	uint64_t compilations, unloadings, live_methods, heaps_print;
	bool has_methods; /* whether the first and the third are known */
};

static bool count_code(const struct jvm_turnover *turnover, struct counts *counts)
{
	counts->has_methods = turnover->compilations_at &&
			      turnover->layout->at[JVM_HEAP_SIZE] ==
				      turnover->layout->at[JVM_HEAP_SHIFT] + HEAP_TAIL_SIZE;
	for (size_t i = 0; i < JVM_MAX_HEAPS && turnover->heaps[i]; i++) {
		uint32_t tail[HEAP_TAIL_SIZE / sizeof(uint32_t)] = { 0 };

		if (!jvm_read(turnover->memory,
			      turnover->heaps[i] + turnover->layout->at[JVM_HEAP_SHIFT], tail,
			      MIN(sizeof(tail), turnover->layout->at[JVM_HEAP_SIZE] -
							turnover->layout->at[JVM_HEAP_SHIFT])))
			return false;
		counts->live_methods += tail[HEAP_METHOD_COUNT / sizeof(uint32_t)];
		counts->heaps_print =
			hash_bytes(GOLDEN_RATIO, counts->heaps_print, tail, sizeof(tail));
	}
	return !turnover->compilations_at || jvm_read(turnover->memory, turnover->compilations_at,
						      &counts->compilations, sizeof(uint64_t));
}

/* Without the counter, any collection may have unloaded some. */
static bool count_unloadings(const struct jvm_turnover *turnover, struct counts *counts)
{
	if (turnover->unloadings_at)
		return jvm_read(turnover->memory, turnover->unloadings_at, &counts->unloadings,
				sizeof(uint64_t));
	return jvm_read(turnover->memory,
			jvm_get_static(turnover->layout, turnover->memory, JVM_JAVA_HEAP) +
				turnover->layout->at[JVM_COLLECTIONS],
			&counts->unloadings, sizeof(uint32_t));
}

/*
 * Each method that is freed adds to the excess. That dips for a moment while one is installed, and
 * falls for good with each wrapper of a native method, which is no compilation.
 */
static bool has_freed_methods(struct jvm_turnover *turnover, const struct counts *counts,
			      uint64_t now)
{
	int64_t excess = (int64_t)(counts->compilations - counts->live_methods);
	bool has_freed = excess > turnover->excess || counts->live_methods < turnover->live_methods;

	turnover->excess = MAX(turnover->excess, excess);
	turnover->period_excess = MAX(turnover->period_excess, excess);
	if (now - turnover->period_ns > PERIOD_NS) {
		turnover->excess = turnover->period_excess;
		turnover->period_excess = excess;
		turnover->period_ns = now;
	}
	return has_freed;
}

static void take_counts(struct jvm_turnover *turnover, const struct counts *counts, uint64_t now)
{
	bool has_changed = counts->heaps_print != turnover->heaps_print;
	bool has_unloaded = counts->unloadings != turnover->unloadings;

	if (has_unloaded)
		turnover->freed_ns[JVM_CLASSES] = now;
	if ((has_unloaded && turnover->unloadings_at) ||
	    (counts->has_methods ? has_freed_methods(turnover, counts, now) : has_changed))
		turnover->freed_ns[JVM_CODE] = now;
	if (counts->has_methods ? counts->compilations != turnover->compilations ||
					  counts->live_methods > turnover->live_methods
				: has_changed)
		turnover->compiled_ns = now;
	turnover->began_ns = turnover->began_ns ?: now;
	turnover->compilations = counts->compilations;
	turnover->unloadings = counts->unloadings;
	turnover->live_methods = counts->live_methods;
	turnover->heaps_print = counts->heaps_print;
}

bool jvm_turnover_read(struct jvm_turnover *turnover)
{
	uint64_t before = now_ns(turnover);
	struct counts counts = { 0 };
	uint8_t byte;

	if (turnover->has_ended)
		return false;
	if (!turnover->compilations_at && before > turnover->searched_ns + SEARCH_INTERVAL_NS &&
	    (!turnover->began_ns || before < turnover->began_ns + SEARCH_PATIENCE_NS)) {
		turnover->searched_ns = before;
		find_counters(turnover);
	}
	if (!count_code(turnover, &counts) || !count_unloadings(turnover, &counts)) {
		turnover->has_ended = !jvm_read(turnover->memory, turnover->heaps[0], &byte, 1) &&
				      !sp_work_was_refused();
		/* A JVM that is about to exit may drop its counters. */
		if (!sp_work_was_refused())
			turnover->compilations_at = turnover->unloadings_at = 0;
		return false;
	}
	take_counts(turnover, &counts, now_ns(turnover));
	turnover->read_ns = before;
	return true;
}

void jvm_turnover_begin_sample(struct jvm_turnover *turnover, uint64_t time_ns)
{
	turnover->sample_ns = time_ns;
	if (time_ns > turnover->read_ns)
		jvm_turnover_read(turnover);
}

bool jvm_turnover_is_calm(const struct jvm_turnover *turnover, enum jvm_stock stock)
{
	return turnover->freed_ns[stock] <= turnover->began_ns ||
	       turnover->freed_ns[stock] + CALM_NS <= turnover->read_ns;
}

bool jvm_turnover_is_settled(const struct jvm_turnover *turnover)
{
	return jvm_turnover_is_calm(turnover, JVM_CODE) &&
	       turnover->compiled_ns + CALM_NS <= turnover->read_ns;
}

bool jvm_tenure_begin(struct jvm_tenure *tenure, enum jvm_stock stock,
		      struct jvm_turnover *turnover)
{
	const uint64_t earlier_ns = turnover->read_ns;

	if (!jvm_turnover_read(turnover))
		return false;
	*tenure = (struct jvm_tenure){ .from_ns = turnover->freed_ns[stock],
				       .checked_ns = earlier_ns,
				       .used_ns = turnover->sample_ns,
				       .stock = stock };
	return true;
}

bool jvm_tenure_is_due(const struct jvm_tenure *tenure, const struct jvm_turnover *turnover)
{
	const uint64_t time_ns = turnover->sample_ns, freed_ns = turnover->freed_ns[tenure->stock];

	if (time_ns <= tenure->checked_ns)
		return false;
	if (turnover->has_ended)
		return freed_ns > MAX(tenure->used_ns, turnover->began_ns);
	if (freed_ns > tenure->used_ns)
		return true;
	if (tenure->stock == JVM_CLASSES)
		return time_ns > tenure->checked_ns + CLASS_CHECK_NS;
	return turnover->compiled_ns > tenure->checked_ns &&
	       time_ns > tenure->checked_ns + CODE_CHECK_NS;
}

bool jvm_tenure_renew(struct jvm_tenure *tenure, const struct jvm_turnover *turnover,
		      bool is_unchanged)
{
	if (is_unchanged) {
		tenure->checked_ns = turnover->read_ns;
		tenure->used_ns = turnover->sample_ns;
	}
	tenure->is_over |= !is_unchanged && !sp_work_was_refused();
	return is_unchanged;
}

enum jvm_trust jvm_tenure_trust(struct jvm_tenure *tenure, const struct jvm_turnover *turnover)
{
	if (turnover->sample_ns < tenure->from_ns)
		return tenure->from_ns == turnover->began_ns ? JVM_LIKELY : JVM_UNKNOWN;
	if (turnover->sample_ns > turnover->read_ns)
		return jvm_turnover_is_calm(turnover, tenure->stock) ? JVM_LIKELY : JVM_UNKNOWN;
	tenure->sure_ns = turnover->freed_ns[tenure->stock] > tenure->used_ns ? tenure->checked_ns
									      : turnover->read_ns;
	return JVM_SURE;
}
