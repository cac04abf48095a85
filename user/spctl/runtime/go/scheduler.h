/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The places in a Go program's scheduler that are probed, and what their hits carry. */
#pragma once

#include "runtime/tasks.h"

/*
 * The end of a wait comes first, so that a process which is getting its breakpoints never shows a
 * beginning without one. A goroutine is its g's address. Its turn is a byte that grows each time it
 * stops running.
 */
enum go_probe {
	GO_RUN,	    /* goroutine, turn, id */
	GO_READY,   /* goroutine, the one that is running or 0 */
	GO_POLLED,  /* 'r', 'w' or their sum; the goroutines that wait to read and to write */
	GO_PREEMPT, /* goroutine, turn, id */
	GO_PARK, /* goroutine, turn, id, reason, where its caller returns to, the probe's address */
	GO_RELABEL, /* goroutine, its labels, id, its new labels */
	GO_PROBE_COUNT,
};

#define GO_STATUS_RUNNABLE 1
#define GO_STATUS_WAITING 4
#define GO_STATUS_SCANNED 0x1000 /* is added while the collector reads its stack */
#define GO_ID_AFTER_STATUS 8

struct go_scheduler {
	uint16_t status, turn; /* offsets in a g */
	uint8_t reasons[64];   /* enum spool_wait_reason, by the runtime's own number */
	/* The function through which mutexes wait, from the place of GO_PARK. */
	uint64_t mutex_distance, mutex_size;
};

void *go_scheduler_examine(int fd, struct sp_gated_probes *found, const char **problem);
