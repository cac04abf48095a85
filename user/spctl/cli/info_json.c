// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl info --json */
#include <json.h>
#include <stdio.h>

#include "cli/info.h"
#include "profile/text.h"

static json_object *json_text(const char *string)
{
	g_autofree char *safe = text_safe(string);

	return json_object_new_string(safe);
}

static void add_text(json_object *object, const char *key, const char *string)
{
	json_object_object_add(object, key, json_text(string));
}

static void add_count(json_object *object, const char *key, uint64_t count)
{
	json_object_object_add(object, key, json_object_new_uint64(count));
}

static json_object *add_member(json_object *object, const char *key, json_object *member)
{
	json_object_object_add(object, key, member);
	return member;
}

static void add_list(json_object *object, const char *key, const GPtrArray *strings)
{
	json_object *list = add_member(object, key, json_object_new_array());

	for (size_t i = 0; i < strings->len; i++)
		json_object_array_add(list, json_text(strings->pdata[i]));
}

static void add_setting(json_object *root, const struct spool *spool)
{
	const struct spool_info *info = &spool->info;
	g_autofree char *start = info_start_time(spool);

	add_text(root, "source", info->source);
	add_text(root, "event", info->event);
	add_text(root, "unit", info->sample_ns ? "nanoseconds" : "events");
	add_count(root, "period", info->period);
	add_count(root, "sample_ns", info->sample_ns);
	add_member(root, "time_estimated", json_object_new_boolean(info->time_estimated));
	add_count(root, "stack_size", info->stack_size);
	add_text(root, "unwind", info->unwind);
	add_text(root, "command", info->command);
	add_text(root, "host", info->host);
	add_text(root, "boot_id", info->boot_id);
	add_text(root, "kernel", info->kernel);
	add_text(root, "arch", info->arch);
	add_text(root, "start", start);
	add_count(root, "duration_ns", spool_duration_ns(spool));
	add_count(root, "processes", spool_process_count(spool));
}

static void add_samples(json_object *root, const struct spool *spool,
			const struct spool_tally *tally)
{
	json_object *reasons;

	add_count(root, "taken", tally->samples + spool_lost(spool));
	add_count(root, "recorded", tally->samples);
	add_count(root, "lost", spool_lost(spool));
	add_count(root, "complete", tally->by_root[SPOOL_ROOT_COMPLETE]);
	add_count(root, "no_user_stack", tally->by_root[SPOOL_ROOT_NO_USER_STACK]);
	reasons = add_member(root, "incomplete", json_object_new_object());
	for (int i = 0; i <= SPOOL_ROOT_COUNT; i++)
		if (spool_root_is_incomplete(i) && tally->by_root[i])
			add_count(reasons, spool_roots[i].name, tally->by_root[i]);
	add_count(root, "labelled", tally->labelled);
	reasons = add_member(root, "labels", json_object_new_object());
	for (int i = 0; i <= SPOOL_LABEL_STATE_COUNT; i++)
		add_count(reasons, spool_label_states[i].name, tally->by_label_state[i]);
	for (size_t i = 0; i < INFO_COUNTERS; i++)
		add_count(root, info_counters[i].key, info_counter_value(spool, &info_counters[i]));
	add_count(root, "walked_in_kernel", spool->counters.walked_in_kernel);
	add_count(root, "unwind_compared", spool->counters.unwind_compared);
	add_count(root, "unwind_differences", spool->counters.unwind_differences);
}

static void add_endings(json_object *root, const GArray *endings)
{
	json_object *list = add_member(root, "incomplete_by_file", json_object_new_array());

	for (size_t i = 0; i < endings->len; i++) {
		const struct spool_ending *ending = spool_ending_at(endings, i);
		json_object *entry = json_object_new_object();

		add_text(entry, "reason", spool_roots[ending->root].name);
		add_text(entry, "file", ending->path);
		add_count(entry, "samples", ending->samples);
		add_text(entry, "advice", ending->advice);
		json_object_array_add(list, entry);
	}
}

void info_print_json(const struct info_facts *facts)
{
	const struct spool *spool = facts->spool;
	json_object *root = json_object_new_object();

	add_setting(root, spool);
	add_samples(root, spool, &facts->tally);
	add_endings(root, facts->endings);
	add_list(root, "label_keys", facts->label_keys);
	add_list(root, "notes", spool->notes);
	add_member(root, "whole_file", json_object_new_boolean(!spool->damage));
	add_count(root, "bytes", spool->bytes);
	add_count(root, "name_bytes", spool->name_bytes);
	puts(json_object_to_json_string_ext(root, JSON_C_TO_STRING_PRETTY |
							  JSON_C_TO_STRING_SPACED |
							  JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(root);
}
