// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/comparison.h"

#include <math.h>
#include <string.h>

#include "base/sort.h"
#include "format/ranking.h"

#define NOISE_DEVIATIONS 3 /* hundreds of functions are compared, and two would often be passed */
#define PRECISION 1e9
#define TIERS 4

const char *const basis_names[] = { "total", "rate", "share", NULL };

/* A weight on each side, and how much of it is as uncertain as that side's coarsest samples. */
struct weights {
	double all[SIDES], sampled[SIDES];
};

struct entry {
	struct change change;
	struct weights self, total;
	unsigned tier; /* what it is listed for: a sure change in self or total, then an unsure one
			*/
	double size, total_size; /* of that change, and of the total's */
};

enum basis basis_of_time(const struct profile *a, const struct profile *b)
{
	if (metric_is_level(a->metric))
		return BASIS_TOTAL;
	return a->coverage.runs && b->coverage.runs ? BASIS_TOTAL : BASIS_RATE;
}

double basis_divisor(enum basis basis, const struct profile *profile)
{
	if (basis == BASIS_SHARE)
		return MAX(profile->weight, 1) / 100.0;
	if (basis == BASIS_RATE)
		return MAX(profile->coverage.ns, 1) / 1e9;
	return metric_is_level(profile->metric) ? 1 : MAX(profile->coverage.runs, 1);
}

/* The variance for each unit of weight. For samples of one period, it is that period. */
static double dispersion_of_kind(const struct profile *profile, enum event_kind kind)
{
	const struct profile_total *total = &profile->by_kind[kind];

	/* Large blocks are exact, and must not make the estimates of small ones seem so. */
	return total->weight ? MAX(total->variance / total->weight, total->coarsest) : 0;
}

static double dispersion_of(const struct profile *profile)
{
	double dispersion = 0;

	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
		dispersion = MAX(dispersion, dispersion_of_kind(profile, kind));
	return dispersion;
}

static double sampled_part(const struct profile *profile, enum event_kind kind, uint64_t weight)
{
	double dispersion = dispersion_of_kind(profile, kind);

	return dispersion > 0 ? weight * (dispersion / dispersion_of(profile)) : 0;
}

/* Shares are drawn from a fixed number of samples. */
static double variance_of_shares(const struct comparison *comparison, const double shares[SIDES])
{
	double a = comparison->sides[0]->samples, b = comparison->sides[1]->samples;
	double pooled = (shares[0] * a + shares[1] * b) / (a + b);

	return pooled * (100 - pooled) * (1 / a + 1 / b);
}

/*
 * Counts of samples vary at most as Poisson's do. Where one side is coarser, either side's amount
 * may be the true one: a lone coarse sample proves nothing, and neither does its absence.
 */
static double variance_of_amounts(const struct comparison *comparison,
				  const struct weights *weights)
{
	double amounts[SIDES], dispersions[SIDES];

	for (int side = 0; side < SIDES; side++) {
		double divisor = basis_divisor(comparison->basis, comparison->sides[side]);

		amounts[side] = weights->sampled[side] / divisor;
		dispersions[side] = dispersion_of(comparison->sides[side]) / divisor;
	}
	return MAX(amounts[0] * dispersions[0] + amounts[1] * dispersions[1],
		   amounts[0] * dispersions[1] + amounts[1] * dispersions[0]);
}

static struct difference judge(const struct comparison *comparison, const struct weights *weights)
{
	bool of_shares = comparison->basis == BASIS_SHARE;
	struct difference difference;
	double *amounts = difference.amounts, variance, gap;
	int lower;

	for (int side = 0; side < SIDES; side++)
		amounts[side] = weights->all[side] /
				basis_divisor(comparison->basis, comparison->sides[side]);
	variance = of_shares && comparison->sides[0]->metric->counts_samples
			   ? variance_of_shares(comparison, amounts)
			   : variance_of_amounts(comparison, weights);
	/* The lower side may be so only for the samples that it lacks. */
	lower = amounts[1] < amounts[0];
	gap = amounts[!lower] -
	      amounts[lower] / (of_shares ? 1 : 1 - comparison->sides[lower]->missing);
	difference.sure = gap > 0 && gap * gap >= NOISE_DEVIATIONS * NOISE_DEVIATIONS * variance;
	return difference;
}

struct difference comparison_of_all(const struct comparison *comparison)
{
	struct weights weights = { 0 };

	for (int side = 0; side < SIDES; side++) {
		const struct profile *profile = comparison->sides[side];

		weights.all[side] = profile->weight;
		for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
			weights.sampled[side] +=
				sampled_part(profile, kind, profile->by_kind[kind].weight);
	}
	return judge(comparison, &weights);
}

/* Solves rise^2 = deviations^2 * variance, where the variance grows with the rise. */
double comparison_least_sure_rise(const struct comparison *comparison)
{
	double whole = comparison_of_all(comparison).amounts[0], sum = 0, most = 0;

	for (int side = 0; side < SIDES; side++) {
		const struct profile *profile = comparison->sides[side];
		double step = NOISE_DEVIATIONS * NOISE_DEVIATIONS * dispersion_of(profile) /
			      basis_divisor(comparison->basis, profile);

		sum += step;
		most = MAX(most, step);
	}
	return most / 2 + sqrt(most * most / 4 + whole * sum);
}

static struct entry *entry_named(GHashTable *entries, const char *name)
{
	struct entry *entry = g_hash_table_lookup(entries, name);

	if (!entry) {
		entry = g_new0(struct entry, 1);
		entry->change.name = g_strdup(name);
		g_hash_table_insert(entries, entry->change.name, entry);
	}
	return entry;
}

static void add_groups(GHashTable *entries, const struct profile *profile, int side)
{
	for (size_t i = 0; i < profile->groups->len; i++) {
		const struct profile_group *group = profile_group_at(profile, i);
		g_autofree char *name = profile_describe_group(profile, group->values);
		struct weights *total = &entry_named(entries, name)->total;

		total->all[side] += group->weight;
		for (size_t j = 0; j < group->rows->len; j++)
			total->sampled[side] +=
				sampled_part(profile, profile_row_at(group, j)->kind,
					     profile_row_at(group, j)->weight);
	}
}

static void add_functions(GHashTable *entries, const struct profile *profile, int side)
{
	g_autoptr(pool_t) pool = pool_new();
	struct ranking *ranking = ranking_new(pool, profile, false);

	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		for (size_t i = 0; profile->by_kind[kind].count && i < profile->groups->len; i++)
			ranking_add(ranking, profile_group_at(profile, i), KIND(kind));
		for (size_t i = 0; i < ranking->seen->len; i++) {
			const struct rank *rank = ranking->seen->pdata[i];
			struct entry *entry = entry_named(entries, rank->line->function);

			entry->self.all[side] += rank->self;
			entry->self.sampled[side] += sampled_part(profile, kind, rank->self);
			entry->total.all[side] += rank->total;
			entry->total.sampled[side] += sampled_part(profile, kind, rank->total);
		}
		ranking_clear(ranking);
	}
}

/* As a part of @whole, and rounded, so that equal changes compare as equal. */
static double size_of(double change, double whole)
{
	return (uint64_t)(MIN(fabs(change) / whole, PRECISION) * PRECISION + 0.5) / PRECISION;
}

/* Returns whether @entry is large enough to be listed. */
static bool grade(struct entry *entry, double least, double whole)
{
	const struct change *change = &entry->change;

	entry->total_size = size_of(difference_change(&change->total), whole);
	for (entry->tier = 0; entry->tier < TIERS; entry->tier++) {
		const struct difference *difference =
			entry->tier % 2 ? &change->total : &change->self;

		entry->size = size_of(difference_change(difference), whole);
		if (entry->size > 0 && entry->size >= size_of(least, whole) &&
		    (entry->tier >= 2 || difference->sure))
			return true;
	}
	return false;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;

	if (a->tier != b->tier)
		return COMPARE(a->tier, b->tier);
	if (a->size != b->size)
		return COMPARE(b->size, a->size);
	return COMPARE(b->total_size, a->total_size) ?: strcmp(a->change.name, b->change.name);
}

GPtrArray *comparison_list(struct pool *pool, const struct comparison *comparison, bool of_groups,
			   double least)
{
	GHashTable *entries = pool_hash_table(pool, g_str_hash, g_str_equal, g_free, g_free);
	GPtrArray *listed = pool_list(pool, NULL);
	struct difference all = comparison_of_all(comparison);
	GHashTableIter iterator;
	struct entry *entry;

	for (int side = 0; side < SIDES; side++)
		(of_groups ? add_groups : add_functions)(entries, comparison->sides[side], side);
	g_hash_table_iter_init(&iterator, entries);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&entry)) {
		entry->change.self = judge(comparison, &entry->self);
		entry->change.total = judge(comparison, &entry->total);
		if (grade(entry, least, MAX(all.amounts[0], all.amounts[1])))
			g_ptr_array_add(listed, entry);
	}
	g_ptr_array_sort(listed, compare_entries);
	return listed;
}
