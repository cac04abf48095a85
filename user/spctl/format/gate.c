// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/gate.h"

#include <math.h>
#include <string.h>

#include "base/sort.h"

/* Without runs to measure it by. It stays halfway between the threshold and its double at most. */
#define ASSUMED_DRIFT 0.3
#define MOST_DRIFT_IN_THRESHOLDS 1.5
#define LEAST_FREEDOM 2

/* The value that Student's t exceeds once in 200 times, to within 1%. */
static double rare_deviation(unsigned freedom)
{
	static const double few[] = { [2] = 9.925, 5.841, 4.604, 4.032, 3.707, 3.499 };

	return freedom < G_N_ELEMENTS(few) ? few[freedom] : 2.576 + 4.92 / (freedom - 1.7);
}

/* By how much the same work may have taken longer in B, because the machine was slower. */
static double find_drift(const struct comparison *comparison, double percent)
{
	const struct profile_coverage *a = &comparison->sides[0]->coverage;
	const struct profile_coverage *b = &comparison->sides[1]->coverage;
	unsigned freedom = a->runs && b->runs ? a->runs + b->runs - 2 : 0;
	double variance;

	if (comparison->basis == BASIS_SHARE ||
	    (comparison->basis == BASIS_TOTAL && comparison->sides[0]->metric->kinds & HEAP_KINDS))
		return 0;
	if (comparison->basis == BASIS_RATE || freedom < LEAST_FREEDOM)
		return MIN(ASSUMED_DRIFT, MOST_DRIFT_IN_THRESHOLDS * percent / 100);
	variance = (a->run_scatter + b->run_scatter) / freedom * (1.0 / a->runs + 1.0 / b->runs);
	return expm1(rare_deviation(freedom) * sqrt(variance));
}

static void consider(struct gate *gate, struct rise rise, double whole, double drift)
{
	struct difference *difference = &rise.difference;
	double change = difference_change(difference);

	/* Rounding must not push a rise of just the threshold over it. */
	if (change <= gate->limit + 1e-9 * whole)
		return;
	difference->sure &= change > drift * difference->amounts[0];
	rise.percent = 100 * change / whole;
	gate->failed |= difference->sure;
	g_array_append_val(gate->rises, rise);
}

/* A frame without a name is at another offset in each build, and a marker is no function. */
static bool can_be_blamed(const struct change *change)
{
	if (strstr(change->name, "+0x"))
		return change->total.amounts[0] > 0;
	return *change->name != '[' || !g_str_has_suffix(change->name, "]");
}

static void consider_function(struct gate *gate, const struct change *change, double whole,
			      double drift)
{
	if (!can_be_blamed(change))
		return;
	consider(gate, (struct rise){ RISE_IN_SELF, change->name, change->self, 0 }, whole, drift);
	/* A new caller of old code has all its time, though nothing is slower. */
	if (change->total.amounts[0] > 0)
		consider(gate, (struct rise){ RISE_IN_TOTAL, change->name, change->total, 0 },
			 whole, drift);
}

/* Of the callers that share a rise, the one that took the least before is nearest to its cause. */
static int compare_rises(const void *left, const void *right)
{
	const struct rise *a = left, *b = right;

	if (a->scope != b->scope)
		return COMPARE(a->scope, b->scope);
	if (a->scope == RISE_IN_TOTAL && a->difference.amounts[0] != b->difference.amounts[0])
		return COMPARE(a->difference.amounts[0], b->difference.amounts[0]);
	return COMPARE(b->percent, a->percent) ?: g_strcmp0(a->function, b->function);
}

/* Callers only repeat the rise of a function that is named already. */
static void keep_telling_rises(struct gate *gate)
{
	bool has_function = false;
	size_t kept = 0;

	g_array_sort(gate->rises, compare_rises);
	for (size_t i = 0; i < gate->rises->len; i++) {
		const struct rise *rise = gate_rise_at(gate, i);

		if (rise->difference.sure != gate->failed ||
		    (rise->scope == RISE_IN_TOTAL && has_function))
			continue;
		has_function |= rise->scope != RISE_IN_ALL;
		*gate_rise_at(gate, kept++) = *rise;
	}
	g_array_set_size(gate->rises, kept);
}

struct gate *gate_judge(struct pool *pool, const struct comparison *comparison, double percent)
{
	struct gate *gate = pool_new0(pool, struct gate, 1);
	struct difference all = comparison_of_all(comparison);
	double whole = all.amounts[0], drift = find_drift(comparison, percent);
	GPtrArray *changes;

	gate->percent = percent;
	gate->limit = percent / 100 * whole;
	gate->least_sure_percent = 100 * MAX(drift, comparison_least_sure_rise(comparison) / whole);
	gate->rises = pool_array(pool, struct rise, 0);
	consider(gate, (struct rise){ RISE_IN_ALL, NULL, all, 0 }, whole, drift);
	changes = comparison_list(pool, comparison, false, gate->limit);
	for (size_t i = 0; i < changes->len; i++)
		consider_function(gate, changes->pdata[i], whole, drift);
	keep_telling_rises(gate);
	return gate;
}
