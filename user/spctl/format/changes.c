// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/changes.h"

#include <math.h>
#include <string.h>

#include "format/columns.h"
#include "format/ranking.h"
#include "format/shorten.h"

#define SIDES 2
#define CHANGE_COLUMNS (3 * SHARE_COLUMNS)
#define DEFAULT_MIN_POINTS 0.5
#define NOISE_DEVIATIONS 3 /* hundreds of functions are compared, and two would often be passed */

/* Of a function or a group, in percent. A group has only a total. */
struct change {
	char *name;
	double self[SIDES];
	double total[SIDES];
	unsigned tier; /* what it is listed for: a sure change in self or total, then an unsure one
			*/
	double size;   /* of that change */
};

struct comparison {
	const struct profile *sides[SIDES];
	double min_points;
	bool any_noise;
	FILE *out;
};

static void free_change(void *change)
{
	g_free(((struct change *)change)->name);
	g_free(change);
}

static struct change *change_named(GHashTable *changes, const char *name)
{
	struct change *change = g_hash_table_lookup(changes, name);

	if (!change) {
		change = g_new0(struct change, 1);
		change->name = g_strdup(name);
		g_hash_table_insert(changes, change->name, change);
	}
	return change;
}

static void add_groups(GHashTable *changes, const struct profile *profile, int side)
{
	for (size_t i = 0; i < profile->groups->len; i++) {
		const struct profile_group *group = profile_group_at(profile, i);
		g_autofree char *name = profile_describe_group(profile, group);

		change_named(changes, name)->total[side] += profile_percent(profile, group->weight);
	}
}

static void add_functions(GHashTable *changes, const struct profile *profile, int side)
{
	g_autoptr(ranking_t) ranking = ranking_new(profile, false);

	for (size_t i = 0; i < profile->groups->len; i++)
		ranking_add(ranking, profile_group_at(profile, i));
	for (size_t i = 0; i < ranking->seen->len; i++) {
		const struct rank *rank = ranking->seen->pdata[i];
		struct change *change = change_named(changes, rank->line->function);

		change->self[side] = profile_percent(profile, rank->self);
		change->total[side] = profile_percent(profile, rank->total);
	}
}

/* Rounded, so that equal changes compare as equal. */
static double size_of(const double shares[SIDES])
{
	return (uint64_t)(fabs(shares[1] - shares[0]) * 1e9 + 0.5) / 1e9;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = *(struct change *const *)left, *b = *(struct change *const *)right;

	if (a->tier != b->tier)
		return a->tier < b->tier ? -1 : 1;
	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	if (size_of(a->total) != size_of(b->total))
		return size_of(a->total) > size_of(b->total) ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* Whether two samplings of one unchanged share could well differ by this much. */
static bool is_noise(const struct comparison *comparison, const double shares[SIDES])
{
	double a = comparison->sides[0]->samples, b = comparison->sides[1]->samples;
	double pooled = (shares[0] * a + shares[1] * b) / (a + b);
	double variance = pooled * (100 - pooled) * (1 / a + 1 / b), size = size_of(shares);

	return comparison->sides[0]->metric == METRIC_CPU &&
	       size * size < NOISE_DEVIATIONS * NOISE_DEVIATIONS * variance;
}

/* Returns whether @change is large enough to be listed. */
static bool grade(const struct comparison *comparison, struct change *change)
{
	for (change->tier = 0; change->tier < 4; change->tier++) {
		const double *shares = change->tier % 2 ? change->total : change->self;

		change->size = size_of(shares);
		if (change->size > 0 && change->size >= comparison->min_points &&
		    (change->tier >= 2 || !is_noise(comparison, shares)))
			return true;
	}
	return false;
}

static GPtrArray *largest_first(const struct comparison *comparison, GHashTable *changes)
{
	GPtrArray *listed = g_ptr_array_new();
	GHashTableIter iterator;
	void *value;

	g_hash_table_iter_init(&iterator, changes);
	while (g_hash_table_iter_next(&iterator, NULL, &value))
		if (grade(comparison, value))
			g_ptr_array_add(listed, value);
	g_ptr_array_sort(listed, compare_changes);
	return listed;
}

static void print_shares(struct comparison *comparison, const double shares[SIDES])
{
	const struct profile *profile = comparison->sides[0];
	bool unchanged = size_of(shares) < 0.05, noise = !unchanged && is_noise(comparison, shares);
	const char *style = shares[1] > shares[0] ? STYLE_HOT : STYLE_COLD;

	comparison->any_noise |= noise;
	if (unchanged)
		print_styled(profile, STYLE_FAINT, comparison->out, "%7.1f ", 0.0);
	else
		print_styled(profile, noise ? STYLE_FAINT : style, comparison->out, "%+7.1f%c",
			     shares[1] - shares[0], noise ? '?' : ' ');
	fprintf(comparison->out, " %6.1f%% %6.1f%%", shares[0], shares[1]);
}

static void print_titles(const struct comparison *comparison, bool of_groups)
{
	const char *format = "%7s %8s%8s";
	const struct profile *profile = comparison->sides[0];

	fputc('\n', comparison->out);
	if (!of_groups)
		print_styled(profile, STYLE_TITLE, comparison->out, format, "Self", "A", "B");
	print_styled(profile, STYLE_TITLE, comparison->out, format, of_groups ? "Share" : "Total",
		     "A", "B");
	print_styled(profile, STYLE_TITLE, comparison->out, "  %s",
		     of_groups ? "Group" : "Function");
	fputc('\n', comparison->out);
}

static void print_change(struct comparison *comparison, const struct change *change, bool of_group)
{
	const struct profile *profile = comparison->sides[0];
	size_t room = room_after(profile, (of_group ? 1 : 2) * CHANGE_COLUMNS + 2);

	if (!of_group)
		print_shares(comparison, change->self);
	print_shares(comparison, change->total);
	fputs("  ", comparison->out);
	if (of_group) {
		g_autofree char *shown = shorten_middle(change->name, room);

		print_styled(profile, STYLE_LABEL, comparison->out, "%s", shown);
	} else {
		print_function(profile, change->name, room, comparison->out);
	}
	fputc('\n', comparison->out);
}

static void print_table(struct comparison *comparison, bool of_groups)
{
	g_autoptr(GHashTable) changes =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_change);
	g_autoptr(GPtrArray) listed = NULL;

	for (int side = 0; side < SIDES; side++)
		(of_groups ? add_groups : add_functions)(changes, comparison->sides[side], side);
	listed = largest_first(comparison, changes);
	if (!listed->len) {
		fprintf(comparison->out, "\nNo %s's share changed",
			of_groups ? "group" : "function");
		if (comparison->min_points > 0)
			fprintf(comparison->out, " by %g points or more", comparison->min_points);
		fputc('\n', comparison->out);
		return;
	}
	print_titles(comparison, of_groups);
	for (size_t i = 0; i < listed->len; i++)
		print_change(comparison, listed->pdata[i], of_groups);
}

static void print_side(const struct profile *profile, char letter, const char *name, FILE *out)
{
	print_styled(profile, STYLE_TITLE, out, "%c: %s", letter, name);
	fputc('\n', out);
	print_heading_after(profile, "   ", out);
}

bool write_changes(const struct profile *before, const char *before_name,
		   const struct profile *after, const char *after_name, FILE *out)
{
	const struct profile_view *view = &before->view;
	struct comparison comparison = {
		.sides = { before, after },
		.min_points = view->has_min_percent ? view->min_percent : DEFAULT_MIN_POINTS,
		.out = out,
	};

	print_side(before, 'A', before_name, out);
	print_side(after, 'B', after_name, out);
	fputs("Changes are from A to B, in points of each one's own total\n", out);
	if (before->group_keys->len)
		print_table(&comparison, true);
	print_table(&comparison, false);
	if (comparison.any_noise)
		fputs("\nA change marked ? may be the chance of sampling; record longer to tell\n",
		      out);
	return true;
}
