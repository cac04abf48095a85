// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of spans, and their log. A time that is not known has no member. */
#include "profile/spans/spans.h"

#include <inttypes.h>

#include "format/json/tables.h"

static void add_length(struct json *json, const char *key, uint64_t ns)
{
	if (ns != SPAN_NO_LENGTH)
		json_number(json, key, ns);
}

static void add_place(struct json *json, const struct span_location *location)
{
	json_text(json, "file", location->file);
	json_number(json, "line", location->line);
	json_text(json, "function", location->function);
}

static void add_row(struct json *json, const struct profile_spans *spans,
		    const struct span_row *row)
{
	const struct span_location *location = span_location_at(spans, row->total.location);

	json_begin_object(json, NULL);
	json_text(json, "name", location->name);
	json_text(json, "kind", span_kind_names[location->kind]);
	add_place(json, location);
	json_number(json, "count", row->total.count);
	json_number(json, "timed", row->total.timed);
	add_length(json, "total_ns", row->total.timed ? row->total.ns : SPAN_NO_LENGTH);
	add_length(json, "p50_ns", span_percentile(row, 50));
	add_length(json, "p99_ns", span_percentile(row, 99));
	add_length(json, "max_ns", span_percentile(row, 100));
	if (location->kind == SPAN_SCOPE && spans->has_samples)
		json_number(json, "cpu_ns", row->cpu_ns);
	json_end_object(json);
}

void write_spans_json(const struct profile *profile, FILE *out)
{
	struct json json = json_begin_table(profile, out);

	json_texts(&json, "warnings", profile->spans->caveats);
	json_begin_array(&json, "groups");
	for (size_t i = 0; i < profile->spans->groups->len; i++) {
		const struct span_group *group = span_group_at(profile->spans, i);

		json_begin_object(&json, NULL);
		json_group_keys(&json, profile, group->values);
		json_begin_array(&json, "spans");
		for (size_t j = 0; j < group->rows->len; j++)
			add_row(&json, profile->spans, span_row_at(group, j));
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_table(&json);
}

static const char *kind_of_record(const struct span_record *record, uint32_t kind)
{
	if (record->phase != TRACE_START)
		return record->phase == TRACE_GAP   ? "gap"
		       : record->phase == TRACE_END ? "end"
						    : "abandoned";
	return span_kind_names[kind == SPAN_SCOPE_START ? SPAN_SCOPE : kind] ?: "point";
}

static void add_record(struct json *json, const struct profile_spans *spans,
		       const struct span_record *record, const struct span_link *link)
{
	const struct span_location *location = span_location_at(spans, record->location);
	/* It is often a pointer, and too large for the numbers of most readers. */
	g_autofree char *param64 = g_strdup_printf("0x%" PRIx64, record->param64);

	json_begin_object(json, NULL);
	json_number(json, "time_ns", record->time_ns - MIN(record->time_ns, spans->start_ns));
	json_text(json, "kind", kind_of_record(record, location->kind));
	if (record->phase != TRACE_GAP) {
		json_text(json, "name",
			  link->end ? span_location_at(spans, link->end)->name : location->name);
		add_place(json, location);
		add_length(json, "length_ns", link->length_ns);
		if (link->request)
			json_number(json, "request", link->request);
		json_number(json, "param32", record->param32);
		json_text(json, "param64", param64);
	}
	json_end_object(json);
}

void write_log_json(const struct profile *profile, FILE *out)
{
	struct json json = json_begin_table(profile, out);

	json_texts(&json, "warnings", profile->spans->caveats);
	json_begin_array(&json, "threads");
	for (uint32_t id = 1; id < profile->spans->tracks->len; id++) {
		const struct profile_track *track = profile_track_at(profile->spans, id);

		if (!track->group)
			continue;
		json_begin_object(&json, NULL);
		json_number(&json, "pid", track->pid);
		json_number(&json, "tid", track->tid);
		json_text(&json, "comm", track->comm);
		json_begin_array(&json, "records");
		for (uint32_t i = 0; i < track->log->len && !ferror(out); i++)
			add_record(&json, profile->spans, span_record_at(track, i),
				   &track->links[i]);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_table(&json);
}
