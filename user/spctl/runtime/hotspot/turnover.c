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

static const char *const counter_names[JVM_COUNTERS_READ] = {
	[JVM_COMPILATIONS] = "sun.ci.totalCompiles",
	[JVM_UNLOADINGS] = "java.cls.unloadedClasses",
	[JVM_METHOD_BYTES] = "sun.cls.methodBytes",
	[JVM_SAFEPOINTS] = "sun.rt.safepoints",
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
		for (size_t which = 0; which < JVM_COUNTERS_READ; which++)
			if (!strcmp(name, counter_names[which]))
				turnover->counters[which] = place + counter.value;
	}
}

/* One that the JVM lacks stays 0. */
static bool count(const struct jvm_turnover *turnover, enum jvm_counter which,
		  struct jvm_counts *counts)
{
	return !turnover->counters[which] || jvm_read(turnover->memory, turnover->counters[which],
						      &counts->of[which], sizeof(uint64_t));
}

static bool count_code(const struct jvm_turnover *turnover, struct jvm_counts *counts)
{
	counts->has_methods = turnover->counters[JVM_COMPILATIONS] &&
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
	return count(turnover, JVM_COMPILATIONS, counts);
}

/* Without the counter, any collection may have unloaded some. */
static bool count_unloadings(const struct jvm_turnover *turnover, struct jvm_counts *counts)
{
	if (turnover->counters[JVM_UNLOADINGS])
		return count(turnover, JVM_UNLOADINGS, counts);
	return jvm_read(turnover->memory,
			jvm_get_static(turnover->layout, turnover->memory, JVM_JAVA_HEAP) +
				turnover->layout->at[JVM_COLLECTIONS],
			&counts->of[JVM_UNLOADINGS], sizeof(uint32_t));
}

static bool count_redefinitions(const struct jvm_turnover *turnover, struct jvm_counts *counts)
{
	counts->has_agent = turnover->counts.has_agent ||
			    jvm_get_static(turnover->layout, turnover->memory, JVM_HAS_AGENT);
	return !counts->has_agent || (count(turnover, JVM_METHOD_BYTES, counts) &&
				      count(turnover, JVM_SAFEPOINTS, counts));
}

/*
 * Each method that is freed adds to the excess. That dips for a moment while one is installed, and
 * falls for good with each wrapper of a native method, which is no compilation.
 */
static bool has_freed_methods(struct jvm_turnover *turnover, const struct jvm_counts *counts,
			      uint64_t now)
{
	int64_t excess = (int64_t)(counts->of[JVM_COMPILATIONS] - counts->live_methods);
	bool has_freed =
		excess > turnover->excess || counts->live_methods < turnover->counts.live_methods;

	turnover->excess = MAX(turnover->excess, excess);
	turnover->period_excess = MAX(turnover->period_excess, excess);
	if (now - turnover->period_ns > PERIOD_NS) {
		turnover->excess = turnover->period_excess;
		turnover->period_excess = excess;
		turnover->period_ns = now;
	}
	return has_freed;
}

static bool has_moved(const struct jvm_turnover *turnover, const struct jvm_counts *counts,
		      enum jvm_counter which)
{
	return counts->of[which] != turnover->counts.of[which];
}

static void take_redefinitions(struct jvm_turnover *turnover, const struct jvm_counts *counts,
			       uint64_t now)
{
	if (!turnover->counters[JVM_METHOD_BYTES] || has_moved(turnover, counts, JVM_METHOD_BYTES))
		turnover->added_ns[JVM_CLASSES] = now;
	if (!turnover->counters[JVM_SAFEPOINTS] || has_moved(turnover, counts, JVM_SAFEPOINTS))
		turnover->paused_ns = now;
}

static void take_counts(struct jvm_turnover *turnover, const struct jvm_counts *counts,
			uint64_t now)
{
	bool has_changed = counts->heaps_print != turnover->counts.heaps_print;
	bool has_unloaded = has_moved(turnover, counts, JVM_UNLOADINGS);
	bool has_compiled = has_moved(turnover, counts, JVM_COMPILATIONS);

	if (has_unloaded)
		turnover->freed_ns[JVM_CLASSES] = now;
	if ((has_unloaded && turnover->counters[JVM_UNLOADINGS]) ||
	    (counts->has_methods ? has_freed_methods(turnover, counts, now) : has_changed))
		turnover->freed_ns[JVM_CODE] = now;
	if (counts->has_methods
		    ? has_compiled || counts->live_methods > turnover->counts.live_methods
		    : has_changed)
		turnover->compiled_ns = now;
	if (has_changed || has_compiled)
		turnover->added_ns[JVM_CODE] = now;
	if (counts->has_agent)
		take_redefinitions(turnover, counts, now);
	turnover->began_ns = turnover->began_ns ?: now;
	turnover->counts = *counts;
}

bool jvm_turnover_read(struct jvm_turnover *turnover)
{
	uint64_t before = now_ns(turnover);
	struct jvm_counts counts = { 0 };
	uint8_t byte;

	if (turnover->has_ended)
		return false;
	if (!turnover->counters[JVM_COMPILATIONS] &&
	    before > turnover->searched_ns + SEARCH_INTERVAL_NS &&
	    (!turnover->began_ns || before < turnover->began_ns + SEARCH_PATIENCE_NS)) {
		turnover->searched_ns = before;
		find_counters(turnover);
	}
	if (!count_code(turnover, &counts) || !count_unloadings(turnover, &counts) ||
	    !count_redefinitions(turnover, &counts)) {
		turnover->has_ended = !jvm_read(turnover->memory, turnover->heaps[0], &byte, 1) &&
				      !sp_work_was_refused();
		/* A JVM that is about to exit may drop its counters. */
		if (!sp_work_was_refused())
			memset(turnover->counters, 0, sizeof(turnover->counters));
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
	if (stock == JVM_CLASSES)
		tenure->from_ns =
			MAX(tenure->from_ns, MIN(turnover->paused_ns, turnover->added_ns[stock]));
	return true;
}

static bool may_be_replaced(const struct jvm_tenure *tenure, const struct jvm_turnover *turnover)
{
	return turnover->added_ns[tenure->stock] > tenure->checked_ns;
}

bool jvm_tenure_is_due(const struct jvm_tenure *tenure, const struct jvm_turnover *turnover)
{
	const uint64_t time_ns = turnover->sample_ns, freed_ns = turnover->freed_ns[tenure->stock];

	if (time_ns <= tenure->checked_ns)
		return false;
	if (turnover->has_ended)
		return freed_ns > MAX(tenure->used_ns, turnover->began_ns);
	return freed_ns > tenure->used_ns || may_be_replaced(tenure, turnover);
}

bool jvm_tenure_renew(struct jvm_tenure *tenure, struct jvm_turnover *turnover, bool is_unchanged)
{
	uint64_t *freed_ns = &turnover->freed_ns[tenure->stock];

	if (is_unchanged) {
		tenure->checked_ns = turnover->read_ns;
		tenure->used_ns = turnover->sample_ns;
	} else if (!sp_work_was_refused()) {
		tenure->is_over = true;
		/* The counters have missed that it was freed. */
		if (*freed_ns <= tenure->used_ns && !turnover->has_ended)
			*freed_ns = MAX(*freed_ns, turnover->added_ns[tenure->stock]);
	}
	return is_unchanged;
}

enum jvm_trust jvm_tenure_trust(struct jvm_tenure *tenure, const struct jvm_turnover *turnover)
{
	if (turnover->sample_ns < tenure->from_ns)
		return tenure->from_ns == turnover->began_ns ? JVM_LIKELY : JVM_UNKNOWN;
	if (turnover->sample_ns > turnover->read_ns)
		return jvm_turnover_is_calm(turnover, tenure->stock) ? JVM_LIKELY : JVM_UNKNOWN;
	if (turnover->freed_ns[tenure->stock] > tenure->used_ns ||
	    may_be_replaced(tenure, turnover))
		tenure->sure_ns = tenure->checked_ns;
	else
		tenure->sure_ns = turnover->read_ns;
	/* The process has ended before it could be checked. */
	if (turnover->sample_ns > tenure->sure_ns)
		return JVM_LIKELY;
	return JVM_SURE;
}
