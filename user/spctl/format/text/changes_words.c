// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "changes.h"

#include <math.h>

#include "columns.h"

#define DEFAULT_MIN_PERCENT 0.5
#define LEAST_POINTS 0.05

static bool is_of_shares(const struct comparison *comparison)
{
	return comparison->basis == BASIS_SHARE;
}

static char *describe_size(const struct comparison *comparison, double size)
{
	if (is_of_shares(comparison))
		return g_strdup_printf("%g points", size);
	return unit_of(comparison->sides[0])->describe(size, false);
}

double changes_least(const struct comparison *comparison)
{
	const struct profile_view *view = &comparison->sides[0]->view;
	struct difference all = comparison_of_all(comparison);
	double percent = view->has_min_percent ? view->min_percent : DEFAULT_MIN_PERCENT;

	return percent / 100 * MAX(all.amounts[0], all.amounts[1]);
}

bool changes_is_none(const struct comparison *comparison, const struct difference *difference)
{
	double size = fabs(difference_change(difference));

	if (is_of_shares(comparison))
		return size < LEAST_POINTS;
	return size <= 1e-9 * difference->amounts[0];
}

char *changes_amount(const struct comparison *comparison, const struct difference *difference,
		     int side)
{
	if (is_of_shares(comparison))
		return g_strdup_printf("%.1f%%", difference->amounts[side]);
	return unit_of(comparison->sides[0])
		->describe(difference->amounts[side], is_estimated(comparison->sides[side]));
}

char *changes_change(const struct comparison *comparison, const struct difference *difference)
{
	double change = difference_change(difference);
	g_autofree char *size = NULL;

	if (changes_is_none(comparison, difference))
		return g_strdup(is_of_shares(comparison) ? "0.0" : "0");
	if (is_of_shares(comparison))
		return g_strdup_printf("%+.1f", change);
	size = describe_size(comparison, fabs(change));
	return g_strconcat(change > 0 ? "+" : "-", size, NULL);
}

char *changes_basis(const struct comparison *comparison)
{
	const struct profile_coverage *a = &comparison->sides[0]->coverage;
	const struct profile_coverage *b = &comparison->sides[1]->coverage;
	const char *what = unit_of(comparison->sides[0])->noun;
	GString *text = g_string_new("Changes are from A to B, in ");

	if (is_of_shares(comparison))
		g_string_append(text, "points of each one's own total");
	else if (metric_is_level(comparison->sides[0]->metric))
		g_string_append_printf(text, "%s at the end of each",
				       comparison->sides[0]->metric->noun);
	else if (comparison->basis == BASIS_RATE)
		g_string_append_printf(text,
				       "%s for each second recorded (%.2f s in A, %.2f s in B)",
				       what, a->ns / 1e9, b->ns / 1e9);
	else if (a->runs > 1 || b->runs > 1)
		g_string_append_printf(text, "total %s for each whole run (%u in A, %u in B)", what,
				       MAX(a->runs, 1), MAX(b->runs, 1));
	else
		g_string_append_printf(text, "total %s%s", what,
				       a->runs && b->runs ? " of each whole run" : "");
	return g_string_free(text, FALSE);
}

char *changes_nothing(const struct comparison *comparison, bool of_groups)
{
	double least = changes_least(comparison);
	g_autofree char *size = describe_size(comparison, least);
	g_autofree char *by = least > 0 ? g_strdup_printf(" by %s or more", size) : NULL;

	return g_strdup_printf("No %s%s changed%s", of_groups ? "group" : "function",
			       is_of_shares(comparison) ? "'s share" : "", by ?: "");
}

char *changes_doubt(const struct comparison *comparison)
{
	const struct profile *const *sides = comparison->sides;

	return g_strconcat("A change marked ? may be the chance of sampling",
			   !is_of_shares(comparison) &&
					   (sides[0]->missing > 0 || sides[1]->missing > 0)
				   ? ", or come from what is missing"
			   : metric_is_level(sides[0]->metric) ? "; lower --heap-interval to tell"
							       : "; record longer to tell",
			   NULL);
}

char *changes_verdict(const struct comparison *comparison)
{
	const struct gate *gate = comparison->gate;
	const char *verdict = gate->failed ? "Failed: a" : "Passed: no";
	g_autofree char *limit = describe_size(comparison, gate->limit);

	if (is_of_shares(comparison))
		return g_strdup_printf("%s sure rise of over %s", verdict, limit);
	return g_strdup_printf("%s sure rise of over %g%% of A's total (%s)", verdict,
			       gate->percent, limit);
}

char *changes_rise(const struct comparison *comparison, const struct rise *rise, const char *name)
{
	g_autofree char *change = changes_change(comparison, &rise->difference);
	g_autofree char *share = is_of_shares(comparison)
					 ? g_strdup("points")
					 : g_strdup_printf("(%+.1f%%)", rise->percent);

	return g_strdup_printf("%s%s %s in %s%s", change, rise->difference.sure ? "" : "?", share,
			       rise->scope == RISE_IN_ALL ? "all" : name,
			       rise->scope == RISE_IN_TOTAL ? " and what it calls" : "");
}

char *changes_advice(const struct comparison *comparison)
{
	const struct gate *gate = comparison->gate;
	bool has_runs =
		comparison->sides[0]->coverage.runs + comparison->sides[1]->coverage.runs > 3;

	if (comparison->sides[0]->metric->kinds & HEAP_KINDS)
		return gate_is_blunt(gate) || (!gate->failed && gate->rises->len)
			       ? g_strdup(
					 "A rise could hide in the chance of sampling here; lower --heap-interval")
			       : NULL;
	if (gate_is_blunt(gate))
		return g_strdup_printf(
			"A rise of up to %.0f%% could be chance here, and would pass; "
			"record longer, or more runs",
			gate->least_sure_percent);
	if (!gate->failed && gate->rises->len)
		return g_strdup(
			"That may be chance or a slower machine; record longer, or more runs");
	if (gate->failed && !has_runs && gate_rise_at(gate, 0)->scope == RISE_IN_ALL)
		return g_strdup("If this machine's speed varies, compare folders of several runs");
	return NULL;
}
