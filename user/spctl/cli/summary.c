// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/summary.h"

#include <inttypes.h>
#include <string.h>

#include "cli/cli.h"
#include "common/probes.h"
#include "profile/cpu_time.h"
#include "profile/metric.h"
#include "record/heap/preload.h"

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/"

static bool is_plain(const char *word)
{
	return *word && *word != '-' && !word[strspn(word, PLAIN_CHARACTERS)];
}

static char *path_argument(const char *path)
{
	g_autofree char *unambiguous = g_strconcat(*path == '-' ? "./" : "", path, NULL);

	return is_plain(unambiguous) ? g_strdup(unambiguous) : g_shell_quote(unambiguous);
}

static char *describe_amount(const struct stackpulse_settings *settings, uint64_t samples)
{
	if (!settings->sample_ns)
		return g_strdup_printf("%" PRIu64 " %s", samples * settings->period,
				       settings->event);
	return g_strdup_printf("%s%.2f s of CPU", settings->time_estimated ? "about " : "",
			       (double)samples * settings->sample_ns / 1e9);
}

static char *describe_quality(const struct session *session)
{
	const struct recorder_totals *totals = recorder_totals(session->recorder);

	return g_strdup_printf(
		"lost %" PRIu64 ", whole stacks %.1f%%, labelled %.1f%%",
		session->counters.lost_ring_full + session->counters.lost_nested,
		cli_percent(totals->stacks->complete, totals->stacks->with_user_stack),
		cli_percent(totals->labels->labelled, totals->samples));
}

char *describe_status(const struct session *session)
{
	uint64_t samples = recorder_totals(session->recorder)->samples;
	unsigned int seconds = (session->flushed_ns - session->start_ns) / 1000000000;
	g_autofree char *quality =
		samples ? describe_quality(session)
			: g_strdup(session->counters.untracked_processes ? "targets left out"
									 : "targets idle");

	return g_strdup_printf("Recording %u:%02u  %" PRIu64 " sample%s, %s", seconds / 60,
			       seconds % 60, samples, samples == 1 ? "" : "s", quality);
}

/* Returns whether any is missing. */
static bool tell_unsampled(const struct session *session)
{
	const struct stackpulse_settings *settings = stackpulse_get_settings(session->capture);
	const struct spool_info info = { .event = settings->event,
					 .sample_ns = settings->sample_ns,
					 .time_estimated = settings->time_estimated };
	struct cpu_time time = cpu_time_check(&info, &session->counters,
					      recorder_totals(session->recorder)->samples);

	if (time.unsampled_ns)
		msg_warn("the kernel counted %.2f s of CPU, so %.2f s (%.0f%%) is missing: %s",
			 time.counted_ns / 1e9, time.unsampled_ns / 1e9,
			 cli_percent(time.unsampled_ns, time.counted_ns), time.advice);
	return time.unsampled_ns;
}

static void suggest_report(const struct label_totals *labels, const char *path)
{
	const char *key = key_census_suggest(labels->keys, labels->labelled);

	if (key && is_plain(key))
		msg_say("Next: spctl report %s --group-by %s", path, key);
	else
		msg_say("Next: spctl report %s%s", path,
			labels->labelled ? " --format labels" : "");
}

static void tell_of_heap(const struct session *session, const char *path)
{
	const struct heap_totals *heap = heap_totals(session->blocks);
	g_autofree char *bytes = unit_bytes.describe(heap->allocated, true);
	g_autofree char *advice = preload_advice();

	if (heap->blocks)
		msg_say("  and %" PRIu64 " allocation%s (%s): spctl report %s --metric live",
			heap->blocks, heap->blocks == 1 ? "" : "s", bytes, path);
	else if (session->heap == SPOOL_HEAP_ATTACHED)
		msg_warn(
			"no allocation was sampled; unless a target has the heap library already, %s",
			advice);
	else
		msg_warn(
			"no allocation was sampled; lower --heap-interval if the command allocates little; "
			"a static or set-user-ID program takes no library, and Go does not use malloc");
	if (heap->lost_allocations || heap->lost_frees || heap->untracked)
		msg_say("  %" PRIu64 " allocations and %" PRIu64
			" frees are missing; `spctl info` says why",
			heap->lost_allocations + heap->untracked, heap->lost_frees);
}

void print_summary(const struct session *session, const char *spool_path, const char *export_path)
{
	const struct stackpulse_source_info *source =
		stackpulse_describe_source(session->options->source);
	const struct stackpulse_settings *settings = stackpulse_get_settings(session->capture);
	const struct recorder_totals *totals = recorder_totals(session->recorder);
	const struct spool_counters *counters = &session->counters;
	uint64_t lost = counters->lost_ring_full + counters->lost_nested;
	g_autofree char *path = path_argument(spool_path);
	g_autofree char *amount = describe_amount(settings, totals->samples);
	g_autofree char *quality = describe_quality(session);
	bool unsampled;

	msg_say("Recorded %" PRIu64 " samples (%s) in %s%s%s", totals->samples, amount, spool_path,
		export_path ? " and " : "", export_path ? export_path : "");
	if (totals->waits)
		msg_say("  and %" PRIu64 " waits (%.2f s): spctl report %s --metric off-cpu",
			totals->waits, totals->waited_ns / 1e9, path);
	if (counters->lost_waits || counters->untracked_waits)
		msg_say("  %" PRIu64 " waits are missing; `spctl info` says why",
			counters->lost_waits + counters->untracked_waits);
	if (session->blocks)
		tell_of_heap(session, path);
	if (spans_thread_count(session->spans))
		msg_say("  and spans: spctl report %s --format spans", path);
	unsampled = tell_unsampled(session);
	if (!totals->samples && !lost && session->blocks)
		return;
	if (!totals->samples && !lost) {
		if (sp_event_is_probe(settings->event))
			msg_say("No target reached the probe; check its name, and that they run that code.");
		else if (!totals->waits && !unsampled && !counters->untracked_processes &&
			 !session->left_daemons)
			msg_say("The targets did almost nothing; record for longer, or while they are busy.");
		return;
	}
	msg_say("  %s", quality);
	if (totals->labels->unreadable)
		msg_say("  the labels of %" PRIu64
			" sample%s were unreadable: a page was absent, a pointer wild, or their library closed",
			totals->labels->unreadable, totals->labels->unreadable == 1 ? "" : "s");
	if (!source_can(session->options->source, STACKPULSE_CAN_READ_LABELS))
		msg_say("  --source %s gives no labels, and at most %u KiB of each stack",
			source->name, (source->max_stack_size + 1023) / 1024);
	if (recorder_advice(session->recorder))
		msg_say("  %s", recorder_advice(session->recorder));
	if (lost || totals->stacks->complete < totals->stacks->with_user_stack ||
	    totals->labels->unknown || counters->throttled || counters->lost_mappings ||
	    counters->untracked_processes || counters->unsampled_cpus)
		msg_say("What is missing, and why: spctl info %s", path);
	if (session_suggested_set(session))
		msg_say("To see whose requests these were, record with --labels-from %s",
			session_suggested_set(session));
	suggest_report(totals->labels, path);
}
