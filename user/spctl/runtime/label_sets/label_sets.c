// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Tasks that carry a set of labels, which is swapped in for each of their turns on a thread. The
 * time between two turns is suspended. Where sets nest, it belongs to the innermost.
 *
 * A hit comes before the swap, so it shows the labels of the set that leaves.
 *
 * Our library times the sets itself and announces a sample of their suspensions. That sample stands
 * for all those that the swaps' hits do not show exactly. Other sets have only the windows.
 */
#include "common/clock.h"
#include "labels/contract.h"
#include "prints.h"
#include "probes.h"
#include "runtime/runtime.h"
#include "spool/mirror.h"
#include "wakes.h"

#define NESTING_FOLLOWED 8
#define PROMPT_FREE_NS NS_PER_MS

struct set {
	uint64_t address; /* first, as the key */
	uint64_t outer;	  /* another's, or 0 */
	uint32_t number;  /* 0 once it is freed: what comes to its address is then new */
	uint32_t threads; /* that it is on */
	uint64_t entered_ns;
	uint64_t entered_count; /* of its labels */
	uint64_t tokio_task;	/* or 0 */

	/* As of when it last left a thread. */
	struct spool_sample ids;
	struct label_prints prints;
	uint64_t idle_ns;  /* when it or one within it last did */
	uint64_t start_ns; /* of those labels */
	bool has_start;
	bool left_waiting; /* it had cloned a waker in that turn */

	/* Its last suspension, which is kept until its labels are seen again. */
	struct spool_wait pending;
	uint64_t counted_stamp; /* the library's time for the start of that */
};

struct thread {
	uint64_t tid; /* first, as the key */
	uint64_t set;
	struct clones clones;
};

struct sets {
	GHashTable *by_address;
	GHashTable *threads; /* those that have a set */
	GHashTable *woken;
};

static void *create(void)
{
	return g_memdup2(&(struct sets){ task_table_new(), task_table_new(), task_table_new() },
			 sizeof(struct sets));
}

static void free_sets(void *own)
{
	struct sets *all = own;

	g_hash_table_unref(all->by_address);
	g_hash_table_unref(all->threads);
	g_hash_table_unref(all->woken);
	g_free(all);
}

static struct set *find_set(const struct task_process *process, uint64_t address)
{
	const struct sets *all = process->own;
	struct set *set = task_table_find(all->by_address, address);

	return set && set->number ? set : NULL;
}

/* Those that @set lies within, innermost first. Returns their count. */
static size_t find_outers(const struct task_process *process, const struct set *set,
			  struct set *outers[NESTING_FOLLOWED])
{
	size_t count = 0;

	for (; count < NESTING_FOLLOWED && (outers[count] = find_set(process, set->outer)); count++)
		set = outers[count];
	return count;
}

static bool is_within(const struct task_process *process, const struct set *set,
		      const struct set *outer)
{
	struct set *outers[NESTING_FOLLOWED];

	for (size_t i = set ? find_outers(process, set, outers) : 0; i--;)
		if (outers[i] == outer)
			return true;
	return false;
}

static void cancel_outer_pendings(const struct task_process *process, const struct set *set)
{
	struct set *outers[NESTING_FOLLOWED];

	for (size_t i = set->pending.blocked_ns ? find_outers(process, set, outers) : 0; i--;)
		if (outers[i]->pending.sample.time_ns + outers[i]->pending.blocked_ns >
		    set->pending.sample.time_ns)
			outers[i]->pending.blocked_ns = 0;
}

/* For a window with a length. It also tells the reports what totals lack. */
static const struct reach *find_reach(struct task_file *file)
{
	struct set_writer *writer = file->build;

	reach_see_window(&writer->reach, &file->window);
	file->longest_counted_ns = reach_limit(&writer->reach);
	return &writer->reach;
}

static void store_pending(const struct task_process *process, struct set *set)
{
	struct spool_wait *wait = &set->pending;
	double factor = 1;

	if (!wait->blocked_ns)
		return;
	cancel_outer_pendings(process, set);
	if (process->file->window.length_ns)
		factor = reach_weigh(find_reach(process->file), wait->blocked_ns);
	if (factor)
		task_store_wait(process, *wait, factor);
	wait->blocked_ns = 0;
}

static void end_suspension(const struct task_process *process, struct set *set, uint64_t time_ns)
{
	store_pending(process, set);
	set->pending = (struct spool_wait){ set->ids, time_ns - set->idle_ns,
					    .flags = SPOOL_WAIT_SUSPENDED, .task = set->number };
	set->pending.sample.time_ns = set->idle_ns;
}

static void store_lifetime(const struct task_process *process, const struct set *set, bool has_end)
{
	if (set->prints.count)
		task_store_lifetime(process, &set->ids, set->start_ns, set->ids.time_ns,
				    (set->has_start ? SPOOL_LIFETIME_HAS_START : 0) |
					    (has_end ? SPOOL_LIFETIME_HAS_END : 0));
}

static void see_labels(const struct task_process *process, struct set *set,
		       const struct stackpulse_sample *hit)
{
	uint64_t time_ns = hit->record->header.time;
	const struct set *outer = find_set(process, set->outer);
	struct label_prints prints;

	prints_take(&prints, hit);
	/* The set has been put to other work, perhaps while it was away. */
	if (prints_conflict(&prints, &set->prints))
		set->pending.blocked_ns = 0;
	if (!set->ids.time_ns) {
		set->has_start &= set->entered_count >= prints.count;
		set->start_ns = set->entered_count >= prints.count ? set->entered_ns : time_ns;
	} else if (!prints_are_equal(&prints, &set->prints)) {
		store_lifetime(process, set, false);
		set->has_start = false;
		set->start_ns = time_ns;
	}
	/* A return to a set that had not been seen looks like a swap to an inner one. */
	if (outer && !prints_have_keys(&prints, &outer->prints))
		set->outer = 0;
	set->prints = prints;
	set->ids = task_intern(process, hit, false);
}

static void leave(struct task_process *process, struct set *set, const struct set *next,
		  const struct thread *thread, const struct stackpulse_sample *hit)
{
	const struct sets *all = process->own;
	struct set *outers[NESTING_FOLLOWED];

	see_labels(process, set, hit);
	if (!is_within(process, next, set))
		store_pending(process, set);
	wakes_hold(process, all->woken, &set->tokio_task, &thread->clones);
	set->left_waiting = thread->clones.task && !thread->clones.is_doubtful;
	set->threads--;
	set->idle_ns = set->ids.time_ns;
	for (size_t i = find_outers(process, set, outers); i--;)
		outers[i]->idle_ns = set->idle_ns;
}

static void enter(const struct task_process *process, struct set *set,
		  const struct stackpulse_sample *hit)
{
	uint64_t time_ns = hit->record->header.time;
	const struct set_writer *writer = process->file->build;
	const uint64_t *arguments = sp_sample_hit(hit)->arguments;
	uint64_t stamp = writer->is_ours ? arguments[3] : 0;
	bool is_rationed = process->file->window.length_ns;
	const struct sets *all = process->own;

	/* Perhaps no suspension fits the window. */
	if (is_rationed && !writer->is_ours)
		find_reach(process->file);
	if (set->prints.count && !(is_rationed && stamp > SP_LABELS_UNTIMED)) {
		set->counted_stamp = stamp;
		if (!set->threads && set->idle_ns < time_ns) {
			end_suspension(process, set, time_ns);
			wakes_name(all->woken, set->tokio_task, set->entered_ns, &set->pending);
		}
	}
	set->threads++;
	set->entered_ns = time_ns;
	set->entered_count = arguments[1];
}

static void see_resumed(struct task_process *process, const struct stackpulse_sample *sample)
{
	const struct sp_probe_hit *hit = sp_sample_hit(sample);
	struct set_writer *writer = process->file->build;
	struct spool_wait wait = { .flags = SPOOL_WAIT_SUSPENDED };
	struct label_prints prints;
	const struct set *set;

	process->file->has_left_out |= hit->lost > writer->lost;
	writer->lost = MAX(writer->lost, hit->lost);
	if (hit->argument_count < 4)
		return;
	set = find_set(process, hit->arguments[0]);
	wait.blocked_ns = hit->arguments[2];
	prints_take(&prints, sample);
	if ((set && set->counted_stamp == hit->arguments[1]) || !prints.count ||
	    wait.blocked_ns - 1 >= MIN(sample->record->header.time, SPOOL_WAIT_NS_MAX))
		return;
	wait.sample = task_intern(process, sample, false);
	wait.sample.time_ns -= wait.blocked_ns;
	wait.task = set ? set->number : ++process->last_number;
	task_store_wait(process, wait, MAX(1, (double)hit->arguments[3] / wait.blocked_ns));
}

/* NULL for no set, or if there is no room. */
static struct set *find_next(struct task_process *process, const struct set *current,
			     const uint64_t *arguments)
{
	const struct set_writer *writer = process->file->build;
	const struct sets *all = process->own;
	struct set *set = task_table_find(all->by_address, arguments[0]);
	bool is_new = writer->is_ours ? !arguments[3] : set || process->file->window.is_from_start;

	if (!set && arguments[0])
		set = task_table_add(process, all->by_address, arguments[0], sizeof(*set));
	if (!set)
		return NULL;
	if (!set->number)
		*set = (struct set){ set->address, writer->is_ours ? arguments[2] : 0,
				     ++process->last_number, .has_start = is_new };
	if (!writer->is_ours && set != current && !is_within(process, current, set))
		set->outer = current ? current->address : 0;
	return set;
}

static void see_swap(struct task_process *process, const struct stackpulse_sample *hit)
{
	const struct sets *all = process->own;
	uint32_t tid = hit->record->tid;
	struct thread *thread =
		task_table_find(all->threads, tid)
			?: task_table_add(process, all->threads, tid, sizeof(*thread));
	struct set *current, *next;

	if (!thread)
		return;
	current = find_set(process, thread->set);
	next = find_next(process, current, sp_sample_hit(hit)->arguments);
	if (current && current->threads)
		leave(process, current, next, thread, hit);
	if (!next) {
		task_table_remove(process, all->threads, tid, sizeof(*thread));
		return;
	}
	*thread = (struct thread){ tid, .set = next->address };
	enter(process, next, hit);
}

static void see_free(struct task_process *process, uint64_t address, uint64_t time_ns)
{
	const struct set_writer *writer = process->file->build;
	struct set *set = find_set(process, address);
	const struct sets *all = process->own;
	bool is_late;

	if (!set)
		return;
	/* A future frees its set as soon as it is done, so this one may have been cancelled. */
	is_late = !writer->is_ours && set->prints.count && time_ns > set->idle_ns + PROMPT_FREE_NS;
	if (is_late && set->left_waiting) {
		end_suspension(process, set, time_ns);
		set->ids.time_ns = time_ns;
	}
	store_pending(process, set);
	store_lifetime(process, set, !is_late || set->left_waiting);
	wakes_let_go(process, all->woken, &set->tokio_task);
	*set = (struct set){ .address = address };
	if (writer->is_ours)
		task_table_remove(process, all->by_address, address, sizeof(*set));
}

static void see(struct task_process *process, const struct stackpulse_sample *sample)
{
	const struct sp_probe_hit *hit = sp_sample_hit(sample);
	const struct sets *all = process->own;
	struct thread none = { 0 };
	struct thread *thread = task_table_find(all->threads, sample->record->tid) ?: &none;
	const struct set *current = find_set(process, thread->set);

	switch (hit->probe) {
	case SET_FREE:
		see_free(process, hit->arguments[0], sample->record->header.time);
		break;
	case SET_SWAP:
		see_swap(process, sample);
		break;
	case SET_RESUMED:
		see_resumed(process, sample);
		break;
	case SET_WAKE:
		wakes_see(process, all->woken, sample, current ? current->number : 0,
			  &thread->clones);
		break;
	default:
		clones_add(&thread->clones, hit->arguments[0]);
	}
}

/* A set that has not been freed may yet have no further turn, so no suspension is cut. */
static void stop(struct task_process *process, G_GNUC_UNUSED uint64_t time_ns, enum task_stop why)
{
	const struct sets *all = process->own;
	struct set *set;

	for_each_task(set, all->by_address)
		cancel_outer_pendings(process, set);
	for_each_task(set, all->by_address) {
		store_pending(process, set);
		store_lifetime(process, set, false);
		if (why == TASK_STOP_RECORDING && set->prints.count && !set->threads)
			process->file->has_unfinished = true;
	}
	if (why == TASK_STOP_SPOOL)
		return;
	/* Their frees will go unseen. */
	g_hash_table_remove_all(all->by_address);
	g_hash_table_remove_all(all->threads);
	g_hash_table_remove_all(all->woken);
	sp_claim_force(&process->claim, 0);
}

static void carry(struct task_process *process, struct carrier *carrier)
{
	const struct sets *all = process->own;
	struct set *set;

	for_each_task(set, all->by_address)
		if (set->prints.count)
			carrier_move(carrier, &set->ids);
	wakes_forget_wakers(all->woken);
}

static const struct runtime_tasks tasks = {
	.noun = "tasks",
	.own_prefixes = { "tokio::runtime::task::waker::", "core::task::", "<core::task::",
			  "tokio::util::" },
	.examine = set_probes_examine,
	.create = create,
	.free = free_sets,
	.see = see,
	.stop = stop,
	.carry = carry,
};

const struct runtime runtime_label_sets = { .tasks = &tasks };
