/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Who woke one of tokio's tasks. A future that has to wait clones its task's waker, so that tells
 * which task a set of labels is in.
 */
#pragma once

#include "runtime/tasks.h"

struct wake {
	struct spool_sample ids; /* no thread if they are not known */
	uint32_t task;
};

/* What one turn of a set on a thread has cloned. Starts as zeros. */
struct clones {
	uint64_t task;
	bool is_doubtful; /* it cloned others too, or woke that one itself */
};

void clones_add(struct clones *clones, uint64_t task);

/* Makes *@held, which may be 0, the task of @clones if that has one. @table has all held ones. */
void wakes_hold(struct task_process *process, GHashTable *table, uint64_t *held,
		const struct clones *clones);
void wakes_let_go(struct task_process *process, GHashTable *table, uint64_t *held);

/* For a hit of SET_WAKE, by the task with the number @waker, which has made @clones. */
void wakes_see(const struct task_process *process, GHashTable *table,
	       const struct stackpulse_sample *hit, uint32_t waker, struct clones *clones);

/* Gives @wait its waker, if only one has woken @task since @since_ns. */
void wakes_name(GHashTable *table, uint64_t task, uint64_t since_ns, struct spool_wait *wait);

/* Their ids are of a spool that has ended. */
void wakes_forget_wakers(GHashTable *table);
