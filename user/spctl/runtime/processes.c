// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "processes.h"

#include <errno.h>
#include <signal.h>

/* What a crash may cost of the names, as of the samples. */
#define TIDY_INTERVAL_US G_USEC_PER_SEC

void runtime_processes_init(struct runtime_processes *processes, GDestroyNotify release)
{
	*processes = (struct runtime_processes){ .by_pid = g_hash_table_new_full(NULL, NULL, NULL,
										 release) };
}

void runtime_processes_clear(struct runtime_processes *processes)
{
	runtime_processes_release_names(processes);
	g_hash_table_unref(processes->by_pid);
}

void *runtime_processes_add(struct runtime_processes *processes, struct runtime_process *process,
			    const struct stackpulse_process *sampled)
{
	void *key = GUINT_TO_POINTER(sampled->pid);
	struct runtime_process *earlier = g_hash_table_lookup(processes->by_pid, key);

	if (earlier)
		runtime_processes_remove(processes, earlier);
	*process = (struct runtime_process){ .pid = sampled->pid,
					     .image = sampled->image,
					     .names_claim = sp_work_claim(SP_SHARE_GENERATED) };
	g_hash_table_insert(processes->by_pid, key, process);
	return processes->last = process;
}

void runtime_processes_remove(struct runtime_processes *processes, struct runtime_process *process)
{
	processes->last = NULL;
	sp_claim_release(&process->names_claim);
	g_hash_table_remove(processes->by_pid, GUINT_TO_POINTER(process->pid));
}

/* Its last samples come in the batch after it was seen to have ended. */
static gboolean had_ended(G_GNUC_UNUSED void *pid, void *data, G_GNUC_UNUSED void *unused)
{
	struct runtime_process *process = data;

	if (process->has_ended) {
		sp_claim_release(&process->names_claim);
		return true;
	}
	process->has_ended = kill((pid_t)process->pid, 0) && errno == ESRCH;
	return false;
}

bool runtime_processes_tidy(struct runtime_processes *processes)
{
	const int64_t now_us = g_get_monotonic_time();

	if (now_us < processes->tidied_us + TIDY_INTERVAL_US)
		return false;
	processes->tidied_us = now_us;
	processes->last = NULL;
	g_hash_table_foreach_remove(processes->by_pid, had_ended, NULL);
	return true;
}

void runtime_processes_release_names(struct runtime_processes *processes)
{
	struct runtime_process *process;
	GHashTableIter all;

	for (g_hash_table_iter_init(&all, processes->by_pid);
	     g_hash_table_iter_next(&all, NULL, (void **)&process);)
		sp_claim_release(&process->names_claim);
}
