// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/session.h"

#include <errno.h>
#include <poll.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "record/module.h"
#include "symbol/symbol.h"

#define NS_PER_MS 1000000
/* What a crash may cost. */
#define FLUSH_INTERVAL_NS (1000 * (uint64_t)NS_PER_MS)

const char *const session_unwind_names[] = {
	[STACKPULSE_UNWIND_CLIENT] = "client",
	[STACKPULSE_UNWIND_AUTO] = "auto",
	[STACKPULSE_UNWIND_FRAME_POINTERS] = "fp",
	[STACKPULSE_UNWIND_COMPARE] = "compare",
	NULL,
};

bool session_check(int result, const struct stackpulse_error *cause, GError **error)
{
	if (result < 0)
		g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(cause->code),
				    cause->message);
	return result >= 0;
}

void session_warn(void *data, const char *message)
{
	struct session *session = data;

	session->warn(message);
	if (session->writer)
		spool_add_note(session->writer, message);
}

static bool load_module(GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (!module_load(&cause))
		g_set_error(error, cause->domain, cause->code,
			    "%s; or add `--source perf`, which needs no module but gives no labels",
			    cause->message);
	return !cause;
}

bool session_open(struct session *session, struct stackpulse_options *options, GError **error)
{
	struct stackpulse_error cause;
	int result;

	options->warn = session_warn;
	options->context = session;
	session->options = options;
	result = stackpulse_open(options, &session->capture, &cause);
	if (result == -ENODEV && options->source == STACKPULSE_SOURCE_MODULE) {
		if (!load_module(error))
			return false;
		result = stackpulse_open(options, &session->capture, &cause);
	}
	return session_check(result, &cause, error);
}

void session_close(struct session *session)
{
	recorder_free(session->recorder);
	spans_free(session->spans);
	if (session->writer)
		spool_writer_free(session->writer);
	stackpulse_close(session->capture);
}

bool session_begin_spool(struct session *session, int fd, const char *name, const char *command,
			 GError **error)
{
	const struct stackpulse_settings *settings = stackpulse_get_settings(session->capture);
	g_autofree char *boot_id = NULL;
	bool without_module = session->options->source == STACKPULSE_SOURCE_PERF;
	struct utsname system;
	struct spool_info info = {
		.source = without_module ? "perf" : "module",
		.unwind = session_unwind_names[session->options->unwind],
		.event = settings->event,
		.period = settings->period,
		.sample_ns = settings->sample_ns,
		.time_estimated = settings->time_estimated,
		.stack_size = settings->stack_size,
		.host = system.nodename,
		.kernel = system.release,
		.arch = system.machine,
		.command = command,
		.tags = (const struct spool_tag *)session->tags->data,
		.tag_count = session->tags->len,
	};

	uname(&system);
	g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL);
	info.boot_id = boot_id ? g_strchomp(boot_id) : "";
	info.start_ns = stackpulse_now(session->capture);
	info.start_epoch_ns = g_get_real_time() * 1000;
	session->writer = spool_writer_new(fd, name, &info, error);
	spans_begin(session->spans, session->writer, session_warn, session);
	if (session->writer)
		session->recorder = recorder_new(
			session->writer, without_module ? NULL : session->labels, session->spans);
	return session->writer;
}

bool session_start(struct session *session, GError **error)
{
	struct stackpulse_error cause;
	int result;

	symbol_note_kernel_code(SYMBOL_MODULES);
	result = stackpulse_start(session->capture, &cause);
	session->start_ns = session->flushed_ns = stackpulse_now(session->capture);
	return session_check(result, &cause, error);
}

bool session_drain(struct session *session, GError **error)
{
	const struct stackpulse_sample *sample;
	struct stackpulse_error cause;
	int result;

	while ((result = stackpulse_next(session->capture, &sample, &cause)) > 0) {
		spans_see_sample(session->spans, sample);
		recorder_add(session->recorder, sample);
	}
	spans_drain(session->spans);
	if (session->recorder)
		recorder_end_batch(session->recorder, session->capture);
	return session_check(result, &cause, error);
}

static bool flush(struct session *session, uint64_t now, GError **error)
{
	const struct stackpulse_counters *counters;
	const struct stack_totals *stacks;
	struct stackpulse_error cause;

	if (!session->writer)
		return true;
	if (!session_check(stackpulse_read_counters(session->capture, &counters, &cause), &cause,
			   error))
		return false;
	stacks = recorder_totals(session->recorder)->stacks;
	session->counters = (struct spool_counters){
		.time_ns = now,
		.lost_ring_full = counters->lost_ring_full,
		.lost_nested = counters->lost_nested,
		.throttled = counters->throttled,
		.lost_mappings = counters->lost_mappings,
		.untracked_processes = counters->untracked,
		.unsampled_cpus = counters->unsampled_cpus,
		.unwind_compared = stacks->compared,
		.unwind_differences = stacks->differences,
		.walked_in_kernel = stacks->walked_in_kernel,
	};
	spans_flush(session->spans);
	return spool_flush(session->writer, &session->counters, error);
}

bool session_step(struct session *session, int other_fd, uint64_t deadline_ns, bool *called,
		  GError **error)
{
	struct pollfd watched[] = { { other_fd, POLLIN, 0 },
				    { stackpulse_fd(session->capture), POLLIN, 0 },
				    { spans_fd(session->spans), POLLIN, 0 } };
	uint64_t now = stackpulse_now(session->capture);
	uint64_t patience = MIN(deadline_ns - MIN(now, deadline_ns), FLUSH_INTERVAL_NS);

	poll(watched, G_N_ELEMENTS(watched), (patience + NS_PER_MS - 1) / NS_PER_MS);
	*called = watched[0].revents;
	if (*called)
		return true;
	if (!session_drain(session, error))
		return false;
	now = stackpulse_now(session->capture);
	if (now < session->flushed_ns + FLUSH_INTERVAL_NS)
		return true;
	session->flushed_ns = now;
	return flush(session, now, error);
}

bool session_stop(struct session *session, GError **error)
{
	struct stackpulse_error cause;
	int result = stackpulse_stop(session->capture, &cause);
	uint64_t end = stackpulse_now(session->capture);

	spans_finish(session->spans);
	return session_check(result, &cause, error) && session_drain(session, error) &&
	       flush(session, end, error);
}

bool session_finish(struct session *session, bool with_names, GError **error)
{
	return recorder_write_names(session->recorder, with_names, error) &&
	       spool_finish(session->writer, error);
}
