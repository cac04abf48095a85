// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/message.h"
#include "base/progress.h"
#include "common/clock.h"
#include "common/private_api.h"
#include "launch/signals.h"
#include "module/kernel.h"
#include "module/module.h"
#include "record/heap/preload.h"
#include "symbol/symbol.h"

/* What a crash may cost. */
#define FLUSH_INTERVAL_NS (1000 * NS_PER_MS)
#define RELEASE_INTERVAL_NS (80 * NS_PER_MS)
#define FIRST_WAIT_NS (10 * NS_PER_MS)
#define HURRIED_WAIT_NS (4 * NS_PER_MS)
#define IMPATIENT_WAIT_NS (100 * NS_PER_MS)
#define VARIABLES_PATIENCE_US (30LL * G_USEC_PER_SEC)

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

	msg_warn("%s", message);
	if (session->writer)
		spool_add_note(session->writer, message);
	else if (session->early_notes)
		g_ptr_array_add(session->early_notes, g_strdup(message));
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

static void prepare_process(void)
{
	struct rlimit files;

	/* A file is held open while a target maps it. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

static int open_capture(struct session *session, struct stackpulse_options *options,
			struct stackpulse_error *cause)
{
	const struct sp_probe_options *probes = &session->probes;
	int result;

	if (options->frequency || options->period || !session->default_frequency)
		return sp_capture_open(options, probes, &session->capture, cause);
	options->frequency = session->default_frequency;
	result = sp_capture_open(options, probes, &session->capture, cause);
	options->frequency = 0;
	/* An event that is not time takes no frequency. */
	return result == -EINVAL ? sp_capture_open(options, probes, &session->capture, cause)
				 : result;
}

/* A kernel without uprobes still has the waits of threads. */
static int open_with_probes(struct session *session, struct stackpulse_options *options,
			    struct stackpulse_error *cause)
{
	g_autofree char *absence = NULL;
	int result;

	session->probes = session->heap ? heap_probes : (struct sp_probe_options){ 0 };
	session->probes.gated = session->tasks ? tasks_client(session->tasks) : NULL;
	result = open_capture(session, options, cause);
	if (result == -EOPNOTSUPP && session->tasks) {
		absence = g_strdup(cause->message);
		session->probes.gated = NULL;
		result = open_capture(session, options, cause);
	}
	if (result >= 0 && session->tasks)
		tasks_follow(session->tasks, session->capture, absence);
	return result;
}

static void see_ending(void *data, uint32_t pid, bool by_exec, uint64_t time_ns)
{
	const struct session *session = data;

	if (session->blocks)
		heap_see_ending(session->blocks, pid, by_exec, time_ns);
	if (session->tasks)
		tasks_see_ending(session->tasks, pid, time_ns);
}

bool session_open(struct session *session, struct stackpulse_options *options, GError **error)
{
	struct stackpulse_error cause;
	int result;

	prepare_process();
	options->warn = session_warn;
	options->context = session;
	session->options = options;
	session->early_notes = g_ptr_array_new_with_free_func(g_free);
	if (options->wait_rate && !(options->flags & STACKPULSE_OPTION_CONTROL_ONLY))
		session->tasks = tasks_new(session->probe_share, session_warn, session);
	result = open_with_probes(session, options, &cause);
	if (result == -ENODEV && options->source == STACKPULSE_SOURCE_MODULE) {
		if (!load_module(error))
			return false;
		result = open_with_probes(session, options, &cause);
	}
	if (!session_check(result, &cause, error))
		return false;
	sp_capture_want_interpreters(session->capture, &runtime_interpreters);
	sp_capture_watch_endings(session->capture, see_ending, session);
	if (session->heap)
		preload_expect(session->capture);
	if (session->wanted) {
		session->finder = finder_new(session->wanted, session_warn, session);
		sp_capture_want_variables(session->capture, finder_client(session->finder));
	}
	return true;
}

void session_close(struct session *session)
{
	if (session->tasks)
		tasks_sink(session->tasks)->writer = NULL;
	recorder_free(session->recorder);
	g_clear_pointer(&session->blocks, heap_free);
	namer_free(session->namer);
	spans_free(session->spans);
	spool_writer_free(session->writer);
	stackpulse_close(session->capture);
	g_clear_pointer(&session->tasks, tasks_free);
	finder_free(session->finder);
	g_clear_pointer(&session->early_notes, g_ptr_array_unref);
}

static struct spool_writer *new_writer(const struct session *session, int fd, const char *name,
				       GError **error)
{
	const struct stackpulse_settings *settings = stackpulse_get_settings(session->capture);
	g_autofree char *boot_id = kernel_setting("/proc/sys/kernel/random/boot_id");
	struct utsname system;
	struct spool_info info = {
		.source = stackpulse_describe_source(session->options->source)->name,
		.unwind = session_unwind_names[session->options->unwind],
		.off_cpu = session->options->wait_rate,
		.heap = session->heap,
		.event = settings->event,
		.period = settings->period,
		.sample_ns = settings->sample_ns,
		.time_estimated = settings->time_estimated,
		.stack_size = settings->stack_size,
		.host = system.nodename,
		.kernel = system.release,
		.arch = system.machine,
		.boot_id = boot_id ?: "",
		.command = session->command,
		.start_ns = session->spool_start_ns,
		.start_epoch_ns = session->spool_start_epoch_ns,
		.tags = (const struct spool_tag *)session->tags->data,
		.tag_count = session->tags->len,
	};

	uname(&system);
	return spool_writer_new(fd, name, &info, error);
}

static void begin_recording(struct session *session)
{
	g_autoptr(GPtrArray) notes = g_steal_pointer(&session->early_notes);
	const struct label_choice choice = {
		source_can(session->options->source, STACKPULSE_CAN_READ_LABELS) ? session->labels
										 : NULL,
		session->wanted, session->finder ? finder_catalog(session->finder) : NULL
	};

	for (size_t i = 0; i < notes->len; i++)
		spool_add_note(session->writer, notes->pdata[i]);
	spans_begin(session->spans, session->writer, sp_capture_accounts(session->capture),
		    session_warn, session);
	session->recorder = recorder_new(session->writer, &choice, session->spans);
	if (session->heap)
		session->blocks = heap_new(session->capture, session->writer);
	recorder_follow(session->recorder, session->blocks, session->tasks, session->rotates);
}

bool session_begin_spool(struct session *session, int fd, const char *name, GError **error)
{
	uint64_t now = stackpulse_now(session->capture);

	session->spool_start_ns = session->recorder ? session->counters.time_ns : now;
	session->spool_start_epoch_ns = g_get_real_time() * 1000 - (now - session->spool_start_ns);
	session->earlier = session->counters;
	session->writer = new_writer(session, fd, name, error);
	if (!session->writer)
		return false;
	if (!session->recorder) {
		begin_recording(session);
		return true;
	}
	spans_next_spool(session->spans, session->writer, session->spool_start_ns);
	return recorder_next_spool(session->recorder, session->writer, error);
}

/* A problem is told of once the program is mapped. */
void session_expect(struct session *session, const char *path)
{
	if (session->tasks)
		tasks_expect(session->tasks, path);
	else if (sp_event_is_probe(session->options->event))
		sp_capture_probe_file(session->capture, path, NULL);
}

static void find_variables(struct session *session)
{
	/* An answer may call for another question. */
	while (session->finder && finder_work(session->finder))
		sp_capture_variables_answered(session->capture);
}

void session_await_variables(struct session *session)
{
	int64_t deadline_us = g_get_monotonic_time() + VARIABLES_PATIENCE_US;

	for (find_variables(session); finder_fd(session->finder) >= 0 && !signals_ending() &&
				      g_get_monotonic_time() < deadline_us;
	     find_variables(session))
		if (!poll(&(struct pollfd){ finder_fd(session->finder), POLLIN, 0 }, 1, 200))
			progress_show("Reading the variables of %s", finder_path(session->finder));
	progress_clear();
}

const char *session_suggested_set(const struct session *session)
{
	return session->wanted || !source_can(session->options->source, STACKPULSE_CAN_READ_LABELS)
		       ? NULL
		       : recorder_suggested_set(session->recorder);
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

/* @is_last is for the last batch of a spool. */
static bool drain(struct session *session, bool is_last, GError **error)
{
	const struct stackpulse_sample *sample;
	struct stackpulse_error cause;
	int result;

	if (session->blocks)
		heap_begin_batch(session->blocks, is_last);
	if (session->tasks)
		tasks_begin_batch(session->tasks);
	while ((result = stackpulse_next(session->capture, &sample, &cause)) > 0) {
		struct sp_work work;

		sp_sample_begin_work(&work, sample);
		recorder_add(session->recorder, sample);
		spans_see_sample(session->spans, sample);
		sp_work_end(&work);
	}
	if (session->tasks)
		tasks_end_batch(session->tasks, is_last);
	if (session->blocks)
		heap_end_batch(session->blocks);
	if (session->blocks && is_last)
		heap_end_spool(session->blocks, session->targets_ended);
	find_variables(session);
	spans_drain(session->spans);
	if (session->recorder)
		recorder_end_batch(session->recorder, session->capture);
	return session_check(result, &cause, error);
}

bool session_drain(struct session *session, GError **error)
{
	return drain(session, false, error);
}

/* Each spool counts from its own start, so that those of a folder add up. */
static bool flush_spool(struct session *session, GError **error)
{
	const struct spool_counters *earlier = &session->earlier;
	struct spool_counters own = session->counters;

	own.lost_ring_full -= earlier->lost_ring_full;
	own.lost_nested -= earlier->lost_nested;
	own.throttled -= earlier->throttled;
	own.lost_mappings -= earlier->lost_mappings;
	own.untracked_processes -= earlier->untracked_processes;
	own.unwind_compared -= earlier->unwind_compared;
	own.unwind_differences -= earlier->unwind_differences;
	own.walked_in_kernel -= earlier->walked_in_kernel;
	own.lost_waits -= earlier->lost_waits;
	own.untracked_waits -= earlier->untracked_waits;
	own.lost_allocations -= earlier->lost_allocations;
	own.lost_frees -= earlier->lost_frees;
	own.untracked_blocks -= earlier->untracked_blocks;
	own.cpu_ns -= earlier->cpu_ns;
	return spool_flush(session->writer, &own, error);
}

static bool flush(struct session *session, uint64_t now, GError **error)
{
	const struct stackpulse_counters *counters;
	const struct stack_totals *stacks;
	struct stackpulse_error cause;

	session->flushed_ns = now;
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
		.lost_waits = counters->waits_lost,
		.untracked_waits = counters->waits_untracked,
		.cpu_ns = counters->cpu_ns,
		.follows_threads = stackpulse_get_settings(session->capture)->follows_threads,
		.cpus_left_out = stackpulse_get_settings(session->capture)->cpus_left_out,
		.run = session->command_ended ? SPOOL_RUN_WHOLE : SPOOL_RUN_PART,
	};
	if (session->blocks) {
		session->counters.lost_allocations = heap_totals(session->blocks)->lost_allocations;
		session->counters.lost_frees = heap_totals(session->blocks)->lost_frees;
		session->counters.untracked_blocks = heap_totals(session->blocks)->untracked;
	}
	spans_flush(session->spans);
	return flush_spool(session, error);
}

static bool release_ended(struct session *session, uint64_t now, GError **error)
{
	if (!session->writer || now < session->released_ns + RELEASE_INTERVAL_NS)
		return true;
	session->released_ns = now;
	spans_release_ended(session->spans);
	return recorder_release_ended(session->recorder, session->namer, session->capture, error);
}

/* The first batches come early, since a runtime cannot vouch for samples from before it was seen.
 */
static uint64_t longest_wait(const struct session *session, uint64_t now)
{
	bool is_impatient = session->recorder && recorder_is_impatient(session->recorder);

	if (is_impatient && recorder_is_too_late(session->recorder))
		return HURRIED_WAIT_NS;
	return CLAMP(now - session->start_ns, FIRST_WAIT_NS,
		     is_impatient ? IMPATIENT_WAIT_NS : FLUSH_INTERVAL_NS);
}

bool session_step(struct session *session, int other_fd, uint64_t deadline_ns, bool *called,
		  GError **error)
{
	struct pollfd watched[] = { { other_fd, POLLIN, 0 },
				    { stackpulse_fd(session->capture), POLLIN, 0 },
				    { spans_fd(session->spans), POLLIN, 0 },
				    { finder_fd(session->finder), POLLIN, 0 } };
	uint64_t now = stackpulse_now(session->capture);
	uint64_t due_ns =
		session->tasks ? MIN(deadline_ns, tasks_due(session->tasks)) : deadline_ns;
	uint64_t patience = MIN(due_ns - MIN(now, due_ns), longest_wait(session, now));

	poll(watched, G_N_ELEMENTS(watched), (patience + NS_PER_MS - 1) / NS_PER_MS);
	*called = watched[0].revents;
	if (*called)
		return true;
	if (!session_drain(session, error))
		return false;
	now = stackpulse_now(session->capture);
	if (!release_ended(session, now, error))
		return false;
	return now < session->flushed_ns + FLUSH_INTERVAL_NS || flush(session, now, error);
}

/* Charges the threads that are still waiting, up to now. The next batch has the last of them. */
static bool cut_waits(struct session *session, GError **error)
{
	struct stackpulse_error cause;
	uint64_t now;
	int result;

	if (!session->options->wait_rate)
		return true;
	/* A full ring would lose the first wait. */
	if (!session_drain(session, error))
		return false;
	now = stackpulse_now(session->capture);
	while ((result = stackpulse_cut_waits(session->capture, now, &cause)) > 0)
		if (!session_drain(session, error))
			return false;
	return session_check(result, &cause, error);
}

/* No hit is missing before @probed_ns. */
static bool store_rest(struct session *session, uint64_t probed_ns, uint64_t end_ns, bool is_last,
		       GError **error)
{
	if (!drain(session, true, error))
		return false;
	if (session->tasks)
		tasks_end_spool(session->tasks, probed_ns, is_last);
	return flush(session, end_ns, error);
}

bool session_cut(struct session *session, GError **error)
{
	uint64_t end;

	if (!cut_waits(session, error))
		return false;
	/* A batch has everything that is older than its beginning. */
	end = stackpulse_now(session->capture);
	return store_rest(session, end, end, false, error);
}

struct segment *session_end_spool(struct session *session, GError **error)
{
	g_autoptr(segment_t) segment = segment_new(g_steal_pointer(&session->writer));

	segment->start_epoch_ns = session->spool_start_epoch_ns;
	segment->end_epoch_ns =
		segment->start_epoch_ns + session->counters.time_ns - session->spool_start_ns;
	if (!recorder_end_spool(session->recorder, segment, session->namer, error))
		return NULL;
	return g_steal_pointer(&segment);
}

bool session_stop(struct session *session, GError **error)
{
	struct stackpulse_error cause;
	uint64_t probed_ns, end;
	int result;

	if (!cut_waits(session, error))
		return false;
	probed_ns = stackpulse_now(session->capture);
	result = stackpulse_stop(session->capture, &cause);
	end = stackpulse_now(session->capture);
	spans_finish(session->spans);
	finder_stop(session->finder);
	return session_check(result, &cause, error) &&
	       store_rest(session, probed_ns, end, true, error);
}

void session_warn_of_servers(void)
{
	const char *problem = symbol_take_server_problem();

	if (problem)
		msg_warn("names may be missing: %s", problem);
}

bool session_finish(struct session *session, GError **error)
{
	g_autoptr(segment_t) segment = NULL;

	if (session->namer)
		namer_block(session->namer);
	segment = session_end_spool(session, error);
	session_warn_of_servers();
	return segment && segment_finish(segment, error);
}
