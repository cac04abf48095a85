// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/tally.h"

struct spool_tally spool_tally(const struct spool *spool, enum codec_id codec)
{
	struct spool_tally tally = { .count = spool_count(spool, codec) };

	for (size_t i = 0; i < tally.count; i++) {
		const struct spool_sample *sample = spool_event_at(spool, codec, i);
		const struct spool_label_set *labels = spool_label_set_at(spool, sample->labels);
		struct spool_event event = spool_weigh(spool, codec, i, ALL_TIME);

		for (unsigned j = 0; j < event.part_count; j++)
			tally.weights[event.parts[j].kind] += event.parts[j].weight;
		tally.labelled += labels->count > 0;
		tally.estimated += event.estimated;
		tally.before_attach += event.before_attach;
		tally.unfinished += event.unfinished;
		tally.with_waker += event.waker_thread != 0;
		tally.by_root[spool_node_at(spool, sample->stack)->root]++;
		tally.by_label_state[labels->state]++;
	}
	return tally;
}

uint32_t spool_process_count(const struct spool *spool)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (uint32_t id = 1; id < spool->processes->len; id++) {
		const struct spool_process *process = spool_process_at(spool, id);

		g_hash_table_add(seen, g_strdup_printf("%u %s", process->pid, process->exe));
	}
	return g_hash_table_size(seen);
}

uint64_t spool_lost(const struct spool *spool)
{
	return spool_counters_lost(&spool->counters);
}

uint64_t spool_duration_ns(const struct spool *spool)
{
	return MAX(spool->counters.time_ns, spool->info.start_ns) - spool->info.start_ns;
}

uint64_t spool_last_instant(const struct spool *spool, uint64_t to_ns)
{
	uint64_t end_ns = spool->info.start_ns + spool_duration_ns(spool);

	return to_ns > end_ns ? end_ns + 1 : to_ns;
}

bool spool_is_whole_run(const struct spool *spool)
{
	if (spool->counters.run != SPOOL_RUN_NOT_STATED)
		return spool->counters.run == SPOOL_RUN_WHOLE;
	/* An older spool tells only whether --duration could have ended the command. */
	return !spool->damage && !spool->cut_short &&
	       g_regex_match_simple("^spctl record(?: (?!-d |--duration\\b|-- )\\S*)*(?: -- |$)",
				    spool->info.command, G_REGEX_RAW, 0);
}
