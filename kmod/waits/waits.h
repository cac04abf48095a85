/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_WAITS_H
#define STACKPULSE_WAITS_H

#include "budget.h"
#include "sample.h"
#include "waiters.h"

struct sp_capture;

/* A wait that has ended or was cut, and what is known of its thread without the user's memory. */
struct sp_wait {
	struct stackpulse_wait times;
	struct sp_hit hit;
	unsigned int frame_count;
	unsigned long frames[STACKPULSE_MAX_KERNEL_FRAMES];
};

/* One CPU's part. Only that CPU changes it, with interrupts off. */
struct sp_cpu_waits {
	struct sp_cpu *cpu;
	struct sp_wait_budget budget;
	u64 recorded;
	u64 lost;
	u64 untracked;

	/* The thread being switched in, whose memory can be read only once that is done. */
	struct irq_work work;
	const struct task_struct *task; /* only compared; NULL while the slot is free */
	unsigned long user_pc;
	unsigned long user_sp;
	struct sp_wait resumed;
	u64 stacks_paid_ns; /* when the wakers' stacks so far will have been earned */
};

struct sp_waits {
	struct sp_waiters waiters;
	bool timing;
	u64 start_ns;
	u64 untracked_at_cuts;
	/* Where a cut that waits for the reader goes on, or 0. Under the capture's lock. */
	int paused_cut_id;
	u64 paused_cut_ns;
};

int sp_waits_find_tracepoints(void);

/* These do nothing for a capture without waits. */
int sp_waits_init(struct sp_capture *capture);
void sp_waits_destroy(struct sp_capture *capture);
void sp_waits_start(struct sp_capture *capture);
/* On return, no more records come. */
void sp_waits_stop(struct sp_capture *capture);

/* Records the waits in progress that began before @time_ns. EAGAIN: a ring needs reading first. */
int sp_waits_cut(struct sp_capture *capture, u64 time_ns);

/*
 * The rest is between the wait*.c files, and needs RCU, and interrupts off.
 *
 * Needs the lock of @bucket, which is @task's. Returns its waiter if it is in a wait and has left
 * the CPU. One is made for a member's thread that has not run since timing began.
 */
struct sp_waiter *sp_waits_find_sleeper(struct sp_capture *capture, struct sp_waiter_bucket *bucket,
					struct task_struct *task);

/* Whether @task, if it has no waiter, may have been refused one in this run. */
bool sp_waits_left_out(struct sp_capture *capture, struct task_struct *task);

/* @task is a target in @member, and cannot run meanwhile. */
void sp_wait_describe(struct sp_wait *wait, struct sp_capture *capture, struct sp_member *member,
		      struct task_struct *task);
/* Current's address space must be that of @task, which is NULL if it has run on since. */
void sp_wait_write(struct sp_cpu *cpu, const struct sp_wait *wait, struct task_struct *task);
/* Current is waking @task. */
void sp_wait_write_waking(struct sp_cpu *cpu, struct task_struct *task, u64 woken_ns);

#endif
