/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_TARGETS_H
#define STACKPULSE_TARGETS_H

#include <linux/llist.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "executables.h"
#include "labels.h"

struct pid_namespace;
struct sp_member;

/* One program image in one process. */
struct sp_identity {
	u64 cookie;
	u32 generation;
	u32 pid;
};

struct sp_targets {
	struct hlist_head *buckets;
	unsigned int bucket_bits;
	struct pid_namespace *pid_ns;

	/* Serialises attaching, so that a member's mark is that of the walk in progress. */
	struct mutex attach_lock;
	u64 last_walk;

	/* Guards all changes. Raw, since probes run where PREEMPT_RT cannot sleep. */
	raw_spinlock_t lock;
	/* Preallocated, since probes cannot allocate. */
	struct sp_member *pool;
	u32 capacity;
	u32 ever_used;
	struct llist_head recycled;
	u64 last_cookie;
	u64 untracked;

	struct sp_executables executables;
};

int sp_targets_find_tracepoints(void);

int sp_targets_init(struct sp_targets *targets, u32 capacity, struct pid_namespace *pid_ns);
void sp_targets_destroy(struct sp_targets *targets);

int sp_targets_attach(struct sp_targets *targets, u32 pid, u32 flags);
int sp_targets_detach(struct sp_targets *targets, u32 pid);
int sp_targets_identify(struct sp_targets *targets, u32 pid, struct sp_identity *identity);
bool sp_targets_next(struct sp_targets *targets, u32 *cursor, struct sp_identity *identity);
int sp_targets_set_labels(struct sp_targets *targets, const struct sp_identity *identity,
			  const struct sp_label_sources *sources);

bool sp_targets_match_current(struct sp_targets *targets, struct sp_identity *identity,
			      struct sp_label_sources *sources);

#endif
