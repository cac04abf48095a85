// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tells which event a record is of, and which events are imported. */
#include <inttypes.h>

#include "perf.h"

#define MAX_LISTED 20
/* The fields that lie before a sample's id, and after that of another record. */
#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
/* Likewise for the time. */
#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define AFTER_TIME (PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER)

/* A sample's fields count from its start, and those of another record from its end. */
static uint64_t field_of(const struct perf_record *record, uint64_t before, uint64_t after)
{
	struct bytes body = record->body;

	if (record->type == PERF_RECORD_SAMPLE)
		bytes_take(&body, __builtin_popcountll(before), sizeof(uint64_t));
	else
		bytes_take(&body, body.left - (__builtin_popcountll(after) + 1) * sizeof(uint64_t),
			   1);
	return bytes_u64(&body);
}

/* Perf sees to it that all events have the id in the same place. */
struct perf_event *perf_event_of(const struct perf_facts *facts, const struct perf_record *record)
{
	struct perf_event *first = facts->events->pdata[0];
	uint64_t type = first->attr.sample_type, id;

	if (facts->events->len == 1 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return first;
	id = type & PERF_SAMPLE_IDENTIFIER ? field_of(record, 0, 0)
					   : field_of(record, type & BEFORE_ID, type & AFTER_ID);
	return g_hash_table_lookup(facts->events_by_id, GSIZE_TO_POINTER(id)) ?: first;
}

uint64_t perf_time_of(const struct perf_facts *facts, const struct perf_record *record)
{
	const struct perf_event_attr *attr = &perf_event_of(facts, record)->attr;

	if (!(attr->sample_type & PERF_SAMPLE_TIME) ||
	    (record->type != PERF_RECORD_SAMPLE && !attr->sample_id_all))
		return 0;
	return field_of(record, attr->sample_type & BEFORE_TIME, attr->sample_type & AFTER_TIME);
}

/* Without its modifiers, or the kind of core that counts it. */
static char *plain_name(const struct perf_event *event)
{
	g_autoptr(GRegex) trimmings = g_regex_new(
		"^cpu(?:_\\w+)?/(?=[\\w-]+/)|[:/][ukhpPGHSDIWe]*$", G_REGEX_RAW, 0, NULL);

	if (!event->name || !*event->name)
		return g_strdup_printf("event-%u-%" PRIx64, event->attr.type,
				       (uint64_t)event->attr.config);
	return g_regex_replace_literal(trimmings, event->name, -1, 0, "", 0, NULL)
		       ?: g_strdup(event->name);
}

char *perf_event_name(const struct perf_event *event)
{
	g_autofree char *name = plain_name(event);

	return g_strconcat(name,
			   event->attr.exclude_kernel ? ":u"
			   : event->attr.exclude_user ? ":k"
						      : "",
			   NULL);
}

static bool is_dummy(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static bool answers_to(const struct perf_event *event, const char *asked)
{
	g_autofree char *plain = plain_name(event), *name = perf_event_name(event);

	return !g_ascii_strcasecmp(asked, plain) || !g_ascii_strcasecmp(asked, name) ||
	       !g_strcmp0(asked, event->name);
}

/* A machine with two kinds of cores has an event for each, which differ in the upper half. */
static bool is_twin(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->type == b->type &&
	       (a->type == PERF_TYPE_HARDWARE || a->type == PERF_TYPE_HW_CACHE) &&
	       a->config != b->config && (uint32_t)a->config == (uint32_t)b->config &&
	       a->exclude_kernel == b->exclude_kernel && a->exclude_user == b->exclude_user;
}

static void refuse_event(struct perf_reader *reader)
{
	const GPtrArray *events = reader->facts.events;
	g_autoptr(GString) names = g_string_new(NULL);

	for (size_t i = 0; i < MIN(events->len, MAX_LISTED); i++) {
		g_autofree char *name = perf_event_name(events->pdata[i]);

		if (!is_dummy(events->pdata[i]))
			g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
	}
	if (names->len && reader->job->request->event)
		import_complain(reader->job, "it has no event '%s'; choose among %s",
				reader->job->request->event, names->str);
	else
		import_complain(reader->job,
				"it has no event that samples; make it with `perf record`");
}

const struct perf_event *perf_choose_events(struct perf_reader *reader)
{
	const char *asked = reader->job->request->event;
	const GPtrArray *events = reader->facts.events;
	const struct perf_event *first = NULL;

	for (size_t i = 0; i < events->len; i++) {
		struct perf_event *event = events->pdata[i];

		if (!first && !is_dummy(event) && (!asked || answers_to(event, asked)))
			first = event;
		event->is_chosen = first && (first == event || is_twin(&first->attr, &event->attr));
	}
	if (!first)
		refuse_event(reader);
	return first;
}
