// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "wakes.h"

struct woken {
	uint64_t task; /* first, as the key */
	uint32_t holders;
	struct wake last;
	uint64_t other_ns; /* of the last wake by someone else */
};

void clones_add(struct clones *clones, uint64_t task)
{
	clones->is_doubtful |= clones->task && clones->task != task;
	clones->task = task;
}

void wakes_let_go(struct task_process *process, GHashTable *table, uint64_t *held)
{
	struct woken *woken = task_table_find(table, *held);

	if (woken && !--woken->holders)
		task_table_remove(process, table, *held, sizeof(*woken));
	*held = 0;
}

void wakes_hold(struct task_process *process, GHashTable *table, uint64_t *held,
		const struct clones *clones)
{
	struct woken *woken;

	if (!clones->task || clones->task == *held)
		return;
	wakes_let_go(process, table, held);
	if (clones->is_doubtful)
		return;
	woken = task_table_find(table, clones->task)
			?: task_table_add(process, table, clones->task, sizeof(*woken));
	if (!woken)
		return;
	woken->holders++;
	*held = clones->task;
}

void wakes_see(const struct task_process *process, GHashTable *table,
	       const struct stackpulse_sample *hit, uint32_t waker, struct clones *clones)
{
	uint64_t task = sp_sample_hit(hit)->arguments[0];
	struct woken *woken = task_table_find(table, task);
	struct wake wake;

	clones->is_doubtful |= clones->task == task;
	if (!woken)
		return;
	wake = (struct wake){ task_intern(process, hit, true), waker };
	if (wake.task != woken->last.task || wake.ids.labels != woken->last.ids.labels)
		woken->other_ns = woken->last.ids.time_ns;
	woken->last = wake;
}

void wakes_name(GHashTable *table, uint64_t task, uint64_t since_ns, struct spool_wait *wait)
{
	const struct woken *woken = task_table_find(table, task);

	if (!woken || woken->last.ids.time_ns < since_ns || woken->other_ns >= since_ns)
		return;
	wait->waker_thread = woken->last.ids.thread;
	wait->waker_labels = woken->last.ids.labels;
	wait->waker_stack = woken->last.ids.stack;
	wait->waker_task = woken->last.task;
}

void wakes_forget_wakers(GHashTable *table)
{
	struct woken *woken;

	for_each_task(woken, table)
		woken->last = (struct wake){ .ids.time_ns = woken->last.ids.time_ns };
}
