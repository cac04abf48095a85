// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* `spctl record` and `spctl attach`. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/progress.h"
#include "base/stall.h"
#include "cli/cli.h"
#include "cli/options/record.h"
#include "cli/summary.h"
#include "common/probes.h"
#include "launch/job.h"
#include "launch/signals.h"
#include "output/abandon.h"
#include "output/output.h"
#include "record/heap/preload.h"
#include "record/hold.h"
#include "record/targets.h"

struct recording {
	struct record_options options;
	struct session session;
	struct output *output; /* one of these two is NULL */
	struct rotation *rotation;
	struct watch watch;
	struct job job;
};

static bool attach_targets(struct recording *recording, GError **error)
{
	struct target child = { STACKPULSE_TARGET_PROCESS, recording->job.child.pid, NULL };
	uint32_t flags = recording->options.no_children ? 0 : STACKPULSE_ATTACH_CHILDREN;

	if (child.id) {
		g_autofree char *path = g_find_program_in_path(recording->options.command[0]);

		g_array_append_val(recording->options.targets, child);
		flags |= STACKPULSE_ATTACH_ON_EXEC;
		if (path)
			session_expect(&recording->session, path);
	}
	return targets_attach(recording->options.targets, flags, &recording->session,
			      &recording->watch, error);
}

/* A FIFO opens only once it has a reader. Nothing is lost if a signal ends that wait, and us. */
static void expect_wait_for(const char *path)
{
	signals_set_fatal(g_file_test(path, G_FILE_TEST_EXISTS) &&
			  !g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

static bool open_output(struct recording *recording, GError **error)
{
	expect_wait_for(recording->options.spool_path);
	if (signals_ending())
		signals_exit_as(signals_ending());
	recording->output = output_open(recording->options.spool_path, error);
	signals_set_fatal(false);
	return recording->output;
}

static bool export(const struct record_options *options, GError **error)
{
	bool exported;

	expect_wait_for(options->export_path);
	exported = report_export(options->spool_path, options->export_path, options->heap, error);
	signals_set_fatal(false);
	return exported;
}

/* An earlier recording is moved aside only when nothing more can go wrong with the start. */
static bool start(struct recording *recording, GError **error)
{
	struct record_options *options = &recording->options;
	struct session *session = &recording->session;

	return (recording->output || open_output(recording, error)) &&
	       attach_targets(recording, error) &&
	       session_begin_spool(session, output_fd(recording->output), options->spool_path,
				   error) &&
	       targets_start(options->targets, session, error) &&
	       (!recording->job.child.pid || hold_release(&recording->job.child, session, error)) &&
	       output_publish(recording->output, error);
}

static bool start_rotating(struct recording *recording, GError **error)
{
	struct record_options *options = &recording->options;

	recording->rotation =
		rotation_new(&options->rotation, &recording->session, options->spool_path, error);
	return recording->rotation && attach_targets(recording, error) &&
	       session_begin_spool(&recording->session, SPOOL_IN_MEMORY, options->spool_path,
				   error) &&
	       targets_start(options->targets, &recording->session, error) &&
	       rotation_start(recording->rotation, error);
}

/* A command writes to the same terminal. */
static void show_status(const struct recording *recording)
{
	g_autofree char *status = describe_status(&recording->session);

	(recording->job.child.pid ? progress_pin : progress_show)("%s", status);
}

static void set_job_deadline(struct recording *recording, uint64_t deadline_ns)
{
	int64_t now_us = g_get_monotonic_time();
	uint64_t now_ns = stackpulse_now(recording->session.capture);

	recording->job.deadline_us = now_us + (deadline_ns - MIN(now_ns, deadline_ns)) / 1000;
}

static bool run(struct recording *recording, GError **error)
{
	struct session *session = &recording->session;
	struct rotation *rotation = recording->rotation;
	struct watch *watch = &recording->watch;
	uint64_t duration_ns = recording->options.duration_ns;
	uint64_t deadline = duration_ns ? session->start_ns + duration_ns : UINT64_MAX;

	if (duration_ns)
		set_job_deadline(recording, deadline);
	while (watch->running && !watch->signal && stackpulse_now(session->capture) < deadline) {
		uint64_t flushed_ns = session->flushed_ns;
		uint64_t due = rotation ? MIN(rotation_due_ns(rotation), deadline) : deadline;
		bool called;

		if (!session_step(session, watch->fd, due, &called, error))
			return false;
		if (called)
			watch_update(watch, 0);
		else if (rotation && !rotation_step(rotation, error))
			return false;
		else if (!rotation && session->namer)
			namer_work(session->namer, NAMER_PROMPT);
		job_reap_orphans(&recording->job, namer_child(session->namer));
		if (session->writer && session->flushed_ns != flushed_ns)
			show_status(recording);
	}
	progress_clear();
	/* Ctrl-C may have reached the command first. */
	session->targets_ended = !watch->running || (recording->job.child.pid && watch->signal);
	session->command_ended = recording->job.child.pid && !watch->running && !watch->signal;
	return session_stop(session, error);
}

/* A reader that has stopped holds up neither a signal nor the end of the command. */
static bool keep_waiting_for_reader(void *data)
{
	struct recording *recording = data;

	job_end_if_due(&recording->job, namer_child(recording->session.namer));
	return !signals_ending();
}

static void warn_of_daemons(struct recording *recording)
{
	struct session *session = &recording->session;
	g_autofree char *warning = NULL;

	if (session->command_ended && !recording->options.no_children)
		warning = job_describe_daemons(&recording->job, namer_child(session->namer));
	session->left_daemons = warning;
	if (warning)
		session_warn(session, warning);
}

/* The caller reads the samples; we keep its targets' labels registered. */
static bool steer(struct recording *recording, GError **error)
{
	if (!attach_targets(recording, error) || !session_start(&recording->session, error))
		return false;
	puts("ready");
	fflush(stdout);
	return run(recording, error);
}

static bool record_into_folder(struct recording *recording, GError **error)
{
	if (!start_rotating(recording, error) || !run(recording, error) ||
	    !rotation_finish(recording->rotation, recording->watch.signals, error))
		return false;
	print_summary(&recording->session, recording->options.spool_path, NULL);
	return true;
}

static bool record(struct recording *recording, GError **error)
{
	struct record_options *options = &recording->options;

	stall_set_handler(keep_waiting_for_reader, recording);
	recording->session.namer = options->no_symbolize ? NULL : namer_new();
	if (!watch_open(&recording->watch, error) ||
	    !record_options_open(options, &recording->session, error))
		return false;
	if (options->rotation.interval_ns)
		return record_into_folder(recording, error);
	if (options->capture.flags & STACKPULSE_OPTION_CONTROL_ONLY)
		return steer(recording, error);
	if (!start(recording, error) || !run(recording, error))
		return false;
	job_end_if_due(&recording->job, namer_child(recording->session.namer));
	warn_of_daemons(recording);
	/* The command may still be writing its last words. */
	if (recording->job.child.pid && recording->watch.running)
		progress_hide_naming();
	if (!session_finish(&recording->session, error))
		return false;
	if (options->export_path && !export(options, error))
		return false;
	print_summary(&recording->session, options->spool_path, options->export_path);
	return true;
}

/* For when memory runs out. */
static struct job *running_job;

static void wait_for_running_job(void)
{
	job_wait_plainly(running_job);
}

static bool fork_command(struct recording *recording, GError **error)
{
	const struct record_options *options = &recording->options;

	if ((options->heap && !preload_library(options->heap_interval, error)) ||
	    !child_fork(&recording->job.child, options->command, options->user, error))
		return false;
	running_job = &recording->job;
	abandon_set_steps(NULL, wait_for_running_job);
	return true;
}

/*
 * A recording that fails leaves the command to run to its end. A shell stops its script after
 * Ctrl-C only if we die of it, so we do when the command has, or was no longer there to get it.
 */
static int exit_after_command(struct recording *recording, int own_status)
{
	bool was_over = recording->session.command_ended || recording->job.ended_us;
	int status = job_wait(&recording->job);

	if (was_over && signals_ending() == SIGINT)
		signals_exit_as(SIGINT);
	if (WIFSIGNALED(status) && (!own_status || signals_ending()))
		signals_exit_as(status);
	return own_status ?: WEXITSTATUS(status);
}

/* Before the fork, because the command inherits its invitation. */
static bool prepare_spans(struct recording *recording, GError **error)
{
	struct record_options *options = &recording->options;

	if (!options->spans.modes || options->capture.flags & STACKPULSE_OPTION_CONTROL_ONLY)
		return true;
	options->spans.launches = options->command;
	options->spans.no_children = options->no_children;
	recording->session.spans = spans_new(&options->spans, error);
	return recording->session.spans;
}

static bool claim_stream(struct recording *recording, GError **error)
{
	const struct record_options *options = &recording->options;

	return options->rotation.interval_ns ||
	       options->capture.flags & STACKPULSE_OPTION_CONTROL_ONLY ||
	       output_claim_stream(options->spool_path, &recording->output, error);
}

static int run_command(bool (*parse)(struct record_options *, const struct arguments *),
		       const struct arguments *arguments)
{
	struct recording recording = { 0 };
	g_autoptr(GError) error = NULL;
	int status = EXIT_SUCCESS;

	if (!parse(&recording.options, arguments))
		status = EXIT_MISUSE;
	else if (!claim_stream(&recording, &error) || !prepare_spans(&recording, &error) ||
		 (recording.options.command && !fork_command(&recording, &error)) ||
		 !record(&recording, &error))
		status = msg_fail("%s", error->message);

	session_close(&recording.session);
	recording.session.namer = NULL;
	rotation_free(recording.rotation);
	output_close(recording.output);
	if (recording.job.child.pid > 0)
		status = exit_after_command(&recording, status);
	stall_set_handler(NULL, NULL);
	abandon_set_steps(NULL, NULL);
	running_job = NULL;
	record_options_clear(&recording.options);
	return status;
}

int command_record(struct arguments *arguments)
{
	return run_command(parse_record_options, arguments);
}

int command_attach(struct arguments *arguments)
{
	return run_command(parse_attach_options, arguments);
}
