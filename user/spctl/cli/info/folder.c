// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl info on a folder, for people: the sums, since it may hold thousands of spools. */
#include <inttypes.h>

#include "base/text.h"
#include "info.h"
#include "rows.h"

#define SHORTEST_GAP_NS 1000000000
#define LISTED_MAX 10

struct info_folder {
	uint64_t spools, damaged, bytes;
	uint64_t start_ns, end_ns, gap_ns; /* on the wall clock */
	GPtrArray *gaps;
	GPtrArray *hosts, *events, *label_keys, *notes; /* distinct, and in order */
	struct spool_tally samples;
	uint64_t lost, counters[INFO_COUNTERS];
	uint64_t waits, lost_waits, blocks, lost_blocks, lost_frees;
	uint64_t unsampled_ns;
	uint64_t most_missing;
	GString *worst; /* the path of the spool that has that */
	GHashTable *seen;
};

static void free_string(GString *string)
{
	g_string_free(string, TRUE);
}

struct info_folder *info_folder_new(struct pool *pool)
{
	struct info_folder *folder = pool_new0(pool, struct info_folder, 1);

	folder->gaps = pool_list(pool, g_free);
	folder->hosts = pool_list(pool, g_free);
	folder->events = pool_list(pool, g_free);
	folder->label_keys = pool_list(pool, g_free);
	folder->notes = pool_list(pool, g_free);
	folder->worst = pool_own(pool, g_string_new(NULL), free_string);
	folder->seen = pool_hash_table(pool, g_str_hash, g_str_equal, g_free, NULL);
	return folder;
}

static void add_once(struct info_folder *folder, GPtrArray *list, const char *text)
{
	if (g_hash_table_add(folder->seen, g_strdup_printf("%p %s", (void *)list, text)))
		g_ptr_array_add(list, g_strdup(text));
}

static void add_time(struct info_folder *folder, const struct spool *spool)
{
	uint64_t start_ns = spool->info.start_epoch_ns;

	if (!folder->spools)
		folder->start_ns = folder->end_ns = start_ns;
	if (start_ns >= folder->end_ns + SHORTEST_GAP_NS) {
		g_autofree char *from = text_of_time(folder->end_ns), *to = text_of_time(start_ns);

		folder->gap_ns += start_ns - folder->end_ns;
		g_ptr_array_add(folder->gaps, g_strdup_printf("from %s to %s", from, to));
	}
	folder->end_ns = MAX(folder->end_ns, start_ns + spool_duration_ns(spool));
}

static void add_samples(struct info_folder *folder, const struct info_facts *facts,
			const char *path)
{
	const struct spool_tally *tally = &facts->tallies[CODEC_SAMPLES];
	uint64_t missing = spool_lost(facts->spool);

	folder->samples.count += tally->count;
	folder->samples.labelled += tally->labelled;
	folder->lost += spool_lost(facts->spool);
	for (int i = 0; i <= SPOOL_ROOT_COUNT; i++) {
		folder->samples.by_root[i] += tally->by_root[i];
		missing += spool_root_is_incomplete(i) ? tally->by_root[i] : 0;
	}
	for (int i = 0; i <= SPOOL_LABEL_STATE_COUNT; i++)
		folder->samples.by_label_state[i] += tally->by_label_state[i];
	for (size_t i = 0; i < INFO_COUNTERS; i++)
		folder->counters[i] += info_counter_value(facts->spool, &info_counters[i]);
	if (missing > folder->most_missing)
		g_string_assign(folder->worst, path);
	folder->most_missing = MAX(folder->most_missing, missing);
}

void info_folder_add(struct info_folder *folder, const struct info_facts *facts, const char *path)
{
	const struct spool *spool = facts->spool;
	g_autofree char *event =
		g_strdup_printf("%s, source %s", spool->info.event, spool->info.source);

	add_time(folder, spool);
	add_samples(folder, facts, path);
	folder->spools++;
	folder->damaged += !!spool->damage;
	folder->bytes += spool->bytes;
	folder->unsampled_ns += facts->cpu_time.unsampled_ns;
	folder->waits += facts->tallies[CODEC_WAITS].count;
	folder->lost_waits += event_codecs[CODEC_WAITS]->counts(spool).lost;
	for (size_t i = 0; i < spool_count(spool, CODEC_BLOCKS); i++)
		folder->blocks += !spool_block_at(spool, i)->is_carried;
	folder->lost_blocks += event_codecs[CODEC_BLOCKS]->counts(spool).lost;
	folder->lost_frees += spool->counters.lost_frees;
	add_once(folder, folder->hosts, spool->info.host);
	add_once(folder, folder->events, event);
	for (size_t i = 0; i < facts->label_keys->len; i++)
		add_once(folder, folder->label_keys, facts->label_keys->pdata[i]);
	for (size_t i = 0; i < spool->notes->len; i++)
		add_once(folder, folder->notes, spool->notes->pdata[i]);
}

static void print_list(const char *title, const char *indent, const GPtrArray *list)
{
	for (size_t i = 0; i < MIN(list->len, LISTED_MAX); i++)
		print_row(i ? "" : title, "%s%s", indent, (char *)list->pdata[i]);
	if (list->len > LISTED_MAX)
		print_row("", "%sand %u more", indent, list->len - LISTED_MAX);
}

static void print_extent(const struct info_folder *folder)
{
	g_autofree char *from = text_of_time(folder->start_ns), *to = text_of_time(folder->end_ns);

	print_row("Files",
		  "%" PRIu64 " recording%s in %" PRIu64 " bytes; %" PRIu64 " damaged or cut short",
		  folder->spools, folder->spools == 1 ? "" : "s", folder->bytes, folder->damaged);
	print_list("Host", "", folder->hosts);
	print_row("Time", "%.2f s from %s to %s", (folder->end_ns - folder->start_ns) / 1e9, from,
		  to);
	if (folder->gaps->len)
		print_row("", "%.2f s of it not recorded:", folder->gap_ns / 1e9);
	print_list("", "  ", folder->gaps);
	print_list("Event", "", folder->events);
}

void info_folder_print(const struct info_folder *folder)
{
	const struct spool_tally *samples = &folder->samples;

	print_extent(folder);
	print_sample_counts(samples->count, folder->lost);
	for (size_t i = 0; i < INFO_COUNTERS; i++)
		print_reason(folder->counters[i], &info_counters[i].reason);
	if (folder->unsampled_ns)
		print_row("CPU time", "%.3f s missing, by the kernel's account",
			  folder->unsampled_ns / 1e9);
	print_whole_stacks(samples);
	for (int i = SPOOL_ROOT_COMPLETE + 1; i <= SPOOL_ROOT_COUNT; i++)
		print_reason(samples->by_root[i], &spool_roots[i]);
	print_labels(samples, folder->label_keys);
	if (folder->waits || folder->lost_waits)
		print_row("Waits", "%" PRIu64 " recorded, %" PRIu64 " lost", folder->waits,
			  folder->lost_waits);
	if (folder->blocks || folder->lost_blocks)
		print_row("Heap",
			  "%" PRIu64 " allocations recorded, %" PRIu64 " lost, and %" PRIu64
			  " frees lost",
			  folder->blocks, folder->lost_blocks, folder->lost_frees);
	print_list("Notes", "", folder->notes);
	if (folder->most_missing)
		print_row("Worst", "%s; `spctl info` on that file says more", folder->worst->str);
}
