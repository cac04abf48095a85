// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "label_registry.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "clock.h"
#include "error.h"
#include "procfs.h"
#include "tls.h"

/* A library is mapped before it is relocated: look again soon at first, then about each second. */
#define QUICK_ATTEMPTS 20
#define MAX_BACKOFF_SHIFT 10

enum outcome { FOUND, NOT_YET, NEVER };

static void warn_once(const struct stackpulse_options *options, struct sp_file *file,
		      const char *problem)
{
	if (!file->warned)
		sp_warn(options, "cannot read the labels of %s: %s", file->public.path, problem);
	file->warned = true;
}

static enum outcome locate(const struct sp_process *process,
			   const struct stackpulse_mapping *mapping,
			   const struct stackpulse_options *options, int64_t *offset)
{
	struct sp_file *file = sp_file_of(mapping);
	const struct sp_label_symbol *symbol = &file->labels;
	enum sp_descriptor_state state;

	if (symbol->kind == SP_SYMBOL_UNKNOWN_VERSION)
		warn_once(options, file, "its custom-labels version is not 0 or 1; use one of those");
	if (symbol->kind != SP_SYMBOL_PRESENT)
		return NEVER;
	if (symbol->in_executable ||
	    (!symbol->has_descriptor && !strcmp(file->public.path, process->public.exe))) {
		*offset = symbol->local_exec_offset;
		return FOUND;
	}
	if (!symbol->has_descriptor) {
		warn_once(options, file,
			  "it has no TLS descriptor; build it with -mtls-dialect=gnu2 (desc on arm64)");
		return NEVER;
	}
	state = sp_tls_read_descriptor(sp_procfs_live_thread(process->public.pid),
				       mapping->start - mapping->offset + symbol->descriptor, offset);
	/* Not final: an old loader resolves descriptors on first use. */
	if (state == SP_DESCRIPTOR_DYNAMIC && process->attempts >= QUICK_ATTEMPTS)
		warn_once(options, file, "its TLS is allocated late; load it at start-up, not by dlopen");
	return state == SP_DESCRIPTOR_STATIC ? FOUND : NOT_YET;
}

/* Returns whether the process needs no further attempt. */
static bool register_process(struct sp_processes *processes, struct sp_process *process,
			     const struct stackpulse_options *options)
{
	struct sp_label_source sources[STACKPULSE_MAX_LABEL_SOURCES];
	bool complete = true;
	size_t count = 0;
	int err;

	for (size_t i = 0; i < process->space.count; i++) {
		const struct stackpulse_mapping *mapping = &process->space.mappings[i];
		enum outcome outcome;

		if (!sp_process_has_label_file_at(process, i))
			continue;
		if (count == STACKPULSE_MAX_LABEL_SOURCES) {
			warn_once(options, sp_file_of(mapping), "a process has at most 4 label sources");
			continue;
		}
		outcome = locate(process, mapping, options, &sources[count].offset);
		if (outcome == FOUND)
			sources[count++].format = sp_file_of(mapping)->labels.format;
		complete &= outcome != NOT_YET;
	}
	err = sp_control_set_labels(processes->control, &process->claim, sources, count);
	return err == -ESRCH || (!err && complete);
}

static void retry_later(struct sp_process *process, uint64_t now)
{
	unsigned int slow_attempts = MAX(process->attempts, QUICK_ATTEMPTS) - QUICK_ATTEMPTS;

	process->retry_at = now + (NS_PER_MS << MIN(slow_attempts, MAX_BACKOFF_SHIFT));
	process->attempts++;
	process->claim.cookie = 0;
}

static void handle_failure(struct sp_process *process, int err, uint64_t now)
{
	if (err == -ESRCH)
		sp_process_settle(process);
	else if (err)
		retry_later(process, now);
}

void sp_labels_claim(struct sp_processes *processes, uint64_t now)
{
	struct sp_process *process, *next;

	for (process = LIST_FIRST(&processes->pending); process; process = next) {
		next = LIST_NEXT(process, pending_link);
		if (process->retry_at <= now && !process->stale)
			handle_failure(process,
				       sp_control_identify(processes->control, process->public.pid,
							   &process->claim),
				       now);
	}
}

uint64_t sp_labels_register(struct sp_processes *processes,
			    const struct stackpulse_options *options, uint64_t now)
{
	struct sp_process *process, *next;
	uint64_t due = UINT64_MAX;

	for (process = LIST_FIRST(&processes->pending); process; process = next) {
		next = LIST_NEXT(process, pending_link);
		if (process->stale && process->retry_at <= now)
			handle_failure(process, sp_process_scan(processes, process), now);
		if (!process->stale && process->claim.cookie) {
			if (register_process(processes, process, options))
				sp_process_settle(process);
			else
				retry_later(process, now);
		}
		if (process->pending)
			due = MIN(due, process->retry_at);
	}
	return due;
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
