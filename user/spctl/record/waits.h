/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Joins the module's waits with their wakers, and stores them. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "spool/writer.h"

#define WAKERS_RECENT_THREADS 1024

struct recent_thread_event {
	uint32_t tid;
	uint32_t thread;
	uint32_t labels;
	uint64_t running_ns; /* when it had those on a CPU */
};

/* Their ids are those of one spool. */
struct wakers {
	GHashTable *by_woken; /* of the threads that have not run yet */
	struct recent_thread_event recent[WAKERS_RECENT_THREADS]; /* for the holders of locks */
};

void wakers_init(struct wakers *wakers);
void wakers_clear(struct wakers *wakers);

/* In all of these, @ids has the thread, labels and any stack of @record, as interned. */
static inline void wakers_see(struct wakers *wakers, const struct stackpulse_sample_record *record,
			      const struct spool_sample *ids)
{
	wakers->recent[record->tid % WAKERS_RECENT_THREADS] =
		(struct recent_thread_event){ record->tid, ids->thread, ids->labels,
					      record->header.time };
}

void wakers_note(struct wakers *wakers, const struct stackpulse_waking_record *record,
		 const struct spool_sample *ids);
/*
 * Returns the time that it adds to the totals. @holder is 0, or the tid that had the lock that it
 * waited for, and so stands in for a timer as its waker.
 */
uint64_t waits_store(struct spool_writer *writer, struct wakers *wakers,
		     const struct stackpulse_wait_record *record, const struct spool_sample *ids,
		     uint32_t holder);
