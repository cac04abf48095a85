// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "series.h"

#include <string.h>

#include "base/table.h"
#include "base/text.h"

#define STATE_KEY "thread_state"
/* Servers take 1,024 bytes, and a clash adds a few. */
#define MAX_NAME_SIZE 1000
/* Rows that begin with the same bytes are merged. */
#define ROW_KEY_SIZE offsetof(struct series_row, samples)

static const char *const service_keys[] = { "service.name", SERIES_SERVICE_KEY, NULL };

void series_prepare_query(struct query *query)
{
	query->needs |= NEEDS_LABELS | NEEDS_ALL_METRICS;
	query_add_group_keys(query, "@host,@unit,@exe", NULL);
}

const char *series_plain_name(const struct profile *profile, const char *text)
{
	return profile_take_text(profile, g_strcanon(g_strndup(text, MAX_NAME_SIZE),
						     G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'));
}

/* A name cannot start with a digit, and those with two underscores in front are the servers'. */
static const char *valid_name(const struct profile *profile, const char *key)
{
	const char *name = series_plain_name(profile, key + (*key == '@'));

	if (*name && !g_ascii_isdigit(*name) && !g_str_has_prefix(name, "__"))
		return name;
	return profile_take_text(profile, g_strconcat("key_", name, NULL));
}

static void choose_name(struct series_table *table, const char *key)
{
	const struct profile *profile = table->profile;
	const char *stem = valid_name(profile, key), *name = stem;
	g_autofree char *undotted = g_strdelimit(g_strdup(key), ".", '_');

	if (g_hash_table_contains(table->names, key) || g_strv_contains(service_keys, key))
		return;
	for (unsigned i = 2; g_hash_table_contains(table->taken, name); i++)
		name = profile_take_text(profile, g_strdup_printf("%s_%u", stem, i));
	g_hash_table_add(table->taken, (void *)name);
	if ((table->naming & SERIES_WITH_DOTS) && !strcmp(name, undotted))
		name = key;
	g_hash_table_insert(table->names, (void *)key, (void *)name);
}

static bool is_origin(const char *key)
{
	return !strcmp(key, built_in_keys[KEY_HOST]) || !strcmp(key, built_in_keys[KEY_UNIT]);
}

/* Keys that are valid as they are choose first. */
static void choose_names(struct series_table *table)
{
	static const char *const ours[] = { SERIES_SERVICE_KEY, SERIES_HOST_KEY, SERIES_UNREAD_KEY,
					    STATE_KEY };
	const struct profile *profile = table->profile;
	const GPtrArray *keys = profile->label_keys;

	for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
		g_hash_table_add(table->taken, (void *)profile_text(profile, ours[i]));
	if (table->naming & SERIES_FOR_PYROSCOPE)
		g_hash_table_add(table->taken, (void *)profile_text(profile, "profile_id"));
	for (size_t i = 0; i < keys->len; i++)
		if (valid_name(profile, keys->pdata[i]) == keys->pdata[i])
			choose_name(table, keys->pdata[i]);
	for (size_t i = 0; i < keys->len; i++)
		choose_name(table, keys->pdata[i]);
	keys = profile->group_keys;
	for (size_t i = 0; i < keys->len; i++)
		if (*(char *)keys->pdata[i] == '@' && !is_origin(keys->pdata[i]))
			choose_name(table, keys->pdata[i]);
}

static const char *group_value(const struct profile *profile, const struct profile_group *group,
			       enum key_kind kind)
{
	for (size_t i = 0; i < profile->group_keys->len; i++)
		if (!strcmp(profile->group_keys->pdata[i], built_in_keys[kind]))
			return group->values[i];
	return profile->unknown;
}

static const char *service_of(const struct profile *profile, const struct profile_group *group,
			      uint32_t label_set)
{
	const char *unit = group_value(profile, group, KEY_UNIT);
	const char *exe = group_value(profile, group, KEY_EXE);

	for (const char *const *key = service_keys; *key; key++) {
		const char *name = profile_label(profile, label_set, profile_text(profile, *key));

		if (name && *name)
			return name;
	}
	if (g_str_has_suffix(unit, ".service") && *unit != '.')
		return profile_take_text(profile, g_strndup(unit, strrchr(unit, '.') - unit));
	if (exe == profile->unknown)
		return profile_text(profile, "unknown_service");
	return profile_take_text(profile, g_path_get_basename(exe));
}

/* Servers drop a label whose value is the empty string. */
static void add_label(const struct profile *profile, GArray *labels, const char *name,
		      const char *value)
{
	struct profile_label label;

	if (!name)
		return;
	label.key = profile_text(profile, name);
	label.value = profile_text(profile, *value ? value : TEXT_EMPTY);
	g_array_append_val(labels, label);
}

static GBytes *labels_of(struct series_table *table, const struct profile_group *group,
			 const struct profile_row *row)
{
	const struct profile *profile = table->profile;
	const struct profile_label_set *set = profile_label_set_at(profile, row->label_set);
	g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct profile_label));

	add_label(profile, labels, SERIES_SERVICE_KEY, service_of(profile, group, row->label_set));
	add_label(profile, labels, SERIES_HOST_KEY, group_value(profile, group, KEY_HOST));
	if (set->unread)
		add_label(profile, labels, SERIES_UNREAD_KEY, set->unread);
	if (profile_has_states(profile) && KIND(row->kind) & TIME_KINDS)
		add_label(profile, labels, STATE_KEY, event_kind_names[row->kind]);
	for (size_t i = 0; i < profile->group_keys->len; i++)
		if (*(char *)profile->group_keys->pdata[i] == '@')
			add_label(profile, labels,
				  g_hash_table_lookup(table->names, profile->group_keys->pdata[i]),
				  group->values[i]);
	for (uint32_t i = set->first; i < set->first + set->count; i++)
		add_label(profile, labels,
			  g_hash_table_lookup(table->names, profile_label_at(profile, i)->key),
			  profile_label_at(profile, i)->value);
	return series_intern(table, labels);
}

static void add_group(struct series_table *table, const struct profile_group *group)
{
	g_autoptr(GHashTable) sets = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < group->rows->len; i++) {
		const struct profile_row *source = profile_row_at(group, i);
		void *id = GSIZE_TO_POINTER((size_t)source->label_set * EVENT_KIND_COUNT +
					    source->kind);
		struct series_row row = { g_hash_table_lookup(sets, id), source->stack,
					  source->kind, source->samples, source->weight };

		if (!row.labels) {
			row.labels = labels_of(table, group, source);
			g_hash_table_insert(sets, id, row.labels);
		}
		g_array_append_val(table->rows, row);
	}
}

struct series_table *series_table_new(struct pool *pool, const struct profile *profile,
				      unsigned naming)
{
	struct series_table *table = pool_new0(pool, struct series_table, 1);

	*table = (struct series_table){
		.profile = profile,
		.rows = pool_array(pool, struct series_row, 0),
		.names = pool_map(pool),
		.taken = pool_map(pool),
		.sets = pool_hash_table(pool, g_bytes_hash, g_bytes_equal,
					(GDestroyNotify)g_bytes_unref, NULL),
		.naming = naming,
	};
	choose_names(table);
	for (size_t i = 0; i < profile->groups->len; i++)
		add_group(table, profile_group_at(profile, i));
	return table;
}

GBytes *series_intern(struct series_table *table, const GArray *labels)
{
	g_autoptr(GBytes) set =
		g_bytes_new(labels->data, labels->len * sizeof(struct profile_label));

	if (!g_hash_table_contains(table->sets, set))
		g_hash_table_add(table->sets, g_bytes_ref(set));
	return g_hash_table_lookup(table->sets, set);
}

const struct profile_label *series_labels(GBytes *set, size_t *count)
{
	*count = g_bytes_get_size(set) / sizeof(struct profile_label);
	return g_bytes_get_data(set, NULL);
}

static struct series *add_series(struct pool *pool, GArray *list, GBytes *set, bool by_labels)
{
	const struct profile_label *labels = g_bytes_get_data(set, NULL);
	struct series fresh = { labels[SERIES_SERVICE].value, labels[SERIES_HOST].value,
				by_labels ? set : NULL, NULL };

	for (size_t i = list->len; !by_labels && i--;)
		if (series_at(list, i)->service == fresh.service &&
		    series_at(list, i)->host == fresh.host)
			return series_at(list, i);
	fresh.rows = pool_array(pool, struct series_row, 0);
	g_array_append_val(list, fresh);
	return series_at(list, list->len - 1);
}

size_t series_find_end(const struct series_table *table, size_t first, size_t end, size_t most)
{
	g_auto(table_t) seen = { 0 };

	for (size_t i = first; end - first > most && i < end; i++) {
		table_id(&seen, series_row_at(table, i), ROW_KEY_SIZE);
		if (seen.used > most)
			return i;
	}
	return end;
}

static void merge_rows(struct series *series)
{
	g_auto(table_t) places = { 0 };
	uint32_t kept = 0;

	for (uint32_t i = 0; i < series->rows->len; i++) {
		const struct series_row *row = series_row_at(series, i);
		uint32_t *place = table_id(&places, row, ROW_KEY_SIZE);

		if (*place) {
			series_row_at(series, *place - 1)->samples += row->samples;
			series_row_at(series, *place - 1)->weight += row->weight;
		} else {
			*series_row_at(series, kept) = *row;
			*place = ++kept;
		}
	}
	g_array_set_size(series->rows, kept);
}

GArray *series_gather(struct pool *pool, const struct series_table *table, size_t first, size_t end,
		      bool by_labels)
{
	GArray *list = pool_array(pool, struct series, 0);
	g_autoptr(GHashTable) rows_by_set = g_hash_table_new(NULL, NULL);

	for (size_t i = first; i < end; i++) {
		const struct series_row *row = series_row_at(table, i);
		GArray *rows = g_hash_table_lookup(rows_by_set, row->labels);

		if (!rows) {
			rows = add_series(pool, list, row->labels, by_labels)->rows;
			g_hash_table_insert(rows_by_set, row->labels, rows);
		}
		g_array_append_vals(rows, row, 1);
	}
	for (size_t i = 0; i < list->len; i++)
		merge_rows(series_at(list, i));
	return list;
}

bool series_is_id(const char *key)
{
	return !strcmp(key, SERIES_TRACE_KEY) || !strcmp(key, SERIES_SPAN_KEY);
}

static bool read_id(const struct profile_label *labels, size_t count, const char *key, uint8_t *id,
		    size_t size)
{
	const char *hex = "";

	for (size_t i = 0; i < count; i++)
		if (!strcmp(labels[i].key, key))
			hex = labels[i].value;
	if (strlen(hex) != 2 * size || hex[strspn(hex, G_CSET_DIGITS "abcdefABCDEF")])
		return false;
	for (size_t i = 0; i < size; i++)
		id[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 |
			g_ascii_xdigit_value(hex[2 * i + 1]);
	return true;
}

bool series_find_link(const struct profile_label *labels, size_t count, struct series_link *link)
{
	return read_id(labels, count, SERIES_TRACE_KEY, link->trace, sizeof(link->trace)) &&
	       read_id(labels, count, SERIES_SPAN_KEY, link->span, sizeof(link->span));
}
