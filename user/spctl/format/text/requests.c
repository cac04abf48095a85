// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The slowest requests: where their time went, what they waited for most, and who ended that. */
#include "profile/requests.h"

#include "base/text.h"
#include "columns.h"
#include "format/json/tables.h"
#include "runtime/runtime.h"

#define REQUESTS_SHOWN 30 /* without --slower-than */
#define FRAMES_SHOWN 8
#define INDENT "          "

/* The columns that a request's wall time is split into. */
static const struct {
	enum event_kind kind;
	const char *title;
} columns[] = {
	{ EVENT_CPU, "CPU" },
	{ EVENT_BLOCKED, "Blocked" },
	{ EVENT_RUNNABLE, "Runnable" },
	{ EVENT_SUSPENDED, "Suspended" },
};

static bool has_column(const struct profile *profile, enum event_kind kind)
{
	return !(KIND(kind) & RARE_KINDS) || profile->by_kind[kind].count;
}

static void print_time(uint64_t ns, bool estimated, FILE *out)
{
	g_autofree char *time = unit_time.describe(ns, estimated);

	fprintf(out, "%9s ", time);
}

static void print_value(const char *key, const char *value, FILE *out)
{
	g_autofree char *shown = text_cut(value);

	fprintf(out, " %s=%s", key, shown);
}

/* Leaves out the label @except, which may be NULL. */
static void print_labels(const struct profile *profile, uint32_t label_set, const char *except,
			 FILE *out)
{
	const struct profile_label_set *set = profile_label_set_at(profile, label_set);

	for (uint32_t i = set->first; i < set->first + set->count; i++)
		if (profile_label_at(profile, i)->key != except)
			print_value(profile_label_at(profile, i)->key,
				    profile_label_at(profile, i)->value, out);
}

/* Innermost first. Frames of the kernel or a scheduler are alike in most, so they come only alone.
 */
static void print_stack(const struct profile *profile, uint32_t stack, bool of_task, FILE *out)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	size_t first = 0, shown = 0;

	profile_functions(profile, stack, names);
	for (size_t i = 0; i + 1 < names->len; i++)
		if (g_str_has_suffix(names->pdata[i], "_[k]"))
			first = i + 1;
	/* The reason for a task's wait. */
	if (of_task && names->len > 1 && *(const char *)names->pdata[0] == '[')
		fprintf(out, "%s < ", (const char *)names->pdata[first++]);
	for (size_t i = first; of_task && i < names->len; i++) {
		if (!runtime_schedules_in(names->pdata[i])) {
			first = i;
			break;
		}
	}
	for (size_t i = first; i < names->len; i++) {
		const char *name = names->pdata[i];

		/* A root such as [incomplete: REASON] is never left out. */
		if (++shown <= FRAMES_SHOWN || (i + 1 == names->len && *name == '['))
			fprintf(out, "%s%s", i > first ? " < " : "", name);
		else if (shown == FRAMES_SHOWN + 1)
			fputs(" < ...", out);
	}
}

static void print_waker(const struct profile *profile, const char *what, uint32_t wait_id,
			FILE *out)
{
	const struct profile_wait *wait = profile_wait_at(profile, wait_id);
	const struct profile_thread *waker = profile_thread_at(profile, wait->waker);

	if (!wait->waker)
		return;
	fprintf(out, INDENT "%s by %s%s (%u)", what, wait->waker_task ? "a task on " : "",
		waker->values[KEY_COMM], waker->tid);
	print_labels(profile, wait->waker_label_set, NULL, out);
	fputc('\n', out);
	if (!wait->waker_stack)
		return;
	fputs(INDENT "  in ", out);
	print_stack(profile, wait->waker_stack, wait->waker_task, out);
	fputc('\n', out);
}

static void print_top_wait(const struct profile *profile, const struct profile_request *request,
			   FILE *out)
{
	const struct profile_event *event = &request->top_wait_event;
	g_autofree char *time =
		unit_time.describe(request->top_wait.weight, request->top_wait.estimated);

	fprintf(out, INDENT "%s %s", time, event_kind_names[event->kind]);
	if (event->kind != EVENT_SUSPENDED) {
		fputs(" in ", out);
		print_stack(profile, event->stack, profile_wait_at(profile, event->wait)->task,
			    out);
	}
	fputc('\n', out);
	if (KIND(event->kind) & WOKEN_KINDS)
		print_waker(profile,
			    request->top_wait.count > 1 ? "the longest was ended" : "woken",
			    event->wait, out);
	print_waker(profile, "which had waited too, in a chain begun", request->first_in_chain,
		    out);
}

static void print_request(const struct profile *profile, const struct profile_request *request,
			  FILE *out)
{
	const struct profile_requests *requests = profile->requests;
	bool is_scope = requests->key.kind == KEY_SPAN;

	print_time(request->wall_ns, !request_is_exact(request), out);
	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
		enum event_kind kind = columns[i].kind;
		const struct metric *metric = metric_of_kind(kind);
		const struct profile_total *total = &request->by_kind[kind];

		if (!has_column(profile, kind))
			continue;
		if (profile_has_metric(profile, metric) &&
		    profile_unit(profile, metric) == &unit_time)
			print_time(total->weight, metric->counts_samples || total->estimated, out);
		else
			fprintf(out, "%9s ", "-");
	}
	if (requests_are_explained(profile)) {
		fputs("  ", out);
		print_time(request->unexplained_ns, true, out);
	}
	print_value(requests->key.name, request->name, out);
	if (is_scope)
		fprintf(out, " at %.3f s on %s (%u)",
			(int64_t)(request->start_ns - profile->start_ns) / 1e9,
			profile_thread_at(profile, request->thread)->values[KEY_COMM],
			profile_thread_at(profile, request->thread)->tid);
	print_labels(profile, request->heaviest.label_set, requests->key.label, out);
	fputc('\n', out);
	if (request->top_wait.weight)
		print_top_wait(profile, request, out);
	if (request->is_in_blind_spot)
		fputs(INDENT "some probes were off meanwhile, so it may have waited more\n", out);
}

static void print_preface(const struct profile *profile, FILE *out)
{
	const struct profile_requests *requests = profile->requests;

	fprintf(out, "%u request%s by %s, over %.2f s\n", requests->list->len,
		requests->list->len == 1 ? "" : "s", requests->key.name,
		profile->duration_ns / 1e9);
	if (*profile->filter)
		fprintf(out, "Only %s, out of %u requests%s\n", profile->filter, requests->count,
			requests->is_count_exact ? "" : " that were seen");
	else if (!requests->is_count_exact)
		fputs("Only those that were seen are counted; more may have run\n", out);
	fputs("Times marked ~ are estimated from samples\n", out);
	if (!(profile->kinds & KIND(EVENT_BLOCKED)))
		fputs("To see what they waited for, record with --off-cpu\n", out);
	if (requests->sampled)
		fputs("Short waits were sampled, so a request may lack some\n", out);
	print_caveats(profile, "", out);
}

static void write_requests(const struct profile *profile, FILE *out)
{
	const struct profile_requests *requests = profile->requests;
	size_t count = requests->list->len;
	size_t shown = requests->limited ? count : MIN(count, REQUESTS_SHOWN);

	print_preface(profile, out);
	if (count) {
		fprintf(out, "\n%9s", "Wall");
		for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
			if (has_column(profile, columns[i].kind))
				fprintf(out, " %9s", columns[i].title);
		if (requests_are_explained(profile))
			fputs(" Unexplained", out);
		fputs("  Request\n", out);
	}
	for (size_t i = 0; i < shown; i++)
		print_request(profile, profile_request_at(requests, i), out);
	if (shown < count)
		fprintf(out, "(%zu faster; --slower-than lists all above a time)\n", count - shown);
}

const struct format format_requests = {
	.name = "requests",
	.summary = "the slowest requests of --per, and what they waited for",
	.shows_caveats = true,
	.of_requests = true,
	.needs = NEEDS_NO_ROWS | NEEDS_ALL_METRICS | NEEDS_NO_HEAP,
	.write = write_requests,
	.write_json = write_requests_json,
};
