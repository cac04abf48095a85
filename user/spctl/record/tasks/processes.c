// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The processes that run one probed file. */
#include "common/clock.h"
#include "common/host/procfs.h"
#include "common/limits/quota.h"
#include "probed.h"

/* Beside its tasks: its empty tables. */
#define PROCESS_BYTES 1024
#define SHORTEST_LOOK_NS NS_PER_MS
/* Looking takes at most one part in so many of the recorder's time. */
#define REST_PER_LOOK 10

struct followed {
	struct task_process process;
	const struct runtime_tasks *runtime;
	uint64_t cookie;
	uint32_t generation;
	struct sp_claim claim;
	struct sp_quota quota;
	uint64_t last_hit_ns;
	bool was_hit; /* in this spool */
};

static void free_followed(void *data)
{
	struct followed *followed = data;

	followed->runtime->free(followed->process.own);
	sp_claim_release(&followed->process.claim);
	sp_claim_release(&followed->claim);
	g_free(followed);
}

GHashTable *processes_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, free_followed);
}

/* NULL if there is no room. */
static struct followed *add(struct probed *probed, const struct stackpulse_sample_record *record)
{
	struct sp_claim empty = sp_work_claim(SP_SHARE_TASKS), claim = empty;
	struct followed *followed;

	if (!sp_claim_resize(&claim, PROCESS_BYTES)) {
		probed->file.has_left_out = true;
		return NULL;
	}
	followed = g_new(struct followed, 1);
	*followed = (struct followed){
		.process = { &probed->file, record->pid, .claim = empty,
			     .own = probed->runtime->create() },
		.runtime = probed->runtime,
		.cookie = record->cookie,
		.generation = record->generation,
		.claim = claim,
		.quota = { .account = claim.account, .pid = record->pid },
	};
	g_hash_table_insert(probed->processes, GUINT_TO_POINTER(record->pid), followed);
	return followed;
}

void processes_end(struct probed *probed, uint32_t pid, uint64_t time_ns)
{
	struct followed *followed = g_hash_table_lookup(probed->processes, GUINT_TO_POINTER(pid));

	if (!followed || time_ns < followed->last_hit_ns)
		return;
	probed->runtime->stop(&followed->process, time_ns, TASK_STOP_EXIT);
	g_hash_table_remove(probed->processes, GUINT_TO_POINTER(pid));
}

void processes_see(struct probed *probed, const struct stackpulse_sample *hit)
{
	const struct stackpulse_sample_record *record = hit->record;
	struct followed *followed =
		g_hash_table_lookup(probed->processes, GUINT_TO_POINTER(record->pid));

	if (followed &&
	    (followed->cookie != record->cookie || followed->generation != record->generation)) {
		processes_end(probed, record->pid, followed->last_hit_ns);
		followed = NULL;
	}
	followed = followed ?: add(probed, record);
	if (!followed)
		return;
	followed->last_hit_ns = record->header.time;
	followed->was_hit = true;
	probed->runtime->see(&followed->process, hit);
}

static uint64_t look(const struct probed *probed, struct followed *followed, bool at_all)
{
	uint64_t due_ns;
	struct sp_work work;

	if (!probed->runtime->look)
		return UINT64_MAX;
	sp_work_begin(&work, &followed->quota);
	due_ns = probed->runtime->look(&followed->process, stackpulse_now(probed->tasks->capture),
				       at_all);
	sp_work_end(&work);
	return due_ns;
}

void processes_look(struct probed *probed, bool at_all)
{
	uint64_t began_ns = stackpulse_now(probed->tasks->capture), due_ns = UINT64_MAX, now_ns;
	struct followed *followed;

	for_each_task(followed, probed->processes) {
		uint64_t own_ns = look(probed, followed, at_all);

		due_ns = MIN(due_ns, own_ns);
	}
	now_ns = stackpulse_now(probed->tasks->capture);
	probed->look_due_ns =
		MAX(due_ns, now_ns + MAX(SHORTEST_LOOK_NS, REST_PER_LOOK * (now_ns - began_ns)));
}

/* One that has had no hit may no longer be a target, so its silence proves nothing. */
static void look_before_cut(struct probed *probed, struct followed *followed)
{
	struct task_window window = probed->file.window;

	if (!followed->was_hit)
		probed->file.window.opened_ns = 0;
	look(probed, followed, true);
	probed->file.window = window;
	followed->was_hit = false;
}

void processes_stop(struct probed *probed, uint64_t time_ns, enum task_stop why)
{
	bool is_cut = why == TASK_STOP_SPOOL || why == TASK_STOP_RECORDING;
	struct followed *followed;
	GHashTableIter all;

	g_hash_table_iter_init(&all, probed->processes);
	while (g_hash_table_iter_next(&all, NULL, (void **)&followed)) {
		/* Its other threads had hits after its main thread's exit. */
		if (why == TASK_STOP_EXIT ||
		    (is_cut && sp_procfs_has_ended(followed->process.pid))) {
			probed->runtime->stop(&followed->process, followed->last_hit_ns,
					      TASK_STOP_EXIT);
			g_hash_table_iter_remove(&all);
			continue;
		}
		if (is_cut)
			look_before_cut(probed, followed);
		probed->runtime->stop(&followed->process, time_ns, why);
	}
}

void processes_carry(struct probed *probed, struct carrier *carrier)
{
	struct followed *followed;

	for_each_task(followed, probed->processes)
		probed->runtime->carry(&followed->process, carrier);
}
