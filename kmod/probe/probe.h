/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_PROBE_H
#define STACKPULSE_PROBE_H

/* One probe, for this folder's own use. */

#include <linux/atomic.h>
#include <linux/path.h>
#include <stackpulse/abi.h>

#include "consumer.h"
#include "gate.h"

struct sp_capture;
struct sp_targets;

struct sp_probe {
	struct sp_consumer consumer;
	struct sp_capture *capture;
	struct stackpulse_probe request;
	struct sp_gate *gate; /* or NULL */
	bool is_on;
	bool is_registered;
	bool is_spare; /* an older twin records its hits */
	u64 __percpu *recorded;

	atomic64_t lost;
	struct list_head node;
	/* A uprobe holds neither its inode nor that one's file system. */
	struct path path;
	struct inode *inode;
	struct timespec64 modified;
	loff_t size;
	struct sp_consumer visitor; /* see replant() */
};

/* A spare's gate is not charged, so it must not keep the breakpoint that its twin's would drop. */
static inline bool sp_probe_is_on(const struct sp_probe *probe)
{
	return READ_ONCE(probe->is_on) &&
	       !(probe->gate && (sp_gate_is_shut(probe->gate) || READ_ONCE(probe->is_spare)));
}

bool sp_arguments_are_valid(const struct stackpulse_probe *request);
/* Returns a bit for each of @values that could be read. */
u32 sp_arguments_read(const struct stackpulse_probe *request, const struct pt_regs *regs,
		      u64 *values);

/* Records current's hit. False if it is no target, or the probe is idle. */
bool sp_probe_hit(struct sp_probe *probe, struct pt_regs *regs);

/* The place may then lie inside an instruction. */
bool sp_probe_is_overwritten(const struct sp_probe *probe);
/* The kernel asks as anyone maps the file, and as any of the place's consumers comes or goes. */
bool sp_probe_belongs_in(const struct sp_consumer *consumer, struct mm_struct *mm);
/* Whether some process has the wrong breakpoints. If so, the caller must set them all right. */
bool sp_scope_review(struct sp_targets *targets);

#endif
