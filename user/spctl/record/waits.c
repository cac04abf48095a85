// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/waits.h"

G_STATIC_ASSERT(SPOOL_WEIGHT_ONE == STACKPULSE_WEIGHT_ONE);

struct waker {
	uint64_t woken_ns;
	uint32_t thread;
	uint32_t labels;
	uint32_t stack;
};

void wakers_init(struct wakers *wakers)
{
	*wakers = (struct wakers){ .by_woken = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void wakers_clear(struct wakers *wakers)
{
	g_hash_table_unref(wakers->by_woken);
}

void wakers_note(struct wakers *wakers, const struct stackpulse_waking_record *record,
		 const struct spool_sample *ids)
{
	struct waker waker = { record->woken_ns, ids->thread, ids->labels, ids->stack };

	g_hash_table_insert(wakers->by_woken, GUINT_TO_POINTER(record->woken_tid),
			    g_memdup2(&waker, sizeof(waker)));
}

static void take_waker(struct wakers *wakers, const struct stackpulse_wait_record *record,
		       struct spool_wait *wait)
{
	g_autofree struct waker *waker = NULL;

	g_hash_table_steal_extended(wakers->by_woken, GUINT_TO_POINTER(record->sample.tid), NULL,
				    (void **)&waker);
	/* It may be that of an earlier wait, which was lost. */
	if (waker && waker->woken_ns == wait->sample.time_ns + wait->blocked_ns) {
		wait->waker_thread = waker->thread;
		wait->waker_labels = waker->labels;
		wait->waker_stack = waker->stack;
	}
}

/* Its labels are known only if it was seen on a CPU during the wait. */
static void take_holder(struct spool_writer *writer, const struct wakers *wakers, uint32_t tid,
			struct spool_wait *wait)
{
	const struct recent_thread_event *holder = &wakers->recent[tid % WAKERS_RECENT_THREADS];

	wait->flags &= ~SPOOL_WAIT_INTERRUPT;
	if (holder->tid != tid)
		return;
	wait->waker_thread = holder->thread;
	wait->waker_labels =
		holder->running_ns >= wait->sample.time_ns
			? holder->labels
			: spool_intern_labels(writer, SPOOL_LABELS_UNREADABLE, NULL, 0);
}

static uint32_t flags_of(uint32_t flags)
{
	return (flags & STACKPULSE_WAIT_BEFORE_START ? SPOOL_WAIT_BEFORE_ATTACH : 0) |
	       (flags & STACKPULSE_WAIT_UNFINISHED ? SPOOL_WAIT_UNFINISHED : 0) |
	       (flags & STACKPULSE_WAIT_INTERRUPT ? SPOOL_WAIT_INTERRUPT : 0) |
	       (flags & STACKPULSE_WAIT_PREEMPTED ? SPOOL_WAIT_PREEMPTED : 0);
}

static uint64_t store(struct spool_writer *writer, const struct spool_wait *wait)
{
	if (!wait->weight)
		return 0;
	spool_add_wait(writer, wait);
	return spool_wait_charge(wait, wait->blocked_ns + wait->runnable_ns);
}

uint64_t waits_store(struct spool_writer *writer, struct wakers *wakers,
		     const struct stackpulse_wait_record *record, const struct spool_sample *ids,
		     uint32_t holder)
{
	const struct stackpulse_wait *times = &record->wait;
	struct spool_wait wait = {
		.sample = { times->start_ns, ids->cpu, ids->thread, ids->stack, ids->labels },
		.blocked_ns = times->blocked_ns,
		.runnable_ns = times->runnable_ns,
		.weight = times->blocked_weight,
		.flags = flags_of(times->flags),
	};
	uint64_t charged;

	take_waker(wakers, record, &wait);
	if (holder && (wait.flags & SPOOL_WAIT_INTERRUPT))
		take_holder(writer, wakers, holder, &wait);
	if (times->blocked_weight == times->runnable_weight)
		return store(writer, &wait);

	/* A spool's wait has one weight, so each time becomes a wait of its own. */
	wait.runnable_ns = 0;
	charged = store(writer, &wait);
	wait.sample.time_ns += wait.blocked_ns;
	wait.blocked_ns = 0;
	wait.runnable_ns = times->runnable_ns;
	wait.weight = times->runnable_weight;
	return charged + store(writer, &wait);
}
