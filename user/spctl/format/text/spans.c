// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Spans for people: a table of locations, and each thread's log. */
#include "profile/spans/spans.h"

#include <inttypes.h>

#include "base/text.h"
#include "format/format.h"
#include "spool/layout.h"
#include "format/json/tables.h"

#define MAX_INDENT (2 * TRACE_DEPTH)

static void print_heading(const struct profile *profile, FILE *out)
{
	const struct profile_spans *spans = profile->spans;

	fprintf(out, "Spans of %u thread%s, over %.2f s; times are in microseconds\n",
		spans->thread_count, spans->thread_count == 1 ? "" : "s",
		profile->duration_ns / 1e9);
	if (*profile->filter)
		fprintf(out, "Only %s\n", profile->filter);
	for (size_t i = 0; i < spans->caveats->len; i++)
		fprintf(out, "Warning: %s; see `spctl info`\n", (char *)spans->caveats->pdata[i]);
}

static void print_time(FILE *out, int width, uint64_t ns)
{
	if (ns == SPAN_NO_LENGTH)
		fprintf(out, "%*s ", width, "-");
	else
		fprintf(out, "%*" PRIu64 ".%03u ", MAX(width - 4, 0), ns / 1000,
			(unsigned int)(ns % 1000));
}

static void print_place(FILE *out, const struct span_location *location)
{
	if (*location->file)
		fprintf(out, "  %s:%u", location->file, location->line);
	if (*location->function)
		fprintf(out, "  in %s", location->function);
}

static void print_row(const struct profile *profile, const struct span_row *row, FILE *out)
{
	const struct span_total *total = &row->total;
	const struct span_location *location = span_location_at(profile->spans, total->location);
	bool is_scope = location->kind == SPAN_SCOPE;

	fprintf(out, "%10" PRIu64 " ", total->count);
	print_time(out, 14, total->timed ? total->ns : SPAN_NO_LENGTH);
	print_time(out, 12,
		   total->timed ? (total->ns + total->timed / 2) / total->timed : SPAN_NO_LENGTH);
	print_time(out, 12, span_percentile(row, 50));
	print_time(out, 12, span_percentile(row, 99));
	print_time(out, 12, span_percentile(row, 100));
	if (is_scope && profile->spans->has_samples)
		fprintf(out, "%10" PRIu64, row->cpu_ns / 1000);
	else
		fprintf(out, "%10s", "-");
	fprintf(out, "  %-7s  %s", span_kind_names[location->kind],
		*location->name ? location->name : TEXT_EMPTY);
	print_place(out, location);
	if ((is_scope || total->timed) && total->timed < total->count)
		fprintf(out, "  (%" PRIu64 " not timed)", total->count - total->timed);
	fputc('\n', out);
}

static void write_spans(const struct profile *profile, FILE *out)
{
	print_heading(profile, out);
	for (size_t i = 0; i < profile->spans->groups->len; i++) {
		const struct span_group *group = span_group_at(profile->spans, i);
		g_autofree char *values = profile_describe_group(profile, group->values);

		fprintf(out, "%s%s", *values ? "\n" : "", values);
		fprintf(out, "\n%10s %14s %12s %12s %12s %12s %10s  %-7s  %s\n", "Count", "Total",
			"Mean", "p50", "p99", "Max", profile->time_estimated ? "~CPU" : "CPU",
			"Kind", "Name");
		for (size_t j = 0; j < group->rows->len; j++)
			print_row(profile, span_row_at(group, j), out);
	}
}

static void print_request(const struct span_record *record, uint32_t kind,
			  const struct span_link *link, FILE *out)
{
	if (link->request)
		fprintf(out, "  %s #%u", span_kind_names[kind], link->request);
	else
		fprintf(out, "  %s #?", span_kind_names[kind]);
	fprintf(out, " key 0x%" PRIx64, record->param64);
	if (kind != SPAN_REQUEST_NEW && link->request)
		fprintf(out, " after %.3f", link->length_ns / 1e3);
	if (record->param32)
		fprintf(out, "  [%u]", record->param32);
}

static void print_start(const struct profile_spans *spans, const struct span_record *record,
			const struct span_link *link, FILE *out)
{
	const struct span_location *location = span_location_at(spans, record->location);
	uint32_t kind = location->kind;
	bool is_scope = kind == SPAN_SCOPE || kind == SPAN_SCOPE_START;

	fputs(link->end ? span_location_at(spans, link->end)->name : location->name, out);
	if (is_scope)
		fputs(link->end ? " {" : " (unfinished) {", out);
	if (kind >= SPAN_REQUEST_NEW && kind <= SPAN_REQUEST_FREE)
		print_request(record, kind, link, out);
	else if (kind != SPAN_FRAME && (record->param32 || record->param64))
		fprintf(out, "  [%u, %" PRIu64 "]", record->param32, record->param64);
	print_place(out, location);
}

static void print_log(const struct profile_spans *spans, const struct profile_track *track,
		      FILE *out)
{
	uint32_t depth = 0;

	fprintf(out, "\nThread %u (%s) of process %u\n%14s %12s  Record\n", track->tid, track->comm,
		track->pid, "Time", "Length");
	for (uint32_t i = 0; i < track->log->len && !ferror(out); i++) {
		const struct span_record *record = span_record_at(track, i);
		const struct span_location *location = span_location_at(spans, record->location);
		bool is_end = record->phase == TRACE_END || record->phase == TRACE_ABANDONED;
		bool is_later =
			location->kind == SPAN_REQUEST_EVENT || location->kind == SPAN_REQUEST_FREE;

		depth -= is_end && depth;
		print_time(out, 14, record->time_ns - MIN(record->time_ns, spans->start_ns));
		print_time(out, 12, is_later ? SPAN_NO_LENGTH : track->links[i].length_ns);
		fprintf(out, " %*s", 2 * (int)MIN(depth, MAX_INDENT), "");
		if (record->phase == TRACE_GAP)
			fputs("(records are missing here)", out);
		else if (is_end)
			fprintf(out, "} %s%s", location->name,
				record->phase == TRACE_END ? "" : " (never ended)");
		else
			print_start(spans, record, &track->links[i], out);
		fputc('\n', out);
		depth += record->phase == TRACE_START &&
			 (location->kind == SPAN_SCOPE || location->kind == SPAN_SCOPE_START);
	}
}

static bool check_log(const struct profile *profile, GError **error)
{
	if (!profile->spans->thread_count || profile->spans->modes & SPAN_LOG)
		return true;
	return spool_error(
		error,
		"the recording has only totals; use --format spans, or record with --spans log");
}

static void write_log(const struct profile *profile, FILE *out)
{
	print_heading(profile, out);
	for (uint32_t id = 1; id < profile->spans->tracks->len; id++)
		if (profile_track_at(profile->spans, id)->group)
			print_log(profile->spans, profile_track_at(profile->spans, id), out);
}

const struct format format_spans = {
	.name = "spans",
	.summary = "the count and the times of each span",
	.shows_caveats = true,
	.of_spans = true,
	.write = write_spans,
	.write_json = write_spans_json,
};

const struct format format_log = {
	.name = "log",
	.summary = "each thread's spans, in order",
	.shows_caveats = true,
	.of_spans = true,
	.check = check_log,
	.write = write_log,
	.write_json = write_log_json,
};
