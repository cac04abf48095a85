// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "label_registry.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "clock.h"
#include "error.h"
#include "snapshot.h"
#include "tls.h"

/* A library is mapped before it is relocated: look again soon at first, then about each second. */
#define QUICK_ATTEMPTS 20
#define MAX_BACKOFF_SHIFT 10

enum outcome {
	FOUND,
	NOT_YET,
	NEVER
};

static void warn_once(const struct stackpulse_options *options, struct sp_file *file,
		      const char *problem)
{
	if (!file->warned)
		sp_warn(options, "cannot read the labels of %s: %s", file->public.path, problem);
	file->warned = true;
}

static enum outcome locate(const struct sp_snapshot *snapshot,
			   const struct stackpulse_mapping *mapping, bool patient,
			   const struct stackpulse_options *options, int64_t *offset)
{
	struct sp_file *file = sp_file_of(mapping);
	const struct sp_label_symbol *symbol = &file->labels;
	enum sp_descriptor_state state;

	if (symbol->kind == SP_SYMBOL_UNKNOWN_VERSION)
		warn_once(options, file,
			  "its custom-labels version is not 0 or 1; use one of those");
	if (symbol->kind != SP_SYMBOL_PRESENT)
		return NEVER;
	if (symbol->in_executable ||
	    (!symbol->has_descriptor && !strcmp(file->public.path, snapshot->exe))) {
		*offset = symbol->local_exec_offset;
		return FOUND;
	}
	if (!symbol->has_descriptor) {
		warn_once(
			options, file,
			"it has no TLS descriptor; build it with -mtls-dialect=gnu2 (desc on arm64)");
		return NEVER;
	}
	state = sp_tls_read_descriptor(
		snapshot->tid, mapping->start - mapping->offset + symbol->descriptor, offset);
	/* Not final: an old loader resolves descriptors on first use. */
	if (state == SP_DESCRIPTOR_DYNAMIC && !patient)
		warn_once(options, file,
			  "its TLS is allocated late; load it at start-up, not by dlopen");
	return state == SP_DESCRIPTOR_STATIC ? FOUND : NOT_YET;
}

/* Returns the number of sources, and clears @complete if another may be found later. */
static size_t locate_all(const struct sp_snapshot *snapshot, bool patient,
			 const struct stackpulse_options *options, struct sp_label_source *sources,
			 bool *complete)
{
	size_t count = 0;

	for (size_t i = 0; i < snapshot->space.count; i++) {
		const struct stackpulse_mapping *mapping = &snapshot->space.mappings[i];
		enum outcome outcome;

		if (!sp_space_has_label_file_at(&snapshot->space, i))
			continue;
		if (count == STACKPULSE_MAX_LABEL_SOURCES) {
			warn_once(options, sp_file_of(mapping),
				  "a process has at most 4 label sources");
			continue;
		}
		outcome = locate(snapshot, mapping, patient, options, &sources[count].offset);
		if (outcome == FOUND)
			sources[count++].format = sp_file_of(mapping)->labels.format;
		*complete &= outcome != NOT_YET;
	}
	return count;
}

/* The replayed mappings lag behind the process, which may have exec'd since; so look afresh. */
static int register_process(struct sp_processes *processes, struct sp_process *process,
			    const struct stackpulse_options *options)
{
	struct sp_label_source sources[STACKPULSE_MAX_LABEL_SOURCES];
	struct sp_snapshot snapshot;
	bool complete = true;
	size_t count;
	int err = sp_snapshot_take(&snapshot, processes->control, &processes->files,
				   process->public.pid);

	if (err)
		return err;
	count = locate_all(&snapshot, process->attempts < QUICK_ATTEMPTS, options, sources,
			   &complete);
	err = sp_control_set_labels(processes->control, &snapshot.identity, sources, count);
	process->registered_at = sp_processes_now(processes);
	sp_snapshot_clear(&snapshot);
	return err || complete ? err : -EAGAIN;
}

static void attend(struct sp_processes *processes, struct sp_process *process,
		   const struct stackpulse_options *options)
{
	unsigned int slow_attempts = MAX(process->attempts, QUICK_ATTEMPTS) - QUICK_ATTEMPTS;
	int err = process->stale ? sp_process_scan(processes, process) : 0;

	if (!err && process->pending)
		err = register_process(processes, process, options);
	if (!err || err == -ESRCH) {
		sp_process_settle(process);
		return;
	}
	process->retry_at =
		sp_processes_now(processes) + (NS_PER_MS << MIN(slow_attempts, MAX_BACKOFF_SHIFT));
	process->attempts++;
}

void sp_labels_register(struct sp_processes *processes, const struct stackpulse_options *options)
{
	uint64_t now = sp_processes_now(processes), due = UINT64_MAX;
	struct sp_process *process, *next;

	if (now < processes->next_due)
		return;
	for (process = LIST_FIRST(&processes->pending); process; process = next) {
		next = LIST_NEXT(process, pending_link);
		if (process->retry_at <= now)
			attend(processes, process, options);
		if (process->pending)
			due = MIN(due, process->retry_at);
	}
	processes->next_due = due;
}

enum stackpulse_label_state sp_labels_state(const struct sp_process *process,
					    const struct stackpulse_sample_record *sample)
{
	if (!sample->source_count && !process->label_files && !process->stale &&
	    sample->user_state != STACKPULSE_USER_32_BIT)
		return STACKPULSE_LABELS_NONE;
	if (sample->source_count < process->label_files &&
	    (sample->label_state == STACKPULSE_LABELS_READ ||
	     sample->label_state == STACKPULSE_LABELS_NONE))
		return STACKPULSE_LABELS_NOT_REGISTERED;
	return sample->label_state;
}
