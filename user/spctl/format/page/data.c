// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "data.h"

#include "base/text.h"
#include "profile/heap.h"
#include "profile/spans/spans.h"

static void add_section(struct page_data *data, const char *name, uint32_t count, const void *bytes,
			size_t size)
{
	const uint32_t sizes[] = { GUINT32_TO_LE(count), GUINT32_TO_LE(size) };

	buffer_put_raw(&data->sections, name, strlen(name) + 1);
	buffer_put_raw(&data->sections, sizes, sizeof(sizes));
	buffer_put_raw(&data->sections, bytes, size);
}

void page_add_column(struct page_data *data, const char *name, struct page_column *column)
{
	add_section(data, name, column->count, column->bytes.data, column->bytes.size);
	buffer_release(&column->bytes);
}

struct page_names page_names_new(struct pool *pool)
{
	return (struct page_names){ pool_list(pool, NULL),
				    pool_hash_table(pool, g_str_hash, g_str_equal, NULL, NULL) };
}

uint32_t page_name_index(struct page_names *names, const char *text)
{
	uint32_t count = g_hash_table_size(names->indexes);
	void *index;

	if (g_hash_table_lookup_extended(names->indexes, text, NULL, &index))
		return GPOINTER_TO_UINT(index);
	g_hash_table_insert(names->indexes, (void *)text, GUINT_TO_POINTER(count));
	g_ptr_array_add(names->list, (void *)text);
	return count;
}

static GArray *list_entries(struct pool *pool, const struct profile *profile)
{
	GArray *entries = pool_array(pool, struct page_entry, 0);
	g_autofree uint32_t *entry_of_wait = g_new0(uint32_t, profile->waits->len); /* from 1 */

	for (uint32_t i = 0; i < profile->timeline->len; i++) {
		uint32_t wait = profile_event_at(profile, i)->wait;

		if (profile_wait_at(profile, wait)->continues && entry_of_wait[wait - 1])
			page_entry_at(entries, entry_of_wait[wait - 1] - 1)->second = i;
		else
			entry_of_wait[wait] =
				g_array_append_vals(entries, &(struct page_entry){ i, i }, 1)->len;
	}
	return entries;
}

struct sample_columns {
	struct page_column time, parts, side; /* by entry; a sample has no parts */
	struct page_column length[2];	      /* of each wait's first part, and of its second */
	struct page_column weight_less_length;
	struct page_column
		until; /* by entry, where there is a heap: the last instant of a live block */
};

static void add_entry(struct sample_columns *columns, const struct profile *profile,
		      const struct page_entry *entry)
{
	unsigned events = entry->second == entry->first ? 1 : 2;
	bool is_wait = profile_event_at(profile, entry->first)->wait;

	column_add(&columns->parts, is_wait ? events : 0);
	for (unsigned i = 0; i < events; i++) {
		const struct profile_event *event =
			profile_event_at(profile, i ? entry->second : entry->first);
		uint64_t length_ns = profile_wait_at(profile, event->wait)->length_ns;

		if (is_wait)
			column_add(&columns->length[i], length_ns);
		column_add(&columns->weight_less_length, event->weight - length_ns);
	}
}

static uint64_t live_until(const struct profile *profile, const struct profile_event *event)
{
	uint64_t until_ns = profile_block_at(profile, event->block)->until_ns;

	return until_ns - MIN(until_ns, profile->start_ns);
}

static void add_samples(struct page_data *data)
{
	struct sample_columns columns = { 0 };
	bool is_diff = data->side_count > 1;

	for (size_t side = 0; side < data->side_count; side++) {
		const struct profile *profile = data->sides[side];

		for (size_t i = 0; i < data->entries[side]->len; i++) {
			const struct page_entry *entry = page_entry_at(data->entries[side], i);
			const struct profile_event *first = profile_event_at(profile, entry->first);

			column_add_step(&columns.time,
					is_diff ? 0 : profile_since_start(profile, first));
			if (is_diff)
				column_add(&columns.side, side);
			if (!is_diff && profile->heap)
				column_add(&columns.until, live_until(profile, first));
			add_entry(&columns, profile, entry);
		}
	}
	page_add_column(data, "sample.time", &columns.time);
	page_add_column(data, "sample.parts", &columns.parts);
	if (columns.until.count)
		page_add_column(data, "sample.until", &columns.until);
	page_add_column(data, "sample.side", &columns.side);
	page_add_column(data, "sample.firstLength", &columns.length[0]);
	page_add_column(data, "sample.secondLength", &columns.length[1]);
	page_add_column(data, "sample.weightLessLength", &columns.weight_less_length);
}

static void describe_samples(struct page_data *data)
{
	const struct profile *first = data->sides[0];
	uint64_t end_ns = first->duration_ns, usual = first->sample_ns ?: first->period;

	for (size_t side = 0; side < data->side_count; side++) {
		const struct profile *profile = data->sides[side];

		for (size_t i = 0; i < profile->timeline->len; i++) {
			const struct profile_event *event = profile_event_at(profile, i);

			end_ns = MAX(end_ns, profile_since_start(profile, event) + 1);
			usual = event->kind != EVENT_CPU || event->weight == usual ? usual : 0;
		}
	}
	json_number(data->header, "from", 0);
	json_number(data->header, "to", end_ns);
	json_number(data->header, "sampleWeight", usual);
}

/* Two periods of one recording have the same name. */
static void describe_side(struct json *header, const struct profile *profile, const char *name)
{
	g_autofree char *start = text_of_time(profile->start_epoch_ns);
	g_autofree char *period =
		g_strdup_printf("%s, %.2f s from %s", name, profile->duration_ns / 1e9, start);

	json_text(header, NULL, profile->windowed ? period : name);
}

static void add_caveats(struct json *header, const char *prefix, const GPtrArray *caveats)
{
	for (size_t i = 0; i < caveats->len; i++) {
		g_autofree char *text = g_strconcat(prefix, caveats->pdata[i], NULL);

		json_text(header, NULL, text);
	}
}

static void describe_sides(struct page_data *data, const struct comparison *comparison)
{
	bool is_diff = comparison;

	json_begin_array(data->header, "sides");
	for (size_t i = 0; is_diff && i < data->side_count; i++)
		describe_side(data->header, data->sides[i], comparison->names[i]);
	json_end_array(data->header);
	json_begin_array(data->header, "caveats");
	for (size_t i = 0; i < data->side_count; i++)
		add_caveats(data->header,
			    !is_diff ? ""
			    : i	     ? "in B, "
				     : "in A, ",
			    data->sides[i]->caveats);
	if (!is_diff && data->sides[0]->spans)
		add_caveats(data->header, "of the spans, ", data->sides[0]->spans->caveats);
	json_end_array(data->header);
}

static void describe_metric(const struct page_data *data, const struct metric *metric)
{
	const struct profile *first = data->sides[0];
	const struct profile *last = data->sides[data->side_count - 1];
	const struct unit *unit = profile_unit(first, metric);
	g_autofree char *events = g_strconcat(first->event, " events", NULL);
	struct json *header = data->header;

	if (!profile_has_metric(first, metric) && !profile_has_metric(last, metric))
		return;
	json_begin_object(header, NULL);
	json_text(header, "name", metric->name);
	json_text(header, "title", unit == &unit_events ? unit->title : metric->title);
	json_text(header, "noun", unit == &unit_events ? events : metric->noun);
	json_text(header, "unit", unit->name);
	json_bool(header, "countsSamples", metric->counts_samples);
	json_bool(header, "isLevel", metric_is_level(metric));
	if (metric->kinds & HEAP_KINDS) {
		json_begin_array(header, "coarsest");
		for (size_t side = 0; side < data->side_count; side++)
			json_real(
				header, NULL,
				data->sides[side]->by_kind[__builtin_ctz(metric->kinds)].coarsest);
		json_end_array(header);
	}
	json_bool(header, "estimated",
		  profile_estimates(first, metric->kinds) ||
			  profile_estimates(last, metric->kinds));
	json_text(header, "lackedBy",
		  !profile_has_metric(first, metric)  ? "A"
		  : !profile_has_metric(last, metric) ? "B"
						      : "");
	json_begin_array(header, "states");
	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
		if (metric_counts(metric, kind))
			json_text(header, NULL, event_kind_names[kind]);
	json_end_array(header);
	json_end_object(header);
}

static void describe_heap(struct json *header, const struct profile *profile)
{
	struct profile of_level = *profile;
	g_autoptr(GPtrArray) notes = NULL;

	of_level.metric = heap_level_metric(profile);
	of_level.weight = profile->by_kind[__builtin_ctz(of_level.metric->kinds)].weight;
	notes = heap_describe(&of_level);
	json_begin_object(header, "heap");
	json_number(header, "instant", profile->heap->instant_ns - profile->start_ns);
	json_texts(header, "notes", notes);
	json_end_object(header);
}

static void describe(struct page_data *data, const struct comparison *comparison)
{
	const struct profile *profile = data->sides[0];

	json_text(data->header, "command", profile->command);
	json_text(data->header, "event", profile->event);
	json_text(data->header, "filter", data->side_count == 1 ? profile->filter : "");
	json_text(data->header, "metric", profile->metric->name);
	json_number(data->header, "startEpochMs", profile->start_epoch_ns / 1000000);
	json_number(data->header, "startRestNs", profile->start_epoch_ns % 1000000);
	json_bool(data->header, "byClock",
		  profile->start_epoch_ns && (profile->spool_count > 1 || !profile->coverage.runs));
	json_bool(data->header, "inverted", profile->view.inverted);
	json_texts(data->header, "groupBy", profile->group_keys);
	json_begin_array(data->header, "metrics");
	for (const struct metric *metric = metrics; metric->name; metric++)
		describe_metric(data, metric);
	json_end_array(data->header);
	if (!comparison && profile->heap)
		describe_heap(data->header, profile);
	describe_sides(data, comparison);
	describe_samples(data);
}

/* The page can switch between shares and time, so it gets the basis of time in any case. */
static void describe_comparison(struct json *header, const struct comparison *comparison)
{
	const struct profile *const *sides = comparison->sides;
	bool by_share = comparison->basis == BASIS_SHARE;
	enum basis basis = by_share ? basis_of_time(sides[0], sides[1]) : comparison->basis;

	json_bool(header, "shares", by_share);
	if (comparison->mismatch)
		json_text(header, "mismatch", comparison->mismatch);
	json_text(header, "basis", basis_names[basis]);
	json_begin_array(header, "divisors");
	for (int side = 0; side < SIDES; side++)
		json_real(header, NULL, basis_divisor(basis, sides[side]));
	json_end_array(header);
	json_begin_array(header, "missing");
	for (int side = 0; side < SIDES; side++)
		json_real(header, NULL, sides[side]->missing);
	json_end_array(header);
}

struct buffer page_encode(const struct profile *profile, const struct comparison *comparison)
{
	g_autoptr(pool_t) pool = pool_new();
	struct json header = { 0 };
	struct page_data data = { pool, comparison ? comparison->sides : &profile,
				  comparison ? SIDES : 1, .header = &header };

	for (size_t side = 0; side < data.side_count; side++)
		data.entries[side] = list_entries(pool, data.sides[side]);
	json_begin_object(&header, NULL);
	describe(&data, comparison);
	if (comparison)
		describe_comparison(&header, comparison);
	else
		json_literal(&header, NULL, "\"shares\":false,\"divisors\":[],\"missing\":[]");
	add_samples(&data);
	page_add_stacks(&data);
	page_add_keys(&data);
	page_add_spans(&data);
	json_end_object(&header);
	add_section(&data, "header", 0, header.text.data, header.text.size);
	buffer_release(&header.text);
	return data.sections;
}
