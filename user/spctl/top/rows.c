// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "top/rows.h"

#include <string.h>

#include "base/sort.h"
#include "base/text.h"
#include "format/ranking.h"

#define MAX_VALUES 200
#define MAX_FUNCTIONS 1000
#define FEWEST_FUNCTIONS 3

static const char *value_of(const struct profile *profile, const struct profile_group *group)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < profile->group_keys->len; i++)
		g_string_append_printf(text, "%s%s", i ? "  " : "",
				       *group->values[i] ? group->values[i] : TEXT_EMPTY);
	return profile_take_text(profile, g_string_free(text, FALSE));
}

static int compare_totals(const void *left, const void *right)
{
	const struct rank *a = *(struct rank *const *)left, *b = *(struct rank *const *)right;

	return COMPARE(b->total, a->total) ?: ranking_compare(left, right);
}

/* Adds @group's hottest functions; those that only call others, @with_callers. */
static void add_functions(GArray *rows, struct ranking *ranking, const struct profile_group *group,
			  bool by_total, bool with_callers, size_t most)
{
	const char *value = value_of(ranking->profile, group);

	ranking_add(ranking, group, ALL_KINDS);
	g_ptr_array_sort(ranking->seen, by_total ? compare_totals : ranking_compare);
	for (size_t i = 0; most && i < ranking->seen->len; i++) {
		const struct rank *rank = ranking->seen->pdata[i];
		struct row row = { ROW_FUNCTION, value, rank->line->function, rank->self,
				   rank->total };

		if (rank->self || (with_callers && !rank_is_start_up(rank))) {
			g_array_append_val(rows, row);
			most--;
		}
	}
	ranking_clear(ranking);
}

GArray *rows_of_values(const struct profile *profile, bool by_total, size_t height)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	g_autoptr(pool_t) pool = pool_new();
	struct ranking *ranking = ranking_new(pool, profile, false);
	size_t count = MIN(profile->groups->len, MAX_VALUES);
	struct row rest = { .kind = ROW_REST, .total = profile->weight };

	for (size_t i = 0; i < count; i++) {
		const struct profile_group *group = profile_group_at(profile, i);
		struct row row = { ROW_VALUE, value_of(profile, group), NULL, 0, group->weight };

		g_array_append_val(rows, row);
		add_functions(rows, ranking, group, by_total, by_total,
			      MAX(height / count, FEWEST_FUNCTIONS + 1) - 1);
		rest.total -= group->weight;
	}
	if (count < profile->groups->len) {
		rest.value = profile_take_text(
			profile, g_strdup_printf("and %zu more", profile->groups->len - count));
		g_array_append_val(rows, rest);
	}
	return rows;
}

static const struct profile_group *find_group(const struct profile *profile, const char *value)
{
	for (size_t i = 0; i < profile->groups->len; i++)
		if (!strcmp(value_of(profile, profile_group_at(profile, i)), value))
			return profile_group_at(profile, i);
	return NULL;
}

GArray *rows_of_functions(const struct profile *profile, const char *value, bool by_total)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	g_autoptr(pool_t) pool = pool_new();
	struct ranking *ranking = ranking_new(pool, profile, false);
	const struct profile_group *group = find_group(profile, value);

	if (group)
		add_functions(rows, ranking, group, by_total, true, MAX_FUNCTIONS);
	return rows;
}

/* A stack counts once for a caller, however often that calls @callee in it. */
static void add_callers(GHashTable *totals, const GPtrArray *functions, const char *callee,
			uint64_t weight)
{
	g_autoptr(GPtrArray) counted = g_ptr_array_new();

	for (size_t i = 1; i < functions->len; i++) {
		void *caller = functions->pdata[i];

		if (functions->pdata[i - 1] != callee || g_ptr_array_find(counted, caller, NULL))
			continue;
		g_ptr_array_add(counted, caller);
		g_hash_table_insert(
			totals, caller,
			GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(totals, caller)) +
					 weight));
	}
}

static int compare_callers(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(b->total, a->total) ?: strcmp(a->function, b->function);
}

GArray *rows_of_callers(const struct profile *profile, const char *value, const char *function)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	const struct profile_group *group = find_group(profile, value);
	g_autoptr(GHashTable) totals = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	const char *callee = profile_text(profile, function);
	struct row row = { .kind = ROW_CALLER, .value = profile_text(profile, value) };
	GHashTableIter callers;
	void *total;

	for (size_t i = 0; group && i < group->rows->len; i++) {
		profile_functions(profile, profile_row_at(group, i)->stack, functions);
		add_callers(totals, functions, callee, profile_row_at(group, i)->weight);
	}
	g_hash_table_iter_init(&callers, totals);
	while (g_hash_table_iter_next(&callers, (void **)&row.function, &total)) {
		row.total = GPOINTER_TO_SIZE(total);
		g_array_append_val(rows, row);
	}
	g_array_sort(rows, compare_callers);
	return rows;
}
