// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl info */
#include "info.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/report_input.h"
#include "import/import.h"
#include "profile/build/build.h"

#define COUNTER(field) #field, offsetof(struct spool_counters, field)

const struct info_counter info_counters[INFO_COUNTERS] = {
	{ COUNTER(lost_ring_full),
	  { "samples lost", "a ring was full; raise --ring-size, or lower -F" } },
	{ COUNTER(lost_nested), { "samples lost", "each interrupted the writing of another" } },
	{ COUNTER(lost_disk_full),
	  { "samples lost", "just before this spool, the disk was full; free some space" } },
	{ COUNTER(lost_damaged),
	  { "samples lost", "they lay in or behind a damaged part of the file; copy it again" } },
	{ COUNTER(throttled), { "pauses", "the kernel throttled the counter; lower -F" } },
	{ COUNTER(lost_mappings),
	  { "mapping records lost", "short-lived processes may lack stacks and names" } },
	{ COUNTER(untracked_processes),
	  { "processes left out",
	    "too many ran at once, or perf was refused a privileged program" } },
	{ COUNTER(unsampled_cpus),
	  { "CPUs left out", "they got no counter; record again, or use -e cpu-clock" } },
};

uint64_t info_counter_value(const struct spool *spool, const struct info_counter *counter)
{
	return *(const uint64_t *)((const char *)&spool->counters + counter->offset);
}

static void gather(struct info_facts *facts)
{
	const struct spool *spool = facts->spool;

	for (enum codec_id id = 0; id < CODEC_COUNT; id++)
		facts->tallies[id] = spool_tally(spool, id);
	facts->cpu_time =
		cpu_time_check(&spool->info, &spool->counters, spool_count(spool, CODEC_SAMPLES));
	for (uint32_t id = 1; id < spool->tracks->len; id++) {
		const struct spool_track *track = spool_track_at(spool, id);

		facts->span_records += track->log->len;
		facts->span_losses.dropped += track->state.dropped;
		facts->span_losses.unrecorded += track->state.unrecorded;
		facts->span_losses.too_deep += track->state.too_deep;
	}
	for (uint32_t id = 1; id < spool->frames->len; id++) {
		const struct spool_frame *frame = spool_frame_at(spool, id);

		if (spool_frame_awaits_name(spool, id))
			facts->unresolved++;
		else if (!frame->line_count)
			facts->unnamed[frame->file]++;
	}
}

char *info_start_time(const struct spool *spool)
{
	g_autoptr(GDateTime) time =
		g_date_time_new_from_unix_utc(spool->info.start_epoch_ns / 1000000000);

	return g_date_time_format_iso8601(time);
}

/* Where a description goes. With neither, it is printed. */
struct account {
	struct field *list;
	struct info_folder *folder;
};

static void describe(const struct spool *spool, const char *path, void *context)
{
	const struct account *account = context;
	g_autofree uint32_t *unnamed = g_new0(uint32_t, spool->files->len);
	g_autoptr(GPtrArray) label_keys = profile_label_keys(spool);
	g_autoptr(GArray) endings = spool_endings(spool, CODEC_SAMPLES);
	struct info_facts facts = { spool, label_keys, endings, .unnamed = unnamed };

	gather(&facts);
	if (spool->damage)
		msg_warn("%s", spool->damage);
	if (account->list)
		info_add_fields(account->list, &facts, path);
	else if (account->folder)
		info_folder_add(account->folder, &facts, path);
	else
		info_print_text(&facts);
}

static int describe_all(struct spool_reader *reader, bool json)
{
	g_autoptr(pool_t) pool = pool_new();
	struct field *list = json ? field_new(pool, FIELD_LIST) : NULL;
	size_t described = 0;

	while (spool_reader_has_more(reader)) {
		g_autoptr(GError) error = NULL;
		g_autoptr(spool_t) spool = spool_reader_next(reader, SPOOL_WHOLE, &error);

		if (!spool && !described && !spool_reader_has_more(reader))
			return msg_fail("%s", error->message);
		if (!spool) {
			msg_warn("left out: %s", error->message);
			continue;
		}
		if (described++ && !json)
			putchar('\n');
		describe(spool, NULL, &(struct account){ .list = list });
	}
	if (json)
		info_print_json(list, false);
	return cli_finish_stdout();
}

static int describe_folder(const char *path, bool json)
{
	g_autoptr(pool_t) pool = pool_new();
	g_autoptr(GError) error = NULL;
	struct input *input = input_open(pool, (const char *[]){ path, NULL }, false, &error);
	struct account account = { json ? field_new(pool, FIELD_LIST) : NULL,
				   info_folder_new(pool) };

	if (!input || !input_visit(input, describe, &account, &error))
		return msg_fail("%s", error->message);
	if (json)
		info_print_json(account.list, true);
	else
		info_folder_print(account.folder);
	return cli_finish_stdout();
}

int command_info(struct arguments *arguments)
{
	const char *path = arguments_path(arguments);
	g_autoptr(GError) error = NULL;
	g_autoptr(spool_reader_t) reader = NULL;

	if (!path)
		return EXIT_MISUSE;
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return describe_folder(path, arguments->json);
	reader = import_open_reader(path, NULL, &error);
	return reader ? describe_all(reader, arguments->json) : msg_fail("%s", error->message);
}
