// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "top/rows.h"

#include <string.h>

#include "profile/text.h"

#define MAX_VALUES 200
#define MAX_FUNCTIONS 1000
#define FEWEST_FUNCTIONS 3

/* Sums by function. */
struct sums {
	GArray *rows;
	GArray *last_stacks; /* for each row, so that recursion counts once */
	GHashTable *places;
	struct row pattern;
};

static const char *value_of(const struct profile *profile, const struct profile_group *group)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < profile->group_keys->len; i++)
		g_string_append_printf(text, "%s%s", i ? "  " : "",
				       *group->values[i] ? group->values[i] : TEXT_EMPTY);
	return profile_take_text(profile, g_string_free(text, FALSE));
}

static struct row *add_to(struct sums *sums, const char *function, const struct profile_row *stack)
{
	size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(sums->places, function));
	uint32_t *last_stack;

	if (!place) {
		sums->pattern.function = function;
		place = g_array_append_val(sums->rows, sums->pattern)->len;
		g_array_set_size(sums->last_stacks, place);
		g_hash_table_insert(sums->places, (void *)function, GSIZE_TO_POINTER(place));
	}
	last_stack = &g_array_index(sums->last_stacks, uint32_t, place - 1);
	if (*last_stack != stack->stack)
		row_at(sums->rows, place - 1)->total += stack->weight;
	*last_stack = stack->stack;
	return row_at(sums->rows, place - 1);
}

static void add_stack(struct sums *sums, const GPtrArray *functions, const char *callee,
		      const struct profile_row *stack)
{
	for (size_t i = 0; i < functions->len; i++) {
		if (!callee)
			add_to(sums, functions->pdata[i], stack)->self += i ? 0 : stack->weight;
		else if (i && functions->pdata[i - 1] == callee)
			add_to(sums, functions->pdata[i], stack);
	}
}

static int compare_totals(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	return strcmp(a->function, b->function);
}

static int compare_selves(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	return compare_totals(a, b);
}

/* The functions of @group or, with a @callee, those that call it. */
static GArray *sum_group(const struct profile *profile, const struct profile_group *group,
			 const char *callee, bool by_total)
{
	g_autoptr(GArray) stacks = profile_rows_by_stack(group);
	g_autoptr(GArray) last_stacks = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	struct sums sums = {
		.rows = g_array_new(FALSE, FALSE, sizeof(struct row)),
		.last_stacks = last_stacks,
		.places = places,
		.pattern = { .kind = callee ? ROW_CALLER : ROW_FUNCTION,
			     .value = value_of(profile, group) },
	};

	for (size_t i = 0; i < stacks->len; i++) {
		const struct profile_row *stack = &g_array_index(stacks, struct profile_row, i);

		profile_functions(profile, stack->stack, functions);
		add_stack(&sums, functions, callee, stack);
	}
	g_array_sort(sums.rows, by_total ? compare_totals : compare_selves);
	return sums.rows;
}

static void add_value(GArray *rows, const struct profile *profile,
		      const struct profile_group *group, bool by_total, size_t most)
{
	g_autoptr(GArray) functions = sum_group(profile, group, NULL, by_total);
	struct row row = { ROW_VALUE, value_of(profile, group), NULL, 0, group->weight };

	g_array_append_val(rows, row);
	for (size_t i = 0; i < MIN(most, functions->len); i++)
		if (by_total || row_at(functions, i)->self)
			g_array_append_vals(rows, row_at(functions, i), 1);
}

GArray *rows_of_values(const struct profile *profile, bool by_total, size_t height)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	size_t count = MIN(profile->groups->len, MAX_VALUES);
	struct row rest = { .kind = ROW_REST, .total = profile->weight };

	for (size_t i = 0; i < count; i++) {
		add_value(rows, profile, profile_group_at(profile, i), by_total,
			  MAX(height / count, FEWEST_FUNCTIONS + 1) - 1);
		rest.total -= profile_group_at(profile, i)->weight;
	}
	if (count < profile->groups->len) {
		rest.value = profile_take_text(
			profile, g_strdup_printf("and %zu more", profile->groups->len - count));
		g_array_append_val(rows, rest);
	}
	return rows;
}

static GArray *rows_within(const struct profile *profile, const char *value, const char *callee,
			   bool by_total)
{
	for (size_t i = 0; i < profile->groups->len; i++) {
		const struct profile_group *group = profile_group_at(profile, i);
		GArray *rows;

		if (strcmp(value_of(profile, group), value) != 0)
			continue;
		rows = sum_group(profile, group, callee, by_total);
		return g_array_set_size(rows, MIN(rows->len, MAX_FUNCTIONS));
	}
	return g_array_new(FALSE, FALSE, sizeof(struct row));
}

GArray *rows_of_functions(const struct profile *profile, const char *value, bool by_total)
{
	return rows_within(profile, value, NULL, by_total);
}

GArray *rows_of_callers(const struct profile *profile, const char *value, const char *function)
{
	return rows_within(profile, value, profile_text(profile, function), true);
}
