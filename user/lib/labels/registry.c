// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "registry.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/host/fd.h"
#include "common/host/procfs.h"
#include "lib/discover/label_search.h"
#include "lib/process/process.h"
#include "lib/process/snapshot.h"
#include "pieces.h"

/* About a quarter of a second. After that, samples prompt the reading of a process context. */
#define OTEL_ATTEMPTS 28
#define FIRST_RECHECK (4 * NS_PER_MS)
#define MAX_RECHECK_SHIFT 8

static void warn_once(void *options, struct sp_file *file, const char *problem)
{
	if (!file->warned)
		sp_warn(options, "cannot read the labels of %s: %s", file->public.path, problem);
	file->warned = true;
}

/* NULL where sources cannot be kept for the next exec, whose samples no one else could check. */
static struct sp_file *program_of(const struct sp_process *process,
				  const struct stackpulse_options *options)
{
	const struct stackpulse_mapping *mapping =
		sp_process_find_loaded(process, process->labels.program);

	if (!mapping || (options->flags & STACKPULSE_OPTION_CONTROL_ONLY))
		return NULL;
	return sp_file_of(mapping);
}

/* The module knows a program by its inode, which a copy does not have. */
static int register_program(struct sp_processes *processes, const struct sp_process *process,
			    const struct sp_label_sources *sources, uint64_t tag)
{
	const struct stackpulse_mapping *mapping =
		sp_space_find(&process->loaded, process->labels.program);
	SP_AUTO_CLOSE int fd = mapping->file->is_copy
				       ? sp_file_open_original(mapping, process->public.pid)
				       : dup(mapping->file->fd);

	if (fd < 0)
		return -ENOENT;
	return processes->source->ops->set_executable_labels(processes->source->state, fd, sources,
							     tag);
}

/* This works even if the process is gone. It must not displace sources that cover libraries too. */
static void offer_program(struct sp_processes *processes, struct sp_process *process,
			  const struct stackpulse_options *options)
{
	struct sp_file *program = program_of(process, options);
	struct sp_label_sources sources;

	process->labels.program_offered = true;
	if (!program || !program->labels.is_executable)
		return;
	if (program->labels.problem) {
		warn_once((void *)options, program, program->labels.problem);
		return;
	}
	sp_label_own_sources(program, &sources);
	if (sources.count && !program->labels.remembered)
		register_program(processes, process, &sources, sp_label_tag_own(program));
}

/* Whether the replay has reached the image, and the label files, that @snapshot shows. */
static bool is_caught_up(const struct sp_process *process, const struct sp_snapshot *snapshot)
{
	unsigned int files = 0;

	if (process->identity.cookie && !sp_same_identity(&process->identity, &snapshot->identity))
		return false;
	for (size_t i = 0; i < snapshot->loaded.count; i++) {
		const struct stackpulse_mapping *now = &snapshot->loaded.mappings[i], *replayed;
		const struct sp_file *file = sp_file_starting_at(&snapshot->loaded, i);

		if (!file || !sp_may_have_labels(file))
			continue;
		replayed = sp_process_find_loaded(process, now->start);
		if (!replayed || replayed->file != now->file || replayed->start != now->start)
			return false;
		files++;
	}
	return files == process->labels.history.files;
}

static void remember(struct sp_processes *processes, const struct sp_process *process,
		     const struct stackpulse_options *options, const struct sp_label_search *search)
{
	uint64_t tag = sp_label_tag_exec(&process->labels.history);
	struct sp_file *program = program_of(process, options);

	if (!program || !tag || search->incomplete || search->transient)
		return;
	if (register_program(processes, process, &search->sources, tag))
		tag = 0;
	if (tag != program->labels.remembered)
		program->labels.remembered_at = sp_processes_now(processes);
	program->labels.remembered = tag;
}

/* Whether its exec is likely to have given it sources for all that it has loaded so far. */
static bool has_inherited(const struct sp_process *process,
			  const struct stackpulse_options *options)
{
	const struct sp_file *program = program_of(process, options);

	return program && program->labels.remembered &&
	       program->labels.remembered == sp_label_tag_exec(&process->labels.history);
}

/* A forked child keeps its parent's context until it publishes one. */
static void read_otel(struct sp_processes *processes, struct sp_process_labels *labels,
		      const struct sp_identity *identity)
{
	struct sp_otel_process fresh = { 0 };
	enum sp_otel_reading reading;

	labels->otel_read_at = sp_processes_now(processes);
	reading = sp_otel_process_read(sp_procfs_live_thread(identity->pid), &labels->otel, &fresh);
	if (reading == SP_OTEL_UNCHANGED || reading == SP_OTEL_UNREADABLE ||
	    !sp_source_is_current(processes->source, identity)) {
		sp_otel_context_release(fresh.context);
		return;
	}
	labels->otel_known = true;
	if (reading == SP_OTEL_CHANGED) {
		sp_otel_context_release(labels->otel.context);
		labels->otel = fresh;
	}
}

/* Returns false to be called again: a short-lived process's context is gone before its samples. */
static bool await_otel(struct sp_processes *processes, struct sp_process *process,
		       const struct sp_snapshot *snapshot, struct sp_label_search *search)
{
	struct sp_process_labels *labels = &process->labels;

	read_otel(processes, labels, &snapshot->identity);
	if (!labels->otel.context)
		return process->attempts >= OTEL_ATTEMPTS;
	for (unsigned int i = 0; i < search->sources.count; i++)
		if (labels->otel.context->unknown_schema &&
		    search->sources.source[i].format == STACKPULSE_FORMAT_OTEL_V1)
			warn_once(search->data, search->origins[i].file, SP_OTEL_UNKNOWN_SCHEMA);
	return true;
}

static bool is_guarded(const struct sp_label_sources *sources)
{
	for (unsigned int i = 0; i < sources->count; i++)
		if (sources->source[i].guard_address)
			return true;
	return false;
}

/* These are the files most likely to have labels among their data. */
static void prepare_data(uint32_t tid, const struct sp_space *loaded)
{
	for (size_t i = 0; i < loaded->count; i++) {
		const struct sp_file *file = sp_file_starting_at(loaded, i);

		if (file && !file->labels.go.present &&
		    (file->labels.has_labels || file->labels.is_executable))
			sp_untouched_prepare(tid, &loaded->mappings[i]);
	}
}

/* Spares a short process the search. A sample with another tag calls for it after all. */
static bool rely_on_exec(struct sp_process *process, const struct stackpulse_options *options)
{
	struct sp_process_labels *labels = &process->labels;

	labels->relies_on_exec =
		!labels->registered_at && !labels->exec_failed && !labels->history.has_otel &&
		has_inherited(process, options) &&
		program_of(process, options)->labels.remembered_at < labels->exec_at;
	return labels->relies_on_exec;
}

/* The replayed mappings lag behind the process, which may have exec'd since; so look afresh. */
int sp_labels_register(struct sp_processes *processes, struct sp_process *process)
{
	const struct stackpulse_options *options = processes->options;
	struct sp_process_labels *labels = &process->labels;
	uint64_t started = sp_processes_now(processes);
	struct sp_label_search search;
	struct sp_snapshot snapshot;
	int err;

	if (!labels->program_offered)
		offer_program(processes, process, options);
	if (rely_on_exec(process, options)) {
		prepare_data(process->public.pid, &process->loaded);
		return 0;
	}
	err = sp_snapshot_take(&snapshot, processes->source, &processes->files,
			       process->public.pid);
	if (err)
		return err;
	search = (struct sp_label_search){
		.tid = snapshot.tid,
		.space = &snapshot.loaded,
		.exe = snapshot.exe,
		.may_be_loading = process->attempts < SP_LOADER_ATTEMPTS,
		.report = warn_once,
		.data = (void *)options,
	};
	sp_label_search_run(&search);
	/* What is found while a library is being relocated must not displace those. */
	if (sp_work_was_refused() ||
	    (search.unfinished && search.may_be_loading && has_inherited(process, options))) {
		sp_snapshot_clear(&snapshot);
		return -EAGAIN;
	}
	err = processes->source->ops->set_labels(processes->source->state, &snapshot.identity,
						 &search.sources,
						 sp_label_tag_live(started, !search.incomplete));
	labels->registered_at = sp_processes_now(processes);
	labels->guarded = is_guarded(&search.sources);
	if (!err && search.sources.count && !search.unfinished)
		prepare_data(snapshot.tid, &snapshot.loaded);
	if (!err && is_caught_up(process, &snapshot)) {
		remember(processes, process, options, &search);
		if (labels->history.has_otel && !await_otel(processes, process, &snapshot, &search))
			search.unfinished = true;
	}
	sp_snapshot_clear(&snapshot);
	return err || !search.unfinished ? err : -EAGAIN;
}

bool sp_labels_on_map(struct sp_process *process, const struct sp_change *change,
		      struct sp_file *file)
{
	const struct stackpulse_mapping mapping = { .start = change->area.start,
						    .end = change->area.end,
						    .file = &file->public };
	struct sp_process_labels *labels = &process->labels;

	/* Exec maps the program first. */
	if (process->loaded.count == 1 && !process->stale && !labels->history.order_unknown) {
		labels->program = mapping.start;
		labels->exec_at = change->time;
	}
	labels->history.order_unknown |= process->stale;
	if (!sp_label_history_map(&labels->history, &process->loaded, &mapping, change->time))
		return false;
	labels->rechecks = 0;
	return true;
}

bool sp_labels_on_fork(struct sp_process *child, const struct sp_process *parent, uint64_t time)
{
	struct sp_otel_context *context = parent->labels.otel.context;

	child->labels = (struct sp_process_labels){
		.history = parent->labels.history,
		.guarded = parent->labels.guarded,
		.relies_on_exec = parent->labels.relies_on_exec,
		.otel.context = context,
		.otel_known = context,
	};
	if (context)
		context->references++;
	/* It inherits only what was registered before the fork. */
	return parent->pending || parent->labels.registered_at > time;
}

bool sp_labels_on_scan(struct sp_process *process)
{
	struct sp_process_labels *labels = &process->labels;
	struct sp_label_history history = labels->history;
	bool due = sp_label_history_scan(&history, &process->loaded, process->scanned_at);

	sp_labels_clear(labels);
	labels->history = history;
	return due;
}

void sp_labels_clear(struct sp_process_labels *labels)
{
	sp_otel_context_release(labels->otel.context);
	*labels = (struct sp_process_labels){ 0 };
}

static bool is_whole(enum stackpulse_label_state state)
{
	return state == STACKPULSE_LABELS_READ || state == STACKPULSE_LABELS_NONE;
}

static void add_otel_labels(struct sp_processes *processes, struct sp_process *process,
			    struct sp_sample *sample)
{
	struct sp_process_labels *labels = &process->labels;
	struct stackpulse_sample *result = &sample->public;
	enum stackpulse_label_state state;

	/* These labels come last, so one that is missing might have overridden them. */
	if (!is_whole(result->label_state))
		return;
	/* Samples come in batches, so this is seldom true. */
	if (!process->stale && result->record->header.time > labels->otel_read_at)
		read_otel(processes, labels, &process->identity);
	state = sp_otel_add_labels(process->stale ? NULL : labels->otel.context, sample,
				   &labels->otel_ids);
	if (state == STACKPULSE_LABELS_READ && !labels->otel_known)
		state = STACKPULSE_LABELS_NOT_REGISTERED;
	if (state == STACKPULSE_LABELS_READ && !result->label_count)
		state = STACKPULSE_LABELS_NONE;
	result->label_state = state;
}

/* Unmapping is never reported, so a guard that fails is the only sign of a dlclose. */
static bool needs_recheck(struct sp_process_labels *labels,
			  const struct stackpulse_sample_record *record)
{
	uint64_t delay = FIRST_RECHECK << MIN(labels->rechecks, MAX_RECHECK_SHIFT);

	if (!labels->guarded || record->header.time < labels->registered_at + delay)
		return false;
	labels->rechecks++;
	return true;
}

bool sp_labels_on_sample(struct sp_processes *processes, struct sp_process *process,
			 struct sp_sample *sample)
{
	struct sp_process_labels *labels = &process->labels;
	struct stackpulse_sample *result = &sample->public;
	const struct stackpulse_sample_record *record = result->record;
	bool known = !process->stale && !process->unreliable;
	enum sp_label_verdict verdict =
		sp_label_judge(known ? &labels->history : NULL, record->label_tag);
	bool is_unreadable, exec_failed;

	result->label_state = record->label_state;
	if (verdict == SP_VERDICT_NO_ABI && record->user_state != STACKPULSE_USER_32_BIT) {
		result->label_count = 0;
		result->label_state = STACKPULSE_LABELS_NONE;
		return false;
	}
	if (record->user_state != STACKPULSE_USER_TAKEN)
		return false;
	exec_failed = labels->relies_on_exec && verdict != SP_VERDICT_WHOLE;
	labels->exec_failed |= exec_failed;
	if (verdict == SP_VERDICT_VOID) {
		result->label_count = 0;
		result->label_state = STACKPULSE_LABELS_NOT_REGISTERED;
		return exec_failed;
	}
	if (sample->label_pieces)
		result->label_state = sp_label_pieces_join(
			sample, &(struct sp_past_memory){ processes, known ? process : NULL,
							  record->header.time });
	is_unreadable = result->label_state == STACKPULSE_LABELS_UNREADABLE;
	if (!record->source_count)
		result->label_state = STACKPULSE_LABELS_NONE;
	if (record->source_count && (labels->history.has_otel || sample->otel_context))
		add_otel_labels(processes, process, sample);
	if (verdict == SP_VERDICT_PARTIAL && is_whole(result->label_state))
		result->label_state = STACKPULSE_LABELS_NOT_REGISTERED;
	return exec_failed || (is_unreadable && known && needs_recheck(labels, record));
}
