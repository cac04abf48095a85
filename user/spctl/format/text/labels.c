// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each group's label keys, with their largest values. */
#include <string.h>

#include "base/sort.h"
#include "base/text.h"
#include "columns.h"
#include "format/json/tables.h"
#include "shorten.h"

#define VALUES_SHOWN 10

/* A key, or one value of a key. */
struct share {
	const char *text;
	uint64_t weight;
	uint64_t unread;   /* those of them whose labels were not all read */
	GHashTable *parts; /* the keys of the group, or the values of a key */
};

static struct share *count_part(struct pool *pool, struct share *whole, const char *text,
				uint64_t weight)
{
	struct share *part;

	if (!whole->parts)
		whole->parts = pool_hash_table(pool, NULL, NULL, NULL, g_free);
	part = g_hash_table_lookup(whole->parts, text);
	if (!part) {
		part = g_new0(struct share, 1);
		part->text = text;
		g_hash_table_insert(whole->parts, (void *)text, part);
	}
	part->weight += weight;
	return part;
}

static void count_row(struct pool *pool, const struct profile *profile,
		      const struct profile_row *row, struct share *all)
{
	const struct profile_label_set *set = profile_label_set_at(profile, row->label_set);
	uint64_t unread = set->unread ? row->weight : 0;

	all->weight += row->weight;
	all->unread += unread;
	for (uint32_t i = set->first; i < set->first + set->count; i++) {
		const struct profile_label *label = profile_label_at(profile, i);
		struct share *key = count_part(pool, all, label->key, row->weight);

		key->unread += unread;
		count_part(pool, key, label->value, row->weight);
	}
}

static struct share *count_group(struct pool *pool, const struct profile *profile,
				 const struct profile_group *group)
{
	struct share *all = pool_new0(pool, struct share, 1);

	for (size_t i = 0; i < group->rows->len; i++)
		count_row(pool, profile, profile_row_at(group, i), all);
	return all;
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: strcmp(a->text, b->text);
}

static GList *largest_first(const struct share *whole)
{
	return whole->parts ? g_list_sort(g_hash_table_get_values(whole->parts), compare_shares)
			    : NULL;
}

static void print_value(const struct profile *profile, uint64_t weight, const char *text, FILE *out)
{
	g_autofree char *cut = text_cut(*text ? text : TEXT_EMPTY);
	g_autofree char *shown =
		shorten_middle(cut, room_after(profile, AMOUNT_COLUMNS + SHARE_COLUMNS + 4));

	if (!weight)
		return;
	print_amount_and_share(profile, weight, out);
	fprintf(out, "    %s\n", shown);
}

static void print_key(const struct profile *profile, const struct share *all,
		      const struct share *key, FILE *out)
{
	g_autoptr(GList) values = largest_first(key);
	unsigned count = g_hash_table_size(key->parts), left = count;
	uint64_t rest = key->weight, unknown = all->unread - key->unread;

	print_amount_and_share(profile, key->weight, out);
	print_styled(profile, STYLE_LABEL, out, "  %s", *key->text ? key->text : TEXT_EMPTY);
	fprintf(out, "  (%u value%s)\n", count, count == 1 ? "" : "s");
	for (const GList *item = values; item; item = item->next) {
		const struct share *value = item->data;

		if (profile->view.has_min_percent ? is_under_minimum(profile, value->weight)
						  : count - left == VALUES_SHOWN)
			break;
		print_value(profile, value->weight, value->text, out);
		rest -= value->weight;
		left--;
	}
	if (left) {
		print_amount_and_share(profile, rest, out);
		fprintf(out, "    (%u more)\n", left);
	}
	print_value(profile, all->weight - key->weight - unknown, TEXT_NONE, out);
	print_value(profile, unknown, TEXT_UNKNOWN, out);
}

static void print_group(const struct profile *profile, const struct profile_group *group,
			G_GNUC_UNUSED void *context, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();
	const struct share *all = count_group(pool, profile, group);
	g_autoptr(GList) keys = largest_first(all);

	if (keys)
		print_styled(profile, STYLE_TITLE, out, "%9s%8s  Label\n", unit_of(profile)->title,
			     "Share");
	else
		fputs(all->unread ? "No labels were read; see `spctl info`\n"
				  : "No labels were set\n",
		      out);
	for (const GList *key = keys; key; key = key->next)
		print_key(profile, all, key->data, out);
}

static void write_labels(const struct profile *profile, FILE *out)
{
	print_groups(profile, print_group, NULL, out);
}

static void add_key(struct json *json, const struct profile *profile, const struct share *all,
		    const struct share *key)
{
	g_autoptr(GList) values = largest_first(key);
	uint64_t unknown = all->unread - key->unread;

	json_begin_object(json, NULL);
	json_text(json, "key", key->text);
	json_number(json, "total", key->weight);
	json_number(json, "none", all->weight - key->weight - unknown);
	json_number(json, "unknown", unknown);
	json_begin_array(json, "values");
	for (const GList *item = values; item; item = item->next) {
		const struct share *value = item->data;

		if (is_under_minimum(profile, value->weight))
			break;
		json_begin_object(json, NULL);
		json_text(json, "value", value->text);
		json_number(json, "total", value->weight);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void add_keys(struct json *json, const struct profile *profile,
		     const struct profile_group *group, G_GNUC_UNUSED void *context)
{
	g_autoptr(pool_t) pool = pool_new();
	const struct share *all = count_group(pool, profile, group);
	g_autoptr(GList) keys = largest_first(all);

	json_begin_array(json, "labels");
	for (const GList *key = keys; key; key = key->next)
		add_key(json, profile, all, key->data);
	json_end_array(json);
}

static void write_labels_json(const struct profile *profile, FILE *out)
{
	json_write_groups(profile, add_keys, NULL, out);
}

const struct format format_labels = {
	.name = "labels",
	.summary = "label keys, with their largest values",
	.shows_caveats = true,
	.needs = NEEDS_LABELS | NEEDS_NO_STACKS,
	.views = VIEW_TERMINAL | VIEW_MIN_PERCENT,
	.write = write_labels,
	.write_json = write_labels_json,
};
