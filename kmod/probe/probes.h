/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_PROBES_H
#define STACKPULSE_PROBES_H

#include <linux/mutex.h>
#include <linux/workqueue.h>
#include <stackpulse/abi.h>

#include "gate.h"

struct file;
struct sp_capture;

struct sp_probes {
	bool running;
	/* Guards the rest, and changes of @running. No handler or filter takes it. */
	struct mutex lock;
	struct list_head list;
	unsigned int count;
	bool must_wait; /* a consumer has gone since the last sp_consumers_wait() */
	struct delayed_work review;
	struct sp_gate gates[STACKPULSE_MAX_GATES];
};

/* Only for a capture with STACKPULSE_CAPTURE_PROBES. */
int sp_probes_add(struct sp_capture *capture, struct file *file,
		  const struct stackpulse_probe *request, const char **reason);
/* These fail only with -ENOENT. */
int sp_probes_remove(struct sp_capture *capture, u32 id, struct stackpulse_probe_counts *counts);
int sp_probes_switch(struct sp_capture *capture, u32 id, bool on);
int sp_probes_count(struct sp_capture *capture, u32 id, struct stackpulse_probe_counts *counts);
/* @request is valid. Fails with -ESTALE or -EOPNOTSUPP. */
int sp_probes_set_gate(struct sp_capture *capture, const struct stackpulse_gate *request,
		       struct stackpulse_gate_state *state);

#ifdef CONFIG_UPROBES
void sp_probes_init(struct sp_capture *capture);
/* On return no process has a breakpoint of this capture's, and no handler is running. */
void sp_probes_destroy(struct sp_capture *capture);
/* After stopping, no handler is writing. */
void sp_probes_set_running(struct sp_capture *capture, bool running);
/* After a request has changed the targets. */
void sp_probes_follow_targets(struct sp_capture *capture);
#else
static inline void sp_probes_init(struct sp_capture *capture)
{
}

static inline void sp_probes_destroy(struct sp_capture *capture)
{
}

static inline void sp_probes_set_running(struct sp_capture *capture, bool running)
{
}

static inline void sp_probes_follow_targets(struct sp_capture *capture)
{
}
#endif

#endif
