// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "profile/profile.h"

#include "base/table.h"
#include "base/text.h"
#include "profile/functions/functions.h"
#include "profile/heap.h"

struct profile *profile_new(void)
{
	struct pool *pool = pool_new();
	struct profile *profile = pool_new0(pool, struct profile, 1);

	profile->pool = pool;
	profile->caveats = pool_list(pool, g_free);
	profile->group_by = pool_array(pool, struct profile_key, 0);
	profile->group_keys = pool_list(pool, NULL);
	profile->label_keys = pool_list(pool, NULL);
	profile->groups = pool_array(pool, struct profile_group, 0);
	profile->mappings = pool_array(pool, struct profile_mapping, 1);
	profile->locations = pool_array(pool, struct profile_location, 1);
	profile->nodes = pool_array(pool, struct profile_node, 1);
	profile->label_sets = pool_array(pool, struct profile_label_set, 1);
	profile->threads = pool_array(pool, struct profile_thread, 1);
	profile->waits = pool_array(pool, struct profile_wait, 1);
	profile->blocks = pool_array(pool, struct profile_block, 1);
	profile->lines = pool_array(pool, struct profile_line, 0);
	profile->labels = pool_array(pool, struct profile_label, 0);
	profile->strings = pool_strings(pool);
	profile->none = profile_text(profile, TEXT_NONE);
	profile->unknown = profile_text(profile, TEXT_UNKNOWN);
	return profile;
}

void profile_free(struct profile *profile)
{
	pool_free(profile->pool);
}

const char *profile_text(const struct profile *profile, const char *text)
{
	return g_string_chunk_insert_const(profile->strings, text);
}

const char *profile_take_text(const struct profile *profile, char *text)
{
	const char *kept = profile_text(profile, text);

	g_free(text);
	return kept;
}

bool profile_has_metric(const struct profile *profile, const struct metric *metric)
{
	return !(metric->kinds & ~profile->kinds) &&
	       (metric->counts_samples || profile_unit(profile, metric) == metric->unit);
}

bool profile_estimates(const struct profile *profile, unsigned kinds)
{
	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
		if (kinds & KIND(kind) && profile->by_kind[kind].estimated)
			return true;
	return kinds & KIND(EVENT_CPU) && profile->time_estimated;
}

void profile_take_names(struct profile *profile)
{
	g_autofree const char **names =
		g_new0(const char *, function_set_limit(profile->functions));

	for (uint32_t i = 0; i < profile->lines->len; i++) {
		struct profile_line *line = profile_line_at(profile, i);

		if (!line->identity)
			continue;
		if (!names[line->identity])
			names[line->identity] = profile_take_text(
				profile, function_name(profile->functions, line->identity));
		line->function = names[line->identity];
	}
}

char *profile_describe_group(const struct profile *profile, const char *const *values)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < profile->group_keys->len; i++)
		g_string_append_printf(text, "%s%s=%s", i ? "  " : "",
				       (char *)profile->group_keys->pdata[i], values[i]);
	return g_string_free(text, FALSE);
}

void profile_functions(const struct profile *profile, uint32_t stack, GPtrArray *functions)
{
	g_ptr_array_set_size(functions, 0);
	for (uint32_t id = stack; id; id = profile_node_at(profile, id)->parent) {
		const struct profile_location *location =
			profile_location_at(profile, profile_node_at(profile, id)->location);
		const struct profile_line *lines = profile_line_at(profile, location->first_line);

		for (uint32_t i = 0; i < location->line_count; i++)
			g_ptr_array_add(functions, (void *)lines[i].function);
	}
}

GArray *profile_rows_by_stack(const struct profile_group *group)
{
	GArray *merged = g_array_new(FALSE, FALSE, sizeof(struct profile_row));
	g_auto(table_t) places = { 0 };

	for (size_t i = 0; i < group->rows->len; i++) {
		const struct profile_row *row = profile_row_at(group, i);
		uint32_t *place = table_id(&places, &row->stack, sizeof(row->stack));

		if (*place) {
			g_array_index(merged, struct profile_row, *place - 1).samples +=
				row->samples;
			g_array_index(merged, struct profile_row, *place - 1).weight += row->weight;
		} else {
			*place = g_array_append_vals(merged, row, 1)->len;
		}
	}
	return merged;
}

const char *profile_label(const struct profile *profile, uint32_t label_set, const char *key)
{
	const struct profile_label_set *set = profile_label_set_at(profile, label_set);

	for (uint32_t i = set->first; i < set->first + set->count; i++)
		if (profile_label_at(profile, i)->key == key)
			return profile_label_at(profile, i)->value;
	return NULL;
}
