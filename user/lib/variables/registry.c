// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "registry.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "lib/capture.h"
#include "lib/process/process_budget.h"
#include "roots.h"

/* A tag is the time at which the mappings were read, with these. */
#define TAG_COMPLETE (1ULL << 63)
#define TAG_GUARDED (1ULL << 62)
#define TAG_TIME (TAG_GUARDED - 1)

#define REVIEW_INTERVAL NS_PER_SECOND

void sp_capture_want_variables(struct stackpulse *capture, const struct sp_variable_client *client)
{
	capture->processes.variables = client;
}

/* Any process may enter a named target, but only those that have are worth a search of their files.
 */
static uint32_t asker(struct sp_processes *processes, const struct sp_process *process)
{
	return sp_processes_is_target(processes, process->public.pid) ? process->public.pid : 0;
}

static bool review(struct sp_processes *processes, struct sp_process *process, uint64_t time)
{
	struct sp_process_variables *variables = &process->variables;
	uint32_t pid = sp_work_allowed() ? asker(processes, process) : 0;
	struct sp_choice choice;

	sp_choose_variables(&choice, processes->variables, &process->loaded, process->public.exe,
			    pid);
	variables->next_review = pid ? time + REVIEW_INTERVAL : 0;
	if (choice.layout != variables->layout) {
		variables->layout = choice.layout;
		variables->changed_at = MAX(variables->changed_at, time);
		variables->rechecks = 0;
		variables->is_due = true;
	}
	variables->undecided = choice.undecided;
	return variables->is_due;
}

bool sp_variables_on_map(struct sp_processes *processes, struct sp_process *process,
			 const struct sp_file *file, uint64_t time)
{
	struct sp_process_variables *variables = &process->variables;

	/* It may be back at the same address, but with another TLS block. */
	if (file->variables && file->variables->keys) {
		variables->changed_at = MAX(variables->changed_at, time);
		variables->is_due = true;
	}
	return review(processes, process, time);
}

bool sp_variables_on_fork(struct sp_process *child, const struct sp_process *parent, uint64_t time)
{
	child->variables = parent->variables;
	child->variables.rechecks = 0;
	/* It inherits only what was registered before the fork. */
	child->variables.is_due |= parent->variables.registered_at > time;
	return child->variables.is_due;
}

bool sp_variables_on_scan(struct sp_processes *processes, struct sp_process *process)
{
	process->variables = (struct sp_process_variables){ .changed_at = process->scanned_at };
	return review(processes, process, process->scanned_at);
}

void sp_capture_variables_answered(struct stackpulse *capture)
{
	struct sp_processes *processes = &capture->processes;
	uint64_t now = sp_processes_now(processes);
	struct sp_process *process;

	LIST_FOREACH(process, &processes->all, link) {
		struct sp_work work;

		if (!(process->variables.undecided || process->variables.is_due) ||
		    process->stale || process->ended)
			continue;
		sp_process_begin_work(&work, process);
		if (review(processes, process, now))
			sp_process_make_pending(processes, process);
		sp_work_end(&work);
	}
	sp_reader_catch_up(capture, NULL);
}

/* The replayed mappings lag behind the process, which may have exec'd since; so look afresh. */
int sp_variables_register(struct sp_processes *processes, struct sp_process *process)
{
	struct sp_process_variables *variables = &process->variables;
	uint64_t tag = sp_processes_now(processes);
	bool may_be_loading = process->attempts < SP_LOADER_ATTEMPTS, has_all;
	struct sp_snapshot snapshot;
	struct sp_recipes recipes;
	struct sp_choice choice;
	int err;

	if (!variables->is_due)
		return 0;
	err = sp_snapshot_take(&snapshot, processes->source, &processes->files,
			       process->public.pid);
	if (err)
		return err;
	sp_choose_variables(&choice, processes->variables, &snapshot.loaded, snapshot.exe,
			    asker(processes, process));
	has_all = sp_find_roots(&recipes, &choice, &snapshot, processes->variables, may_be_loading);
	tag |= (has_all && !choice.undecided ? TAG_COMPLETE : 0) |
	       (choice.of_libraries ? TAG_GUARDED : 0);
	err = sp_work_was_refused()
		      ? -EAGAIN
		      : processes->source->ops->set_recipes(processes->source->state,
							    &snapshot.identity, &recipes, tag);
	sp_snapshot_clear(&snapshot);
	if (err)
		return err;
	variables->registered_at = sp_processes_now(processes);
	variables->is_due = choice.awaits_answer || (!has_all && may_be_loading);
	/* With no recipes there is no tag to judge by. */
	if (!recipes.count && (tag & TAG_COMPLETE))
		variables->none_since = tag & TAG_TIME;
	return !has_all && may_be_loading ? -EAGAIN : 0;
}

static bool has_lost_root(const struct sp_results *results)
{
	const struct stackpulse_result *result;

	for (size_t at = 0; (result = sp_next_result(results->bytes, results->size, &at));)
		if (result->end == STACKPULSE_READ_NO_ROOT)
			return true;
	return false;
}

/* A guard that fails is the only sign of a dlclose. */
static bool recheck(struct sp_process_variables *variables, uint64_t time)
{
	if (variables->is_due ||
	    time < variables->registered_at + sp_recheck_delay(variables->rechecks))
		return false;
	variables->rechecks++;
	variables->is_due = true;
	return true;
}

/* A word outside the loaded files may be on a page of TLS that its thread has not used. */
static bool read_untouched(const void *data, void *to, uint64_t from, size_t size)
{
	const struct sp_sample *sample = data;
	const struct sp_past_memory past = { sample->processes, sample->known_process,
					     sample->public.record->header.time };

	if (size == sizeof(uint64_t) && sp_untouched_was_zero(&past, from)) {
		memset(to, 0, size);
		return true;
	}
	return sp_untouched_read(&past, to, from, size);
}

static __attribute__((noinline)) bool judge(struct sp_processes *processes,
					    struct sp_process *process, struct sp_sample *sample)
{
	const struct stackpulse_sample_record *record = sample->public.record;
	struct sp_process_variables *variables = &process->variables;
	bool known = !process->stale && !process->unreliable, is_due = false, is_settled;
	struct sp_results *results = &sample->results;
	uint64_t tag = sample->results_tag, time = record->header.time;

	if (known && variables->undecided && time >= variables->next_review)
		is_due = review(processes, process, time);
	results->libraries_hold = known && (tag & TAG_TIME) >= variables->changed_at;
	if (tag)
		is_settled = results->libraries_hold && (tag & TAG_COMPLETE);
	else
		is_settled = !variables->layout || (variables->changed_at < variables->none_since &&
						    variables->none_since < time);
	results->is_whole = known && is_settled && !variables->undecided;
	sample->known_process = known ? process : NULL;

	if (known && record->user_state == STACKPULSE_USER_TAKEN &&
	    ((!is_settled && !variables->undecided) ||
	     ((tag & TAG_GUARDED) && has_lost_root(results))))
		is_due |= recheck(variables, time);
	return is_due;
}

bool sp_variables_on_sample(struct sp_processes *processes, struct sp_process *process,
			    struct sp_sample *sample)
{
	struct sp_results *results = &sample->results;
	uint64_t tag = sample->results_tag;

	sample->processes = processes;
	sample->known_process = process;
	/* The usual case: all its variables are the program's own, and were found. */
	if ((tag & ~TAG_TIME) != TAG_COMPLETE ||
	    tag - TAG_COMPLETE < process->variables.changed_at || process->stale ||
	    process->unreliable || process->variables.undecided)
		return judge(processes, process, sample);
	results->libraries_hold = results->is_whole = true;
	return false;
}

const struct sp_results *sp_sample_results(const struct stackpulse_sample *sample)
{
	return &((const struct sp_sample *)sample)->results;
}

struct sp_reader sp_sample_untouched(const struct stackpulse_sample *sample)
{
	return (struct sp_reader){ read_untouched, sample };
}
