// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl info, for people */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/cli.h"
#include "info.h"
#include "profile/metric.h"
#include "rows.h"

#define FILES_SHOWN 10 /* for each reason */

void print_row(const char *title, const char *format, ...)
{
	g_autofree char *safe = NULL;
	va_list arguments;

	va_start(arguments, format);
	safe = text_safe_vprintf(format, arguments);
	va_end(arguments);
	printf("%-9s %s\n", title, safe);
}

void print_reason(uint64_t count, const struct spool_reason *reason)
{
	if (count)
		print_row("", "%" PRIu64 " %s: %s", count, reason->name, reason->advice);
}

static void print_event(const struct spool *spool)
{
	const struct spool_info *info = &spool->info;

	if (!strcmp(info->source, "ucx"))
		print_row("Event", "none: it holds the spans of a UCX profile");
	else if (spool->extra_weights->len)
		print_row("Event", "%s, source %s; each sample has its own weight", info->event,
			  info->source);
	else if (info->sample_ns)
		print_row("Event", "%s, source %s; a sample stands for %s%.3f ms of CPU time",
			  info->event, info->source, info->time_estimated ? "an estimated " : "",
			  info->sample_ns / 1e6);
	else
		print_row("Event", "%s, source %s; a sample stands for %" PRIu64 " event%s",
			  info->event, info->source, info->period, info->period == 1 ? "" : "s");
	if (spool_is_from_perf(spool))
		print_row("", "this source has no labels, and at most 64 KiB of stack");
}

static const char *state_of(const struct spool *spool)
{
	const struct spool_faults *faults = &spool->faults;

	if (faults->holes || faults->unreadable_bytes)
		return faults->lacks_end ? "damaged, and its end is missing" : "damaged";
	if (faults->lacks_end)
		return "its end is missing";
	return faults->repaired_bytes ? "damaged, and repaired in reading" : "whole";
}

static void print_setting(const struct spool *spool)
{
	const struct spool_info *info = &spool->info;
	g_autofree char *start = info_start_time(spool);

	/* Some imported formats tell neither. */
	if (*info->command)
		print_row("Command", "%s", info->command);
	if (*info->host)
		print_row("Host", "%s, Linux %s, %s", info->host, info->kernel, info->arch);
	for (size_t i = 0; i < info->tag_count; i++)
		print_row(i ? "" : "Tags", "%s=%s", info->tags[i].key, info->tags[i].value);
	print_row("Time", "%.2f s from %s", spool_duration_ns(spool) / 1e9, start);
	print_event(spool);
	print_row("File", "%" PRIu64 " bytes, %" PRIu64 " of them names; %s", spool->bytes,
		  spool->name_bytes, state_of(spool));
}

void print_sample_counts(uint64_t recorded, uint64_t lost)
{
	print_row("Samples", "%" PRIu64 " taken, %" PRIu64 " recorded, %" PRIu64 " lost",
		  recorded + lost, recorded, lost);
}

static void print_samples(const struct spool *spool, const struct spool_tally *tally)
{
	print_sample_counts(tally->count, spool_lost(spool));
	for (size_t i = 0; i < INFO_COUNTERS; i++)
		print_reason(info_counter_value(spool, &info_counters[i]),
			     &info_counters[i].reason);
}

static void print_cpu_time(const struct cpu_time *time)
{
	if (time->counted_ns)
		print_row("CPU time", "%.3f s by the samples taken, %.3f s by the kernel's account",
			  time->sampled_ns / 1e9, time->counted_ns / 1e9);
	if (time->unsampled_ns)
		print_row("", "%.3f s missing: %s", time->unsampled_ns / 1e9, time->advice);
}

static void print_root(const struct info_facts *facts, uint32_t root)
{
	const char *advice = spool_root_advice(facts->spool, facts->endings, root);
	size_t files = 0;
	uint64_t rest = 0;

	print_reason(facts->tallies[CODEC_SAMPLES].by_root[root],
		     &(struct spool_reason){ spool_roots[root].name, advice });
	for (size_t i = 0; i < facts->endings->len; i++) {
		const struct spool_ending *ending = spool_ending_at(facts->endings, i);
		bool special = strcmp(ending->advice, advice) != 0;

		if (ending->root != root)
			continue;
		if (++files > FILES_SHOWN)
			rest += ending->samples;
		else
			print_row("", "  %" PRIu64 " %s%s%s%s", ending->samples,
				  *ending->path ? "ending in " : "with no frame", ending->path,
				  special ? ": " : "", special ? ending->advice : "");
	}
	if (rest)
		print_row("", "  %" PRIu64 " ending elsewhere; --json lists every file", rest);
}

void print_whole_stacks(const struct spool_tally *tally)
{
	uint64_t complete = tally->by_root[SPOOL_ROOT_COMPLETE];
	uint64_t stacks = tally->count - tally->by_root[SPOOL_ROOT_NO_USER_STACK];

	print_row("Stacks", "%" PRIu64 " of %" PRIu64 " user stacks are whole (%.1f%%)", complete,
		  stacks, cli_percent(complete, stacks));
}

static void print_stacks(const struct info_facts *facts)
{
	const struct spool_counters *counters = &facts->spool->counters;

	print_whole_stacks(&facts->tallies[CODEC_SAMPLES]);
	for (int i = SPOOL_ROOT_COMPLETE + 1; i <= SPOOL_ROOT_COUNT; i++)
		print_root(facts, i);
	if (counters->unwind_compared)
		print_row("Compared",
			  "the kernel and the client differ on %" PRIu64 " of %" PRIu64 " stacks",
			  counters->unwind_differences, counters->unwind_compared);
}

void print_labels(const struct spool_tally *tally, const GPtrArray *keys)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (size_t i = 0; i < keys->len; i++)
		g_string_append_printf(list, "%s%s", i ? ", " : ": ", (char *)keys->pdata[i]);
	print_row("Labels", "%" PRIu64 " samples have labels (%.1f%%)%s", tally->labelled,
		  cli_percent(tally->labelled, tally->count), list->str);
	for (int i = SPOOL_LABELS_READ + 1; i <= SPOOL_LABEL_STATE_COUNT; i++)
		print_reason(tally->by_label_state[i], &spool_label_states[i]);
}

/* One line for each runtime, however many processes and mappings it has. */
static void print_unnamed_generated(const struct info_facts *facts)
{
	const struct spool *spool = facts->spool;
	g_autofree const struct runtime **generators = spool_generators(spool);
	g_autoptr(GPtrArray) runtimes = g_ptr_array_new();
	g_autoptr(GArray) counts = g_array_new(FALSE, TRUE, sizeof(uint32_t));

	for (uint32_t id = 1; id < spool->files->len; id++) {
		const struct runtime *runtime = generators[id] ?: &runtime_jit;
		guint index = runtimes->len;

		if (!facts->unnamed[id] ||
		    !spool_file_is_generated(&spool_file_at(spool, id)->file))
			continue;
		if (!g_ptr_array_find(runtimes, runtime, &index)) {
			g_ptr_array_add(runtimes, (void *)runtime);
			g_array_set_size(counts, runtimes->len);
		}
		g_array_index(counts, uint32_t, index) += facts->unnamed[id];
	}
	for (size_t i = 0; i < runtimes->len; i++)
		print_row("", "%u in [anon]: %s", g_array_index(counts, uint32_t, i),
			  ((const struct runtime *)runtimes->pdata[i])->if_unnamed);
}

static void print_names(const struct info_facts *facts)
{
	static const char *const causes[] = {
		[SPOOL_FILE_ELF] =
			"no symbol covers them; install its debug symbols, or use --debug-dir",
		[SPOOL_FILE_KERNEL] = "no symbol covers them",
		[SPOOL_FILE_ANONYMOUS] = "they lay in no known mapping",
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

		if (facts->unnamed[id] && !spool_file_is_generated(file))
			print_row("", "%u in %s: %s", facts->unnamed[id], file->path,
				  spool_file_is_lost(file) ? "damage took their file or address"
							   : causes[file->kind]);
	}
	print_unnamed_generated(facts);
}

static void print_spans(const struct info_facts *facts)
{
	static const struct spool_reason dropped = {
		"records not logged",
		"a log was full, or they lay too deep; raise --span-buffer, or UCX_PROFILE_LOG_SIZE"
	};
	static const struct spool_reason unrecorded = {
		"records lost",
		"each interrupted another, came from too many locations, or was overwritten"
	};
	static const struct spool_reason too_deep = { "scopes not timed",
						      "they lay inside 64 others" };

	if (facts->spool->tracks->len == 1)
		return;
	print_row("Spans", "%u locations on %u threads, with %" PRIu64 " records in the log",
		  facts->spool->span_locations->len - 1, facts->spool->tracks->len - 1,
		  facts->span_records);
	print_reason(facts->span_losses.dropped, &dropped);
	print_reason(facts->span_losses.unrecorded, &unrecorded);
	print_reason(facts->span_losses.too_deep, &too_deep);
}

static void print_weights(const struct event_codec *codec, const struct spool_tally *tally)
{
	g_autofree char *title =
		codec == &block_codec
			? g_strdup("Heap")
			: g_strdup_printf("%c%s", g_ascii_toupper(*codec->name), codec->name + 1);
	g_autoptr(GString) text = g_string_new(NULL);

	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		const struct unit *unit = metric_of_kind(kind)->unit;
		g_autofree char *amount =
			unit == &unit_time ? g_strdup_printf("%.3f s", tally->weights[kind] / 1e9)
					   : unit->describe(tally->weights[kind], false);

		if (codec->kinds & KIND(kind) & ~(tally->weights[kind] ? 0 : RARE_KINDS))
			g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", amount,
					       event_kind_names[kind]);
	}
	print_row(title, "%" PRIu64 " recorded: %s%s", tally->count,
		  tally->estimated ? "an estimated " : "", text->str);
}

/* Those of a codec other than the samples'. */
static void print_events(const struct spool *spool, enum codec_id id,
			 const struct spool_tally *tally)
{
	const struct event_codec *codec = event_codecs[id];
	struct event_counts counts = codec->counts(spool);
	const struct {
		uint64_t count;
		struct spool_reason reason;
	} remarks[] = {
		{ tally->estimated, { "sampled", codec->if_sampled } },
		{ tally->before_attach, { "began earlier", "they count from the attach" } },
		{ tally->unfinished, { "had not ended", "they count up to the end" } },
		{ id == CODEC_BLOCKS ? spool->counters.lost_frees : 0,
		  { "frees lost", codec->if_lost } },
		{ counts.lost, { "lost", codec->if_lost } },
		{ counts.untracked, { "left out", codec->if_untracked } },
	};
	g_autoptr(GArray) endings = spool_endings(spool, id);
	g_autofree char *wakers = g_strdup_printf(", and %" PRIu64 " a waker", tally->with_waker);

	if (!counts.recorded)
		return;
	print_weights(codec, tally);
	print_row("", "%" PRIu64 " have whole stacks, %" PRIu64 " labels%s",
		  tally->by_root[SPOOL_ROOT_COMPLETE], tally->labelled,
		  codec->has_wakers ? wakers : "");
	for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++)
		print_reason(remarks[i].count, &remarks[i].reason);
	for (int i = SPOOL_ROOT_COMPLETE + 1; i <= SPOOL_ROOT_COUNT; i++)
		print_reason(tally->by_root[i],
			     &(struct spool_reason){ spool_roots[i].name,
						     spool_root_advice(spool, endings, i) });
	for (int i = SPOOL_LABELS_READ + 1; i <= SPOOL_LABEL_STATE_COUNT; i++)
		print_reason(tally->by_label_state[i], &spool_label_states[i]);
}

void info_print_text(const struct info_facts *facts)
{
	print_setting(facts->spool);
	print_samples(facts->spool, &facts->tallies[CODEC_SAMPLES]);
	print_cpu_time(&facts->cpu_time);
	print_stacks(facts);
	print_labels(&facts->tallies[CODEC_SAMPLES], facts->label_keys);
	for (enum codec_id id = CODEC_SAMPLES + 1; id < CODEC_COUNT; id++)
		print_events(facts->spool, id, &facts->tallies[id]);
	print_spans(facts);
	print_names(facts);
	for (size_t i = 0; i < facts->spool->notes->len; i++)
		print_row(i ? "" : "Notes", "%s", (char *)facts->spool->notes->pdata[i]);
}
