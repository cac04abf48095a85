// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl info */
#include <inttypes.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "profile/build.h"
#include "profile/text.h"
#include "spool/reasons.h"
#include "spool/tally.h"

#define COUNTER(field) #field, offsetof(struct spool_counters, field)

static const struct counter {
	const char *key;
	size_t offset;
	struct spool_reason reason;
} counters[] = {
	{ COUNTER(lost_ring_full),
	  { "samples lost", "a ring was full; raise --ring-size, or lower -F" } },
	{ COUNTER(lost_nested), { "samples lost", "each interrupted the writing of another" } },
	{ COUNTER(throttled), { "pauses", "the kernel throttled the counter; lower -F" } },
	{ COUNTER(lost_mappings),
	  { "mapping records lost", "short-lived processes may lack stacks and names" } },
	{ COUNTER(untracked_processes),
	  { "processes left out", "too many ran at once; attach to fewer" } },
	{ COUNTER(unsampled_cpus),
	  { "CPUs left out", "they came online and got no counter; record again" } },
};

struct facts {
	const struct spool *spool;
	const GPtrArray *label_keys;
	struct spool_tally tally;
	uint32_t *unnamed;   /* for each file, the frames that were looked up in vain */
	uint64_t unresolved; /* frames that were never looked up */
};

static uint64_t counter_value(const struct spool *spool, const struct counter *counter)
{
	return *(const uint64_t *)((const char *)&spool->counters + counter->offset);
}

static void gather(struct facts *facts)
{
	const struct spool *spool = facts->spool;

	for (size_t i = 0; i < spool->samples->len; i++)
		spool_tally_add(&facts->tally, spool, spool_sample_at(spool, i));
	for (uint32_t id = 1; id < spool->frames->len; id++) {
		const struct spool_frame *frame = spool_frame_at(spool, id);

		if (spool_frame_awaits_name(spool, id))
			facts->unresolved++;
		else if (!frame->line_count)
			facts->unnamed[frame->file]++;
	}
}

static char *start_time(const struct spool *spool)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_utc(spool->info.start_epoch_ns / 1000000000);

	return g_date_time_format_iso8601(time);
}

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
	g_autofree char *start = start_time(spool);

	add_text(root, "source", info->source);
	add_text(root, "event", info->event);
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
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		add_count(root, counters[i].key, counter_value(spool, &counters[i]));
	add_count(root, "walked_in_kernel", spool->counters.walked_in_kernel);
	add_count(root, "unwind_compared", spool->counters.unwind_compared);
	add_count(root, "unwind_differences", spool->counters.unwind_differences);
}

static void print_json(const struct facts *facts)
{
	const struct spool *spool = facts->spool;
	json_object *root = json_object_new_object();

	add_setting(root, spool);
	add_samples(root, spool, &facts->tally);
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

static void G_GNUC_PRINTF(2, 3) print_row(const char *title, const char *format, ...)
{
	g_autofree char *text = NULL, *safe = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	safe = text_safe(text);
	printf("%-9s %s\n", title, safe);
}

static void print_reason(uint64_t count, const struct spool_reason *reason)
{
	if (count)
		print_row("", "%" PRIu64 " %s: %s", count, reason->name, reason->advice);
}

static void print_setting(const struct spool *spool)
{
	const struct spool_info *info = &spool->info;
	g_autofree char *start = start_time(spool);

	print_row("Command", "%s", info->command);
	print_row("Host", "%s, Linux %s, %s", info->host, info->kernel, info->arch);
	print_row("Time", "%.2f s from %s", spool_duration_ns(spool) / 1e9, start);
	print_row("Event", "%s, source %s; a sample stands for %s%.3f ms of CPU time", info->event,
		  info->source, info->time_estimated ? "an estimated " : "", info->sample_ns / 1e6);
	print_row("File", "%" PRIu64 " bytes, %" PRIu64 " of them names; %s", spool->bytes,
		  spool->name_bytes, spool->damage ? "its end is missing" : "whole");
}

static void print_samples(const struct spool *spool, const struct spool_tally *tally)
{
	uint64_t complete = tally->by_root[SPOOL_ROOT_COMPLETE];
	uint64_t stacks = spool_tally_user_stacks(tally);

	print_row("Samples", "%" PRIu64 " taken, %" PRIu64 " recorded, %" PRIu64 " lost",
		  tally->samples + spool_lost(spool), tally->samples, spool_lost(spool));
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		print_reason(counter_value(spool, &counters[i]), &counters[i].reason);
	print_row("Stacks", "%" PRIu64 " of %" PRIu64 " user stacks are whole (%.1f%%)", complete,
		  stacks, cli_percent(complete, stacks));
	for (int i = SPOOL_ROOT_COMPLETE + 1; i <= SPOOL_ROOT_COUNT; i++)
		print_reason(tally->by_root[i], &spool_roots[i]);
}

static void print_labels(const struct spool_tally *tally, const GPtrArray *keys)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < keys->len; i++)
		g_string_append_printf(list, "%s%s", i ? ", " : ": ", (char *)keys->pdata[i]);
	print_row("Labels", "%" PRIu64 " samples have labels (%.1f%%)%s", tally->labelled,
		  cli_percent(tally->labelled, tally->samples), list->str);
	for (int i = SPOOL_LABELS_READ + 1; i <= SPOOL_LABEL_STATE_COUNT; i++)
		print_reason(tally->by_label_state[i], &spool_label_states[i]);
}

static void print_names(const struct facts *facts)
{
	static const char *const causes[] = {
		[SPOOL_FILE_ELF] = "no symbol covers them; install its debug symbols",
		[SPOOL_FILE_KERNEL] = "no symbol covers them",
		[SPOOL_FILE_ANONYMOUS] = "code that is in no file",
	};
	static const struct spool_reason unresolved = {
		"not looked up", "`spctl report` names them where it finds the same binaries"
	};
	const struct spool *spool = facts->spool;
	uint64_t named = spool->frames->len - 1 - facts->unresolved;

	for (uint32_t id = 1; id < spool->files->len; id++)
		named -= facts->unnamed[id];
	print_row("Names", "%" PRIu64 " of %u addresses have one", named, spool->frames->len - 1);
	print_reason(facts->unresolved, &unresolved);
	for (uint32_t id = 1; id < spool->files->len; id++) {
		const struct spool_file *file = &spool_file_at(spool, id)->file;

		if (facts->unnamed[id])
			print_row("", "%u in %s: %s", facts->unnamed[id], file->path,
				  causes[file->kind]);
	}
}

static void print_text(const struct facts *facts)
{
	print_setting(facts->spool);
	print_samples(facts->spool, &facts->tally);
	print_labels(&facts->tally, facts->label_keys);
	print_names(facts);
	for (size_t i = 0; i < facts->spool->notes->len; i++)
		print_row(i ? "" : "Notes", "%s", (char *)facts->spool->notes->pdata[i]);
}

static void describe(const struct spool *spool, bool json)
{
	g_autofree uint32_t *unnamed = g_new0(uint32_t, spool->files->len);
	g_autoptr(profile_t) labels = profile_new();
	struct facts facts = { spool, labels->label_keys, .unnamed = unnamed };

	profile_add_labels(labels, spool);
	gather(&facts);
	if (spool->damage)
		cli_warn("%s", spool->damage);
	(json ? print_json : print_text)(&facts);
}

int command_info(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[FILE]");
	g_autoptr(GError) error = NULL;
	g_autoptr(spool_t) spool = NULL;
	gboolean json = FALSE;
	const GOptionEntry entries[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object", NULL },
		{ 0 },
	};
	const char *path;

	g_option_context_set_summary(context, "Examples:\n"
					      "  spctl info\n"
					      "  spctl info server.spool --json | jq .lost\n\n"
					      "Says what FILE (" DEFAULT_SPOOL
					      ") holds, and what is missing and why.");
	g_option_context_add_main_entries(context, entries, NULL);
	path = cli_parse(context, &argc, &argv) ? cli_spool_argument(argc, argv) : NULL;
	if (!path)
		return EXIT_MISUSE;
	spool = spool_read(path, &error);
	if (!spool)
		return cli_fail("%s", error->message);
	describe(spool, json);
	return cli_finish_stdout();
}
