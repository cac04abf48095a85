// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl info --json */
#include <stdio.h>

#include "info.h"
#include "profile/metric.h"

static void add_count(struct field *object, const char *key, uint64_t count)
{
	field_add(object, key, FIELD_COUNT, count);
}

static void add_text(struct field *object, const char *key, const char *text)
{
	field_add_text(object, key, FIELD_TEXT, text);
}

static void add_list(struct field *object, const char *key, const GPtrArray *strings)
{
	struct field *list = field_add(object, key, FIELD_LIST, 0);

	for (size_t i = 0; i < strings->len; i++)
		add_text(list, NULL, strings->pdata[i]);
}

static void add_tags(struct field *root, const struct spool_info *info)
{
	struct field *tags = field_add(root, "tags", FIELD_OBJECT, 0);

	for (size_t i = 0; i < info->tag_count; i++)
		add_text(tags, info->tags[i].key, info->tags[i].value);
}

static void add_setting(struct field *root, const struct spool *spool)
{
	const struct spool_info *info = &spool->info;
	g_autofree char *start = info_start_time(spool);

	add_text(root, "source", info->source);
	add_text(root, "event", info->event);
	add_text(root, "unit", info->sample_ns ? "nanoseconds" : "events");
	field_add(root, "period", FIELD_NUMBER, info->period);
	field_add(root, "sample_ns", FIELD_NUMBER, info->sample_ns);
	field_add(root, "time_estimated", FIELD_FLAG, info->time_estimated);
	field_add(root, "stack_size", FIELD_NUMBER, info->stack_size);
	add_text(root, "unwind", info->unwind);
	add_text(root, "command", info->command);
	add_text(root, "host", info->host);
	add_tags(root, info);
	add_text(root, "boot_id", info->boot_id);
	add_text(root, "kernel", info->kernel);
	add_text(root, "arch", info->arch);
	field_add_text(root, "start", FIELD_EARLIEST, start);
	add_count(root, "duration_ns", spool_duration_ns(spool));
	add_count(root, "processes", spool_process_count(spool));
}

static void add_samples(struct field *root, const struct spool *spool,
			const struct spool_tally *tally)
{
	struct field *reasons;

	add_count(root, "taken", tally->count + spool_lost(spool));
	add_count(root, "recorded", tally->count);
	add_count(root, "lost", spool_lost(spool));
	add_count(root, "complete", tally->by_root[SPOOL_ROOT_COMPLETE]);
	add_count(root, "no_user_stack", tally->by_root[SPOOL_ROOT_NO_USER_STACK]);
	reasons = field_add(root, "incomplete", FIELD_OBJECT, 0);
	for (int i = 0; i <= SPOOL_ROOT_COUNT; i++)
		if (spool_root_is_incomplete(i) && tally->by_root[i])
			add_count(reasons, spool_roots[i].name, tally->by_root[i]);
	add_count(root, "labelled", tally->labelled);
	reasons = field_add(root, "labels", FIELD_OBJECT, 0);
	for (int i = 0; i <= SPOOL_LABEL_STATE_COUNT; i++)
		add_count(reasons, spool_label_states[i].name, tally->by_label_state[i]);
	for (size_t i = 0; i < INFO_COUNTERS; i++)
		add_count(root, info_counters[i].key, info_counter_value(spool, &info_counters[i]));
	add_count(root, "walked_in_kernel", spool->counters.walked_in_kernel);
	add_count(root, "unwind_compared", spool->counters.unwind_compared);
	add_count(root, "unwind_differences", spool->counters.unwind_differences);
}

static void add_endings(struct field *root, const GArray *endings)
{
	struct field *list = field_add(root, "incomplete_by_file", FIELD_LIST, 0);

	for (size_t i = 0; i < endings->len; i++) {
		const struct spool_ending *ending = spool_ending_at(endings, i);
		struct field *entry = field_add(list, NULL, FIELD_OBJECT, 0);

		add_text(entry, "reason", spool_roots[ending->root].name);
		add_text(entry, "file", ending->path);
		add_count(entry, "samples", ending->samples);
		add_text(entry, "advice", ending->advice);
	}
}

static void add_spans(struct field *root, const struct info_facts *facts)
{
	struct field *spans = field_add(root, "spans", FIELD_OBJECT, 0);

	add_count(spans, "threads", facts->spool->tracks->len - 1);
	add_count(spans, "locations", facts->spool->span_locations->len - 1);
	add_count(spans, "logged", facts->span_records);
	add_count(spans, "dropped", facts->span_losses.dropped);
	add_count(spans, "unrecorded", facts->span_losses.unrecorded);
	add_count(spans, "too_deep", facts->span_losses.too_deep);
}

/* Those of a codec other than the samples'. */
static void add_events(struct field *root, const struct spool *spool,
		       const struct event_codec *codec, const struct spool_tally *tally)
{
	struct event_counts counts = codec->counts(spool);
	struct field *events;

	if (!counts.recorded)
		return;
	events = field_add(root, codec->name, FIELD_OBJECT, 0);
	add_count(events, "recorded", tally->count);
	add_count(events, "lost", counts.lost);
	add_count(events, "untracked", counts.untracked);
	add_count(events, "sampled", tally->estimated);
	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		g_autofree char *key = g_strjoin("_", event_kind_names[kind],
						 metric_of_kind(kind)->unit->symbol, NULL);

		if (codec->kinds & KIND(kind))
			field_add(events, g_strdelimit(key, "-", '_'),
				  KIND(kind) & LIVE_KINDS ? FIELD_LAST : FIELD_COUNT,
				  tally->weights[kind]);
	}
	add_count(events, "complete", tally->by_root[SPOOL_ROOT_COMPLETE]);
	add_count(events, "labelled", tally->labelled);
	if (codec == &block_codec) {
		add_count(events, "lost_frees", spool->counters.lost_frees);
		return;
	}
	add_count(events, "with_waker", tally->with_waker);
	add_count(events, "before_attach", tally->before_attach);
	add_count(events, "unfinished", tally->unfinished);
}

void info_add_fields(struct field *list, const struct info_facts *facts, const char *path)
{
	const struct spool *spool = facts->spool;
	struct field *root = field_add(list, NULL, FIELD_OBJECT, 0);

	if (path)
		add_text(root, "file", path);
	add_setting(root, spool);
	add_samples(root, spool, &facts->tallies[CODEC_SAMPLES]);
	add_count(root, "kernel_cpu_ns", facts->cpu_time.counted_ns);
	add_count(root, "missing_cpu_ns", facts->cpu_time.unsampled_ns);
	add_endings(root, facts->endings);
	add_spans(root, facts);
	for (enum codec_id id = CODEC_SAMPLES + 1; id < CODEC_COUNT; id++)
		add_events(root, spool, event_codecs[id], &facts->tallies[id]);
	add_list(root, "label_keys", facts->label_keys);
	add_list(root, "notes", spool->notes);
	field_add(root, "whole_file", FIELD_ALL, !spool->damage);
	add_count(root, "bytes", spool->bytes);
	add_count(root, "name_bytes", spool->name_bytes);
	add_count(root, "unreadable_bytes", spool->faults.unreadable_bytes);
	add_count(root, "repaired_bytes", spool->faults.repaired_bytes);
}

void info_print_json(const struct field *list, bool of_folder)
{
	struct field *sum = field_new(list->pool, FIELD_OBJECT);
	struct json json = { stdout, .indented = true };

	for (size_t i = 0; i < list->members->len; i++)
		field_add_up(sum, list->members->pdata[i]);
	if (of_folder || list->members->len > 1)
		field_add_up(field_add(sum, "recordings", FIELD_LIST, 0), list);
	field_write(&json, sum);
	json_finish(&json);
}
