/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The processes that a runtime's recorder has read something of, until they have ended. */
#pragma once

#include <glib.h>
#include <stackpulse/stackpulse.h>

#include "common/limits/quota.h"

/* The start of a runtime's own description of one. */
struct runtime_process {
	uint32_t pid;
	uint64_t image;
	struct sp_claim names_claim; /* for those that wait to be written */
	bool has_ended;
};

struct runtime_processes {
	GHashTable *by_pid;
	struct runtime_process *last; /* that was found or added; or NULL */
	int64_t tidied_us;
};

/* @release frees one, but for its names_claim. */
void runtime_processes_init(struct runtime_processes *processes, GDestroyNotify release);
void runtime_processes_clear(struct runtime_processes *processes);

/* Takes @process as that of @sampled, in place of any with that pid, and returns it. */
void *runtime_processes_add(struct runtime_processes *processes, struct runtime_process *process,
			    const struct stackpulse_process *sampled);
void runtime_processes_remove(struct runtime_processes *processes, struct runtime_process *process);

/* Between batches. Once a second, it forgets those that have ended and returns true. */
bool runtime_processes_tidy(struct runtime_processes *processes);

/* Their names are about to be written. */
void runtime_processes_release_names(struct runtime_processes *processes);

/* NULL unless there is one for this image. */
static inline void *runtime_processes_find(struct runtime_processes *processes,
					   const struct stackpulse_process *sampled)
{
	struct runtime_process *process = processes->last;

	if (G_LIKELY(process && process->image == sampled->image))
		return process;
	process = g_hash_table_lookup(processes->by_pid, GUINT_TO_POINTER(sampled->pid));
	return processes->last = process && process->image == sampled->image ? process : NULL;
}
