/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_CAPTURE_H
#define STACKPULSE_CAPTURE_H

#include <linux/mutex.h>
#include <linux/wait.h>

#include "counters/clock.h"
#include "counters/event.h"
#include "counters/jitter.h"
#include "read/stack_reads.h"
#include "probe/probes.h"
#include "ring.h"
#include "sample.h"
#include "stack/rules.h"
#include "targets/targets.h"
#include "waits/waits.h"

struct sp_settings {
	u32 event_type;
	u64 event_config;
	u32 event_flags;
	u32 other_types[STACKPULSE_MAX_EVENT_TYPES];
	unsigned int other_type_count;
	u64 period;
	u32 flags; /* STACKPULSE_CAPTURE_* */
	u32 ring_size;
	u32 watermark;
	u32 stack_size;
	u32 max_processes;
	enum stackpulse_unwind unwind;
	u32 rule_memory;
	u32 wait_rate; /* 0 if waits are not recorded */
};

static inline bool sp_walks_by_rules(const struct sp_settings *settings)
{
	return settings->unwind == STACKPULSE_UNWIND_AUTO ||
	       settings->unwind == STACKPULSE_UNWIND_COMPARE;
}

struct sp_cpu {
	struct sp_capture *capture;
	struct sp_ring ring;
	struct perf_event *counter; /* NULL under the software clock, and while it is offline */
	struct sp_clock clock;
	struct sp_jitter jitter;
	s64 events_left; /* until a software counter's next sample */
	u64 throttled;
	struct sp_walker *walker; /* NULL unless stacks are walked by rules */
	struct sp_known_objects *known_objects;
	struct sp_deferred deferred;
	struct sp_cpu_waits *waits; /* NULL unless they are recorded */
};

/* Lives as long as its open file. */
struct sp_capture {
	struct list_head node;
	u32 id;
	struct pid *owner;
	struct pid_namespace *pid_ns;
	wait_queue_head_t readers;

	/* Apart from @lock, which would otherwise be held across page faults. */
	struct mutex read_lock;
	unsigned int next_read_cpu;

	/* Serialises changes of @state. What follows it is set once, before it leaves NEW. */
	struct mutex lock;
	enum stackpulse_state state;
	struct sp_settings settings;
	struct sp_cpu **cpus; /* by number; NULL where a CPU has no ring */
	cpumask_var_t sampled_cpus;
	unsigned long ring_pages;
	struct sp_rules rules;
	struct sp_probes probes;
	struct sp_targets targets;
	struct sp_event event;
	struct sp_waits waits;
};

#define for_each_ring(capture, number, cpu) \
	for ((number) = 0; ((cpu) = sp_capture_next_cpu(capture, &(number))); (number)++)

static inline struct sp_cpu *sp_capture_next_cpu(struct sp_capture *capture, unsigned int *number)
{
	for (; *number < nr_cpu_ids; ++*number)
		if (capture->cpus[*number])
			return capture->cpus[*number];
	return NULL;
}

static inline enum stackpulse_state sp_capture_state(const struct sp_capture *capture)
{
	/* Pairs with set_state(): the rings, and at STOPPED their last records, are visible. */
	return smp_load_acquire(&capture->state);
}

struct sp_capture *sp_capture_create(void);
void sp_capture_destroy(struct sp_capture *capture);
int sp_capture_configure(struct sp_capture *capture, const struct sp_settings *settings,
			 const struct cpumask *sampled_cpus, const char **reason);
void sp_capture_start(struct sp_capture *capture);
void sp_capture_stop(struct sp_capture *capture);

/* Calls @visit on each capture, oldest first, until it fails. */
int sp_capture_for_each(int (*visit)(struct sp_capture *capture, void *data), void *data);

#endif
