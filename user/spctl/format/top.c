// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each group's functions, by the time spent in them and under them. */
#include <string.h>

#include "format/columns.h"

struct function {
	const char *name;
	uint64_t self;
	uint64_t total;
	const struct profile_row *counted; /* so that recursion counts once */
};

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->self != b->self)
		return a->self > b->self ? -1 : 1;
	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void count_row(GHashTable *functions, const GPtrArray *names, const struct profile_row *row)
{
	for (size_t i = 0; i < names->len; i++) {
		struct function *function = g_hash_table_lookup(functions, names->pdata[i]);

		if (!function) {
			function = g_new0(struct function, 1);
			function->name = names->pdata[i];
			g_hash_table_insert(functions, names->pdata[i], function);
		}
		if (i == 0)
			function->self += row->samples;
		if (function->counted != row)
			function->total += row->samples;
		function->counted = row;
	}
}

static void print_functions(const struct profile *profile, const struct profile_group *group,
			    const GList *functions, FILE *out)
{
	uint64_t small_self = 0;
	size_t small = 0;

	fprintf(out, "%17s%17s  Function\n", "Self", "Total");
	for (; functions; functions = functions->next) {
		const struct function *function = functions->data;

		if (is_negligible(profile, function->total, group->samples)) {
			small_self += function->self;
			small++;
			continue;
		}
		print_amount_and_share(profile, function->self, out);
		print_amount_and_share(profile, function->total, out);
		fprintf(out, "  %s\n", function->name);
	}
	if (small) {
		print_amount_and_share(profile, small_self, out);
		fprintf(out, "%19s(%zu small function%s)\n", "", small, small == 1 ? "" : "s");
	}
}

static void print_group(const struct profile *profile, const struct profile_group *group, FILE *out)
{
	g_autoptr(GHashTable) functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GList) sorted = NULL;

	for (size_t i = 0; i < group->rows->len; i++) {
		profile_functions(profile, profile_row_at(group, i)->stack, names);
		count_row(functions, names, profile_row_at(group, i));
	}
	sorted = g_list_sort(g_hash_table_get_values(functions), compare_functions);
	fputc('\n', out);
	print_group_title(profile, group, out);
	print_functions(profile, group, sorted, out);
}

bool write_top(const struct profile *profile, FILE *out)
{
	print_heading(profile, out);
	for (size_t i = 0; i < profile->groups->len; i++)
		print_group(profile, profile_group_at(profile, i), out);
	return true;
}
