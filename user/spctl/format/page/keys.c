// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The values that the page's events have for keys, in the dimensions that web/model/keys.js
 * describes.
 */
#include "base/table.h"
#include "base/text.h"
#include "data.h"
#include "profile/heap.h"

#define WAKER "@waker."

enum dimension_id {
	BY_LABELS,
	BY_THREAD,
	BY_MOMENT, /* the CPU, span, state and age */
	BY_BINARY,
	BY_WAKER_LABELS,
	BY_WAKER_THREAD,
	DIMENSION_COUNT,
};

struct key {
	char *name;
	enum dimension_id dimension;
	uint32_t index;
	struct page_names values;
};

struct dimension {
	struct pool *pool;
	enum dimension_id id;
	GPtrArray *key_list; /* struct key, of all dimensions */
	GHashTable *keys;    /* struct key, by name */
	struct page_column row, fallback, entry_row, entry_key, entry_value;
};

static struct key *add_key(struct dimension *dimension, const char *name)
{
	struct key *key = pool_new0(dimension->pool, struct key, 1);

	*key = (struct key){ g_strdup(name), dimension->id, dimension->key_list->len,
			     page_names_new(dimension->pool) };
	page_name_index(&key->values, TEXT_NONE);
	page_name_index(&key->values, TEXT_UNKNOWN);
	g_ptr_array_add(dimension->key_list, key);
	g_hash_table_insert(dimension->keys, key->name, key);
	return key;
}

/* To the latest row. */
static void add_entry(struct dimension *dimension, const char *name, const char *value)
{
	g_autofree char *full =
		g_strconcat(dimension->id >= BY_WAKER_LABELS ? WAKER : "", name, NULL);
	struct key *key = g_hash_table_lookup(dimension->keys, full) ?: add_key(dimension, full);

	column_add_step(&dimension->entry_row, dimension->fallback.count - 1);
	column_add(&dimension->entry_key, key->index);
	column_add(&dimension->entry_value, page_name_index(&key->values, value));
}

static void add_built_in(struct dimension *dimension, const struct profile *profile,
			 const struct profile_event *event, enum key_kind kind)
{
	struct profile_key key = { .kind = kind, .of_waker = dimension->id == BY_WAKER_THREAD };

	add_entry(dimension, built_in_keys[kind], profile_event_value(profile, &key, event));
}

static void add_labels(struct dimension *dimension, const struct profile *profile, uint32_t id)
{
	const struct profile_label_set *set = profile_label_set_at(profile, id);

	/* Backwards, because of a key that is set twice reports show the first value. */
	for (uint32_t i = set->count; i--;) {
		const struct profile_label *label = profile_label_at(profile, set->first + i);

		add_entry(dimension, label->key, label->value);
	}
}

static void add_row(struct dimension *dimension, const struct profile *profile,
		    const struct profile_event *event)
{
	const struct profile_wait *wait = profile_wait_at(profile, event->wait);
	uint32_t labels =
		dimension->id == BY_WAKER_LABELS ? wait->waker_label_set : event->label_set;
	bool unread = profile_label_set_at(profile, labels)->unread;

	switch (dimension->id) {
	case BY_LABELS:
		column_add(&dimension->fallback, unread);
		add_labels(dimension, profile, labels);
		break;
	case BY_THREAD:
		column_add(&dimension->fallback, false);
		for (enum key_kind kind = 0; kind < THREAD_KEY_COUNT; kind++)
			add_built_in(dimension, profile, event, kind);
		break;
	case BY_MOMENT:
		column_add(&dimension->fallback, false);
		for (enum key_kind kind = THREAD_KEY_COUNT; kind < KEY_AGE; kind++)
			add_built_in(dimension, profile, event, kind);
		if (KIND(event->kind) & LIVE_KINDS)
			add_built_in(dimension, profile, event, KEY_AGE);
		break;
	case BY_BINARY:
		column_add(&dimension->fallback, false);
		add_built_in(dimension, profile, event, KEY_BINARY);
		break;
	case BY_WAKER_LABELS:
		column_add(&dimension->fallback, wait->waker ? unread : wait->waker_unknown);
		if (wait->waker)
			add_labels(dimension, profile, labels);
		break;
	default:
		column_add(&dimension->fallback, wait->waker_unknown);
		if (!wait->waker)
			break;
		add_built_in(dimension, profile, event, KEY_COMM);
		add_built_in(dimension, profile, event, KEY_TID);
	}
}

/* Events with the same identity share a row. */
static uint64_t identity_of(enum dimension_id id, const struct profile *profile,
			    const struct profile_event *event)
{
	const struct profile_wait *wait = profile_wait_at(profile, event->wait);

	switch (id) {
	case BY_LABELS:
		return event->label_set;
	case BY_THREAD:
		return event->thread;
	case BY_MOMENT:
		return (uint64_t)event->span << 32 | (uint32_t)event->cpu << 8 |
		       profile_block_at(profile, event->block)->age << 4 | event->kind;
	case BY_BINARY:
		return profile_event_binary(profile, event);
	case BY_WAKER_LABELS:
		return wait->waker ? wait->waker_label_set + 2ull : wait->waker_unknown;
	default:
		return wait->waker ? wait->waker + 2ull : wait->waker_unknown;
	}
}

static void add_event(struct dimension *dimension, struct table *rows,
		      const struct profile *profile, const struct profile_event *event)
{
	uint64_t identity = identity_of(dimension->id, profile, event);
	uint32_t *row = table_id(rows, &identity, sizeof(identity));

	if (!*row) {
		add_row(dimension, profile, event);
		*row = dimension->fallback.count;
	}
	column_add(&dimension->row, *row - 1);
}

static void add_side(struct dimension *dimension, const struct profile *profile,
		     const GArray *entries)
{
	g_auto(table_t) rows = { 0 };

	for (size_t i = 0; i < entries->len; i++) {
		const struct page_entry *entry = page_entry_at(entries, i);

		add_event(dimension, &rows, profile, profile_event_at(profile, entry->first));
		/* Of all keys, only @state differs between the parts of a wait. */
		if (dimension->id == BY_MOMENT && entry->second != entry->first)
			add_event(dimension, &rows, profile,
				  profile_event_at(profile, entry->second));
	}
}

static void add_column(struct page_data *data, const struct dimension *dimension, const char *name,
		       struct page_column *column)
{
	g_autofree char *full = g_strdup_printf("%d.%s", dimension->id, name);

	page_add_column(data, full, column);
}

static void describe_keys(struct page_data *data, const GPtrArray *keys)
{
	json_number(data->header, "dimensions", DIMENSION_COUNT);
	json_begin_array(data->header, "keys");
	for (size_t i = 0; i < keys->len; i++) {
		struct key *key = keys->pdata[i];

		json_begin_object(data->header, NULL);
		json_text(data->header, "name", key->name);
		json_number(data->header, "dimension", key->dimension);
		json_texts(data->header, "values", key->values.list);
		json_end_object(data->header);
	}
	json_end_array(data->header);
}

void page_add_keys(struct page_data *data)
{
	GPtrArray *key_list = pool_list(data->pool, NULL);

	for (enum dimension_id id = 0; id < DIMENSION_COUNT; id++) {
		GHashTable *keys =
			pool_hash_table(data->pool, g_str_hash, g_str_equal, g_free, NULL);
		struct dimension dimension = { data->pool, id, key_list, .keys = keys };

		for (size_t side = 0; side < data->side_count; side++)
			add_side(&dimension, data->sides[side], data->entries[side]);
		add_column(data, &dimension, "row", &dimension.row);
		add_column(data, &dimension, "fallback", &dimension.fallback);
		add_column(data, &dimension, "entry.row", &dimension.entry_row);
		add_column(data, &dimension, "entry.key", &dimension.entry_key);
		add_column(data, &dimension, "entry.value", &dimension.entry_value);
	}
	describe_keys(data, key_list);
}
