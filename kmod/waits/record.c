// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Writes the records of waits, which begin as a sample does. */
#include <linux/ktime.h>
#include <linux/sched/task_stack.h>

#include "arch/arch.h"
#include "capture.h"
#include "cost.h"

/* One call can wake any number of threads, with interrupts off throughout. */
#define TIME_PER_WAKER_STACK 8
#define WAKER_STACKS_BURST_NS (8 * NSEC_PER_MSEC)

void sp_wait_describe(struct sp_wait *wait, struct sp_capture *capture, struct sp_member *member,
		      struct task_struct *task)
{
	sp_hit_init(&wait->hit, capture, member, task);
	wait->frame_count = sp_arch_sleeper_frames(task, wait->frames, ARRAY_SIZE(wait->frames));
}

void sp_wait_write(struct sp_cpu *cpu, const struct sp_wait *wait, struct task_struct *task)
{
	struct sp_cpu_waits *waits = cpu->waits;
	struct stackpulse_wait_record *record;
	struct sp_draft draft;

	record = sp_ring_begin_other(&cpu->ring, &draft, STACKPULSE_RECORD_WAIT, sizeof(*record));
	if (record) {
		sp_sample_fill(&record->sample, sizeof(*record), cpu, &wait->hit);
		record->wait = wait->times;
		sp_sample_add_frames(&draft, wait->frames, wait->frame_count);
		sp_sample_add_user_state(cpu, &draft, &record->sample, &wait->hit, task, true);
	}
	if (record && sp_ring_commit_other(&cpu->ring, &draft))
		WRITE_ONCE(waits->recorded, waits->recorded + 1);
	else
		WRITE_ONCE(waits->lost, waits->lost + 1);
}

static void add_waker_state(struct sp_cpu *cpu, struct sp_draft *draft,
			    struct stackpulse_sample_record *sample, const struct sp_hit *hit,
			    u64 now)
{
	struct sp_cpu_waits *waits = cpu->waits;
	bool with_stack = (cpu->capture->settings.flags & STACKPULSE_CAPTURE_WAKER_STACKS) &&
			  waits->stacks_paid_ns <= now + WAKER_STACKS_BURST_NS;

	sp_sample_add_user_state(cpu, draft, sample, hit, current, with_stack);
	if (with_stack)
		waits->stacks_paid_ns =
			max(waits->stacks_paid_ns, now) + sp_cost_since(now) * TIME_PER_WAKER_STACK;
}

/* If the record is lost, the wait's waker is not known. */
void sp_wait_write_waking(struct sp_cpu *cpu, struct task_struct *task, u64 woken_ns)
{
	struct sp_capture *capture = cpu->capture;
	struct sp_member *member = sp_targets_match(&capture->targets, current);
	struct stackpulse_waking_record *record;
	struct sp_draft draft;
	struct sp_hit hit;

	sp_hit_init(&hit, capture, member, current);
	/* Nothing is told of a thread outside the opener's namespace. */
	if (!hit.identity.pid)
		return;
	record = sp_ring_begin_other(&cpu->ring, &draft, STACKPULSE_RECORD_WAKING, sizeof(*record));
	if (!record)
		return;
	sp_sample_fill(&record->sample, sizeof(*record), cpu, &hit);
	record->woken_ns = woken_ns;
	record->woken_tid = task_pid_nr_ns(task, capture->pid_ns);
	if (member)
		add_waker_state(cpu, &draft, &record->sample, &hit, woken_ns);
	else
		record->sample.user_state = STACKPULSE_USER_STRANGER;
	sp_ring_commit_other(&cpu->ring, &draft);
}
