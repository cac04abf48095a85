// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "top/groupings.h"

#include <string.h>

#define MAX_LABEL_KEYS 32
/* A key is worth showing unasked if one sample in this many has it. */
#define RARITY 10

static void add_once(GPtrArray *list, const char *grouping)
{
	if (grouping && *grouping &&
	    !g_ptr_array_find_with_equal_func(list, grouping, g_str_equal, NULL))
		g_ptr_array_add(list, g_strdup(grouping));
}

static void add_label_keys(GPtrArray *list, const struct profile *profile)
{
	for (size_t i = 0; profile && i < MIN(profile->label_keys->len, MAX_LABEL_KEYS); i++) {
		g_autoptr(GString) key = g_string_new(profile->label_keys->pdata[i]);

		/* --group-by would trim these. */
		if (g_str_has_prefix(key->str, " ") || g_str_has_suffix(key->str, " "))
			g_string_replace(key, " ", "\\x20", 0);
		add_once(list, key->str);
	}
}

GPtrArray *groupings_list(const struct profile *profile, const char *own, const char *current,
			  bool has_cgroups)
{
	static const enum key_kind kinds[] = { KEY_COMM, KEY_PID,	KEY_TID,    KEY_EXE,
					       KEY_UNIT, KEY_CONTAINER, KEY_CGROUP, KEY_CPU };
	GPtrArray *list = g_ptr_array_new_with_free_func(g_free);

	add_once(list, own);
	add_label_keys(list, profile);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (has_cgroups ||
		    (kinds[i] != KEY_UNIT && kinds[i] != KEY_CONTAINER && kinds[i] != KEY_CGROUP))
			add_once(list, built_in_keys[kinds[i]]);
	if (profile && metric_is_level(profile->metric))
		add_once(list, built_in_keys[KEY_AGE]);
	add_once(list, current);
	return list;
}

struct query *grouping_query(const char *grouping, const struct metric *metric, char **where)
{
	/* A number alone tells nobody who it is. */
	char *name = !strcmp(grouping, "@pid")	 ? "@exe"
		     : !strcmp(grouping, "@tid") ? "@comm"
						 : NULL;
	struct query *query = query_parse((char *[]){ (char *)grouping, name, NULL }, where, NULL);

	query->metric = metric;
	return query;
}

/* Lower is better, and SIZE_MAX is useless. One value tells nothing apart; request ids, too much.
 */
static size_t rank(struct window *window, const char *key, const struct metric *metric,
		   char **where)
{
	g_autoptr(query_t) query = grouping_query(key, metric, where);
	g_autoptr(profile_t) profile = window_profile(window, query, true);
	uint64_t labelled = 0;
	size_t values = 0;

	for (size_t i = 0; i < profile->groups->len; i++) {
		const struct profile_group *group = profile_group_at(profile, i);

		if (group->values[0] == profile->none || group->values[0] == profile->unknown)
			continue;
		labelled += group->weight;
		values++;
	}
	if (!values || labelled * RARITY < profile->weight)
		return SIZE_MAX;
	return values > 1 ? values : SIZE_MAX - 1;
}

char *grouping_suggest(struct window *window, const struct profile *profile, char **where)
{
	g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
	size_t best_rank = SIZE_MAX;
	const char *best = NULL;

	add_label_keys(keys, profile);
	for (size_t i = 0; i < keys->len; i++) {
		size_t own_rank = rank(window, keys->pdata[i], profile->metric, where);

		if (own_rank < best_rank) {
			best_rank = own_rank;
			best = keys->pdata[i];
		}
	}
	return g_strdup(best);
}
