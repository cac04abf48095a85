// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "label_registry.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "clock.h"
#include "error.h"
#include "label_control.h"
#include "process.h"
#include "snapshot.h"
#include "tls.h"

#define QUICK_ATTEMPTS 20

enum outcome {
	FOUND,
	NOT_YET,
	NEVER
};

/* A file that could not be read may have labels too. */
static bool may_have_labels(const struct sp_file *file)
{
	return file->labels.kind != SP_SYMBOL_ABSENT ||
	       (file->public.fd < 0 && !file->public.anonymous);
}

/* Whether mapping @index is the first of a run from one file that has labels, or may have. */
static bool has_label_file_at(const struct sp_space *space, size_t index)
{
	const struct stackpulse_mapping *mapping = &space->mappings[index];

	return may_have_labels(sp_file_of(mapping)) &&
	       (!index || mapping[-1].file != mapping->file);
}

static unsigned int count_label_files(const struct sp_space *space)
{
	unsigned int count = 0;

	for (size_t i = 0; i < space->count; i++)
		count += has_label_file_at(space, i);
	return count;
}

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

		if (!has_label_file_at(&snapshot->space, i))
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
int sp_labels_register(struct sp_processes *processes, struct sp_process *process,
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
	process->labels.registered_at = sp_processes_now(processes);
	sp_snapshot_clear(&snapshot);
	return err || complete ? err : -EAGAIN;
}

bool sp_labels_on_map(struct sp_processes *processes, struct sp_process *process,
		      const struct sp_change *change, struct sp_file *file)
{
	unsigned int before = process->labels.files;

	(void)processes;
	(void)change;
	if (before || may_have_labels(file))
		process->labels.files = count_label_files(&process->space);
	return before != process->labels.files || may_have_labels(file);
}

bool sp_labels_on_fork(struct sp_process *child, const struct sp_process *parent, uint64_t time)
{
	child->labels.files = parent->labels.files;
	/* It inherits only what was registered before the fork. */
	return parent->pending || parent->labels.registered_at > time;
}

bool sp_labels_on_scan(struct sp_process *process)
{
	bool had_labels = process->labels.files;

	process->labels.files = count_label_files(&process->space);
	return had_labels || process->labels.files;
}

void sp_labels_clear(struct sp_process_labels *labels)
{
	*labels = (struct sp_process_labels){ 0 };
}

static enum stackpulse_label_state state_of(const struct sp_process *process,
					    const struct stackpulse_sample_record *sample)
{
	if (!sample->source_count && !process->labels.files && !process->stale &&
	    sample->user_state != STACKPULSE_USER_32_BIT)
		return STACKPULSE_LABELS_NONE;
	if (sample->source_count < process->labels.files &&
	    (sample->label_state == STACKPULSE_LABELS_READ ||
	     sample->label_state == STACKPULSE_LABELS_NONE))
		return STACKPULSE_LABELS_NOT_REGISTERED;
	return sample->label_state;
}

bool sp_labels_on_sample(struct sp_processes *processes, struct sp_process *process,
			 struct sp_sample *sample)
{
	(void)processes;
	sample->public.label_state = state_of(process, sample->public.record);
	return false;
}
