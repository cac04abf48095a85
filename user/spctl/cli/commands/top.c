// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* `spctl top`: a recording that is cut every second, into spools that stay in memory. */
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/options/record.h"
#include "cli/options/units.h"
#include "output/abandon.h"
#include "record/targets.h"
#include "spool/chunk.h"
#include "top/view.h"
#include "top/terminal.h"

#define NS_PER_SECOND 1000000000ull
#define FIRST_CUT_NS (NS_PER_SECOND / 4)
#define LONGEST_WINDOW_NS (300 * NS_PER_SECOND)
#define SPOOL_NAME "a spool in memory"
#define MAX_WARNINGS 20
#define WARNING_SHOWN_US (10 * G_USEC_PER_SEC)

struct top {
	struct record_options options;
	char **where;
	const struct metric *metric;
	uint64_t window_ns;
	char *grouping, *targets;

	struct session session;
	struct watch watch;
	int spool_fd;
	int events; /* readable on a key, a signal or a target's exit */
	uint64_t cut_due_ns;
	struct view view;
};

/* They cannot be printed over the view, so they wait for its end. */
static struct {
	GPtrArray *texts;
	int64_t latest_us;
} warnings;

static void keep_warning(const char *message)
{
	if (warnings.texts->len == MAX_WARNINGS)
		g_ptr_array_remove_index(warnings.texts, 0);
	g_ptr_array_add(warnings.texts, g_strdup(message));
	warnings.latest_us = g_get_monotonic_time();
}

static bool parse_query(struct top *top, char **group_by)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(query_t) query = query_parse(group_by, top->where, &error);
	GString *grouping;

	if (!query)
		return !msg_misuse("%s", error->message);
	/* One recorder at a time gets a process's spans, so they are not taken unasked. */
	if (query_has_kind(query, KEY_SPAN))
		top->options.spans.modes = SPAN_ACCUM;
	grouping = g_string_new(NULL);
	for (size_t i = 0; i < query->group_by->len; i++)
		g_string_append_printf(grouping, "%s%s", i ? "," : "",
				       query_term_at(query->group_by, i)->key);
	top->grouping = g_string_free(grouping, !grouping->len);
	return true;
}

static bool parse_metric(struct top *top, const char *typed)
{
	top->metric = metric_named(typed ?: top->options.heap ? "live" : "cpu");
	if (!top->metric || top->metric->kinds & WAIT_KINDS)
		return !msg_misuse(
			"top has no metric '%s'; choose cpu, allocated, allocated-objects, live or live-objects",
			typed);
	return top->options.heap || !(top->metric->kinds & HEAP_KINDS) ||
	       !msg_misuse("--metric %s needs --heap; add that", top->metric->name);
}

static bool parse(struct top *top, struct arguments *arguments)
{
	top->where = arguments->where;
	if (!parse_top_options(&top->options, arguments) || !parse_metric(top, arguments->metric))
		return false;
	if (!parse_duration(arguments->window ?: DEFAULT_WINDOW, &top->window_ns) ||
	    top->window_ns < NS_PER_SECOND || top->window_ns > LONGEST_WINDOW_NS)
		return !msg_misuse("--window cannot be '%s'; give a time from 1s to 5m",
				   arguments->window);
	return parse_query(top, arguments->group_by);
}

static char *describe_targets(const GArray *targets)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < targets->len; i++) {
		const struct target *target = &g_array_index(targets, struct target, i);

		g_string_append_printf(text, "%s%s ", i ? ", " : "",
				       target_kind_name(target->kind));
		if (target->id)
			g_string_append_printf(text, "%u", target->id);
		else
			g_string_append(text, target->name ?: "processes");
	}
	return g_string_free(text, FALSE);
}

static bool begin_spool(struct top *top, GError **error)
{
	if (top->spool_fd >= 0)
		close(top->spool_fd);
	top->spool_fd = memfd_create("spool", MFD_CLOEXEC);
	if (top->spool_fd < 0)
		spool_set_write_error(error, SPOOL_NAME, errno);
	return top->spool_fd >= 0 &&
	       session_begin_spool(&top->session, top->spool_fd, SPOOL_NAME, error);
}

static bool end_spool(struct top *top, GError **error)
{
	g_autoptr(segment_t) segment = session_end_spool(&top->session, error);

	return segment && segment_finish(segment, error) &&
	       window_add(top->view.live, g_steal_pointer(&segment), top->spool_fd, error);
}

static bool start(struct top *top, GError **error)
{
	struct record_options *options = &top->options;
	struct epoll_event readable = { .events = EPOLLIN };

	options->spans.no_children = options->no_children;
	if (options->spans.modes && !(top->session.spans = spans_new(&options->spans, error)))
		return false;
	top->session.rotates = true;
	message_divert_warnings(keep_warning);
	if (!watch_open(&top->watch, error) ||
	    !record_options_open(options, &top->session, error) ||
	    !targets_attach(options->targets, options->no_children ? 0 : STACKPULSE_ATTACH_CHILDREN,
			    &top->session, &top->watch, error) ||
	    !begin_spool(top, error) || !targets_start(options->targets, &top->session, error))
		return false;
	top->cut_due_ns = top->session.start_ns + FIRST_CUT_NS;
	epoll_ctl(top->events, EPOLL_CTL_ADD, STDIN_FILENO, &readable);
	epoll_ctl(top->events, EPOLL_CTL_ADD, top->watch.fd, &readable);
	return true;
}

/* Sets *@news if the window has changed. Once the targets are gone, it stays as it is. */
static bool advance(struct top *top, uint64_t deadline_ns, bool *news, GError **error)
{
	struct session *session = &top->session;
	uint64_t due = top->view.ended ? deadline_ns : MIN(top->cut_due_ns, deadline_ns), now;
	bool called;

	if (!session_step(session, top->events, due, &called, error))
		return false;
	if (called)
		watch_update(&top->watch, 0);
	now = stackpulse_now(session->capture);
	*news = !top->view.ended && (now >= top->cut_due_ns || !top->watch.running);
	if (!*news)
		return true;
	top->view.ended = session->targets_ended = !top->watch.running;
	top->cut_due_ns = now + NS_PER_SECOND;
	if (top->view.ended)
		return session_stop(session, error) && end_spool(top, error);
	return session_cut(session, error) && end_spool(top, error) && begin_spool(top, error);
}

static void draw(struct top *top)
{
	const GPtrArray *texts = warnings.texts;
	bool is_recent = g_get_monotonic_time() < warnings.latest_us + WARNING_SHOWN_US;

	top->view.warning = texts->len && is_recent ? texts->pdata[texts->len - 1] : NULL;
	screen_draw(&top->view);
}

static bool run(struct top *top, GError **error)
{
	struct session *session = &top->session;
	uint64_t duration_ns = top->options.duration_ns;
	uint64_t deadline = duration_ns ? session->start_ns + duration_ns : UINT64_MAX;

	draw(top);
	while (!top->watch.signal && !terminal_is_lost() &&
	       stackpulse_now(session->capture) < deadline) {
		enum screen_input input;
		bool news;

		if (!advance(top, deadline, &news, error))
			return false;
		news &= !top->view.paused || top->view.ended;
		news |= namer_work(top->session.namer,
				   top->view.ended ? NAMER_PROMPT : NAMER_THRIFTY);
		session_warn_of_servers();
		if (news)
			view_refresh(&top->view);
		input = screen_take_keys(&top->view);
		if (input == SCREEN_QUIT)
			break;
		if (news || input == SCREEN_CHANGED)
			draw(top);
	}
	return true;
}

static bool show(struct top *top, GError **error)
{
	bool shown;

	top->targets = describe_targets(top->options.targets);
	top->session.namer = namer_new();
	top->view = (struct view){
		.live = window_new(top->window_ns),
		.own_grouping = top->grouping,
		.where = top->where,
		.metric = top->metric,
		.has_heap = top->options.heap,
		.has_cgroups = source_can(top->options.capture.source, STACKPULSE_CAN_TELL_CGROUPS),
		.targets = top->targets,
	};
	view_init(&top->view);
	abandon_set_steps(terminal_close, NULL);
	shown = start(top, error) && terminal_open(error) && run(top, error);
	terminal_close();
	view_clear(&top->view);
	window_free(top->view.live);
	session_close(&top->session);
	return shown;
}

int command_top(struct arguments *arguments)
{
	struct top top = { .spool_fd = -1, .events = epoll_create1(EPOLL_CLOEXEC) };
	g_autoptr(GError) error = NULL;
	int status = EXIT_MISUSE;

	warnings.texts = g_ptr_array_new_with_free_func(g_free);
	if (parse(&top, arguments))
		status = terminal_check(&error) && show(&top, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
	message_divert_warnings(NULL);
	for (size_t i = 0; i < warnings.texts->len; i++)
		msg_warn("%s", (char *)warnings.texts->pdata[i]);
	if (error)
		msg_fail("%s", error->message);
	g_ptr_array_unref(warnings.texts);
	g_free(top.grouping);
	g_free(top.targets);
	record_options_clear(&top.options);
	return status;
}
