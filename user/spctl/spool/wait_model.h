/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The waits that a spool holds. Flag values are stored, so they never change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "spool/model.h"

/* It began before the recording did, and is charged from the recording's start. */
#define SPOOL_WAIT_BEFORE_ATTACH (1u << 0)
/* The thread had not run again when the recording ended, and is charged up to then. */
#define SPOOL_WAIT_UNFINISHED (1u << 1)
/* An interrupt woke the thread, as for a timer or a device, so there is no waker. */
#define SPOOL_WAIT_INTERRUPT (1u << 2)
/* The thread never blocked: it was preempted, or it yielded. There is no waker. */
#define SPOOL_WAIT_PREEMPTED (1u << 3)
/* It is a task's time between two turns on a thread. It has no stack, and is never runnable. */
#define SPOOL_WAIT_SUSPENDED (1u << 4)

/* What a goroutine waited for. */
enum spool_wait_reason {
	SPOOL_REASON_NONE = 0,
	SPOOL_REASON_OTHER = 1,
	SPOOL_REASON_MUTEX = 2,
	SPOOL_REASON_CHANNEL = 3,
	SPOOL_REASON_SELECT = 4,
	SPOOL_REASON_NETWORK = 5,
	SPOOL_REASON_SLEEP = 6,
	SPOOL_REASON_COLLECTOR = 7,
	SPOOL_REASON_CONDITION = 8,
	SPOOL_REASON_SEMAPHORE = 9,
	SPOOL_REASON_COUNT,
};

#define SPOOL_WEIGHT_ONE 1024
/* Two years, for either time, with or without its weight. */
#define SPOOL_WAIT_NS_MAX (1ull << 56)

/*
 * A time off the CPU: blocked, then runnable, then running again. It is a thread's, or that of a
 * task, such as a goroutine, which left the thread to others.
 */
struct spool_wait {
	/*
	 * Its start, and the CPU where it ran next or had last run. The stack may have no frames,
	 * under SPOOL_ROOT_NO_USER_STACK.
	 */
	struct spool_sample sample;
	uint64_t blocked_ns;
	uint64_t runnable_ns;
	uint32_t weight; /* the waits that it stands for, times SPOOL_WEIGHT_ONE; at least that */
	uint32_t flags;
	/* Both are 0 if there is no waker or, unless the flags say why, if it is not known. */
	uint32_t waker_thread;
	uint32_t waker_labels; /* at the moment of waking */
	uint32_t waker_stack;  /* likewise, or 0 */
	/* Tasks are numbered from 1 in each process. These are 0 for a thread. */
	uint32_t task, waker_task;
	uint32_t reason; /* enum spool_wait_reason */
};

#define SPOOL_LIFETIME_HAS_START (1u << 0) /* or else it may have begun earlier */
#define SPOOL_LIFETIME_HAS_END (1u << 1)

/* The time for which a task had one set of labels, whether or not it ran. */
struct spool_lifetime {
	uint64_t start_ns, length_ns;
	uint32_t thread, labels;
	uint32_t flags;
};

/* Waits that the recorder could not see. */
struct spool_blind_spot {
	const char *text;	      /* which ones, why, and the remedy */
	uint64_t start_ns, length_ns; /* the length is 0 unless it was only for that time */
};

/* What totals add up for @ns, which is the blocked or the runnable time of @wait. */
static inline uint64_t spool_wait_charge(const struct spool_wait *wait, uint64_t ns)
{
	return ns / SPOOL_WEIGHT_ONE * wait->weight +
	       ns % SPOOL_WEIGHT_ONE * wait->weight / SPOOL_WEIGHT_ONE;
}
