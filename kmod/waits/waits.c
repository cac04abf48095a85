// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Times the members' waits, from probes on the scheduler. A thread's stack and labels stay as they
 * are while it waits, so they are taken as it runs again: the wait's length is known by then, and a
 * short one can be passed over before it costs anything.
 *
 * The probes run under the scheduler's locks, with interrupts off. They wake nobody.
 */
#include <linux/sched/task_stack.h>
#include <linux/timekeeping.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "capture.h"
#include "compat.h"
#include "targets/tracepoints.h"

/* An exiting thread may have made its last switch, after which nothing would remove its waiter. */
static struct sp_member *find_member(struct sp_capture *capture, struct task_struct *task)
{
	if (task->flags & (PF_KTHREAD | PF_EXITING))
		return NULL;
	return sp_members_find(&capture->targets.members, task->signal);
}

/* A thread as the probes see it. It is looked up once, and most strangers cost no more. */
struct subject {
	struct task_struct *task;
	struct sp_member *member;	 /* its process, or NULL */
	struct sp_waiter_bucket *bucket; /* NULL if it has no waiter, and is to get none */
};

static __always_inline struct subject look_up(struct sp_capture *capture, struct task_struct *task)
{
	struct sp_waiter_bucket *bucket = sp_waiters_bucket(&capture->waits.waiters, task);
	struct sp_member *member = find_member(capture, task);

	/* An exiting or detached thread may still have a waiter. */
	return (struct subject){ task, member,
				 member || !hlist_empty(&bucket->list) ? bucket : NULL };
}

/* Kept for each process, so that one with too many threads spoils no other's first waits. */
static bool has_left_out(struct sp_capture *capture, struct sp_member *member)
{
	return READ_ONCE(member->left_out_run) == capture->waits.start_ns;
}

bool sp_waits_left_out(struct sp_capture *capture, struct task_struct *task)
{
	struct sp_member *member = find_member(capture, task);

	return member && has_left_out(capture, member);
}

static noinline struct sp_waiter *add_waiter(struct sp_capture *capture, struct sp_member *member,
					     struct task_struct *task)
{
	struct sp_waiter *waiter;

	if (!member)
		return NULL;
	waiter = sp_waiters_add(&capture->waits.waiters, task,
				sp_targets_take(&capture->targets, member, task));
	if (!waiter && !has_left_out(capture, member))
		WRITE_ONCE(member->left_out_run, capture->waits.start_ns);
	return waiter;
}

static noinline struct sp_waiter *adopt_sleeper(struct sp_capture *capture,
						struct sp_member *member, struct task_struct *task)
{
	bool has_run = task->nvcsw + task->nivcsw;
	struct sp_waits *waits = &capture->waits;
	struct sp_waiter *waiter;
	u64 since_ns;

	/* A thread that was left out has no waiter either, and may have run at any time since. */
	if (!member || (has_run && has_left_out(capture, member)))
		return NULL;
	waiter = add_waiter(capture, member, task);
	if (!waiter)
		return NULL;
	since_ns = max(waits->start_ns, member->joined_ns);
	waiter->left_ns = max(since_ns, task->start_time);
	/* A new thread is born runnable. */
	waiter->flags = has_run ? STACKPULSE_WAIT_BEFORE_START : STACKPULSE_WAIT_PREEMPTED;
	return waiter;
}

static struct sp_waiter *find_sleeper(struct sp_capture *capture, const struct subject *subject)
{
	struct sp_waiter *waiter = sp_waiters_find(subject->bucket, subject->task);

	if (!waiter && !sp_task_on_cpu(subject->task))
		waiter = adopt_sleeper(capture, subject->member, subject->task);
	return waiter && waiter->left_ns ? waiter : NULL;
}

struct sp_waiter *sp_waits_find_sleeper(struct sp_capture *capture, struct sp_waiter_bucket *bucket,
					struct task_struct *task)
{
	return find_sleeper(capture, &(struct subject){ task, find_member(capture, task), bucket });
}

/* Its process, if it is a target. An exiting thread's last wait counts too. */
static struct sp_member *target_of(struct sp_capture *capture, const struct subject *subject)
{
	if (!subject->member)
		return sp_targets_match(&capture->targets, subject->task);
	return sp_targets_take(&capture->targets, subject->member, subject->task) ? subject->member
										  : NULL;
}

/* NULL on a CPU that was added after the rings were made, where waits are only timed. */
static struct sp_cpu *this_ring_cpu(struct sp_capture *capture)
{
	return capture->cpus[smp_processor_id()];
}

static void leave_cpu(struct sp_capture *capture, const struct subject *subject, unsigned int state,
		      u64 now)
{
	struct sp_waiter_bucket *bucket = subject->bucket;
	struct task_struct *task = subject->task;
	struct sp_waiter *waiter;

	raw_spin_lock(&bucket->lock);
	waiter = sp_waiters_find(bucket, task) ?: add_waiter(capture, subject->member, task);
	if (waiter && unlikely(state == TASK_DEAD)) {
		sp_waiters_remove(&capture->waits.waiters, waiter);
	} else if (waiter) {
		waiter->left_ns = now;
		waiter->woken_ns = 0;
		waiter->blocked_weight = 0;
		waiter->flags = state == TASK_RUNNING ? STACKPULSE_WAIT_PREEMPTED : 0;
	}
	raw_spin_unlock(&bucket->lock);
}

/* Runs as soon as the switch is done and interrupts are back on. */
static void finish_resumed(struct irq_work *work)
{
	struct sp_cpu_waits *waits = container_of(work, struct sp_cpu_waits, work);
	struct pt_regs *user = task_pt_regs(current);
	/* The interrupt can be late. */
	bool in_place = waits->task == current && waits->user_pc == instruction_pointer(user) &&
			waits->user_sp == user_stack_pointer(user);

	rcu_read_lock();
	sp_wait_write(waits->cpu, &waits->resumed, in_place ? current : NULL);
	rcu_read_unlock();
	waits->task = NULL;
}

static noinline void record_resumed(struct sp_cpu *cpu, struct task_struct *task,
				    struct sp_member *member, const struct stackpulse_wait *times)
{
	struct sp_cpu_waits *waits = cpu->waits;

	if (waits->task) {
		WRITE_ONCE(waits->lost, waits->lost + 1);
		return;
	}
	waits->task = task;
	waits->user_pc = instruction_pointer(task_pt_regs(task));
	waits->user_sp = user_stack_pointer(task_pt_regs(task));
	waits->resumed.times = *times;
	sp_wait_describe(&waits->resumed, cpu->capture, member, task);
	irq_work_queue(&waits->work);
}

static void enter_cpu(struct sp_capture *capture, const struct subject *subject, u64 now)
{
	struct sp_waiter_bucket *bucket = subject->bucket;
	struct sp_cpu *cpu = this_ring_cpu(capture);
	struct stackpulse_wait times;
	struct sp_waiter *waiter;
	struct sp_member *member;

	raw_spin_lock(&bucket->lock);
	waiter = find_sleeper(capture, subject);
	if (waiter) {
		sp_waiter_times(waiter, now, &times);
		waiter->left_ns = 0;
	}
	raw_spin_unlock(&bucket->lock);

	if (!cpu || (!waiter && !(subject->member && has_left_out(capture, subject->member))))
		return;
	member = target_of(capture, subject);
	if (!member)
		return;
	if (!waiter) {
		WRITE_ONCE(cpu->waits->untracked, cpu->waits->untracked + 1);
		return;
	}
	/* The two times are drawn apart, unless the record is certain anyway. */
	times.runnable_weight =
		times.blocked_weight == STACKPULSE_WEIGHT_ONE
			? STACKPULSE_WEIGHT_ONE
			: sp_budget_draw(&cpu->waits->budget, now, times.runnable_ns);
	if (times.blocked_weight || times.runnable_weight)
		record_resumed(cpu, subject->task, member, &times);
}

static bool is_timing(struct sp_capture *capture)
{
	/* Pairs with sp_waits_start(). */
	return smp_load_acquire(&capture->waits.timing);
}

static __always_inline void note_switch(struct sp_capture *capture, struct task_struct *prev,
					struct task_struct *next, unsigned int prev_state)
{
	struct subject leaving, entering;
	u64 now = 0;

	if (!is_timing(capture))
		return;
	rcu_read_lock();
	leaving = look_up(capture, prev);
	entering = look_up(capture, next);
	if (leaving.bucket || entering.bucket)
		now = ktime_get_mono_fast_ns();
	if (leaving.bucket)
		leave_cpu(capture, &leaving, prev_state, now);
	if (entering.bucket)
		enter_cpu(capture, &entering, now);
	rcu_read_unlock();
}

#ifdef HAVE_SWITCH_PREV_STATE
static void on_switch(void *capture, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	note_switch(capture, prev, next, preempt ? TASK_RUNNING : prev_state);
}
#else
static void on_switch(void *capture, bool preempt, struct task_struct *prev,
		      struct task_struct *next)
{
	note_switch(capture, prev, next, preempt ? TASK_RUNNING : sp_task_state(prev));
}
#endif

/* Returns the time of the waking if its waker is to be recorded, or else 0. */
static u64 note_waking(struct sp_capture *capture, struct sp_waiter *waiter,
		       const struct subject *subject)
{
	struct sp_cpu *cpu = this_ring_cpu(capture);
	u64 now = max(ktime_get_mono_fast_ns(), waiter->left_ns);

	waiter->woken_ns = now;
	if (!cpu || !target_of(capture, subject))
		return 0;
	waiter->blocked_weight = sp_budget_draw(&cpu->waits->budget, now, now - waiter->left_ns);
	if (!in_task())
		waiter->flags |= STACKPULSE_WAIT_INTERRUPT;
	return in_task() && waiter->blocked_weight ? now : 0;
}

/*
 * Unlike sched_wakeup, this runs in the waker. It can come before the thread has left the CPU, and
 * then the whole wait counts as runnable.
 */
static void on_waking(void *capture, struct task_struct *task)
{
	struct sp_waiter *waiter;
	struct subject subject;
	u64 woken_ns = 0;

	/* Only a thread that wakes itself can have interrupts on. */
	if (task == current || !is_timing(capture))
		return;
	rcu_read_lock();
	subject = look_up(capture, task);
	if (subject.bucket) {
		raw_spin_lock(&subject.bucket->lock);
		waiter = find_sleeper(capture, &subject);
		if (waiter && !waiter->woken_ns && !(waiter->flags & STACKPULSE_WAIT_PREEMPTED))
			woken_ns = note_waking(capture, waiter, &subject);
		raw_spin_unlock(&subject.bucket->lock);
	}
	/* Not deferred, or the wait's own record could come first. */
	if (woken_ns)
		sp_wait_write_waking(this_ring_cpu(capture), task, woken_ns);
	rcu_read_unlock();
}

static struct sp_hook wait_hooks[] = {
	{ "sched_switch", on_switch },
	{ "sched_waking", on_waking },
	{},
};

int sp_waits_find_tracepoints(void)
{
	/* Registration is untyped, so have the compiler check the prototypes here. */
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_waking(on_waking);
	return sp_hooks_find(wait_hooks);
}

static int allocate_cpu_waits(struct sp_capture *capture)
{
	struct sp_cpu *cpu;
	unsigned int number;

	for_each_ring(capture, number, cpu) {
		cpu->waits =
			kzalloc_node(sizeof(*cpu->waits), GFP_KERNEL_ACCOUNT, cpu_to_node(number));
		if (!cpu->waits)
			return -ENOMEM;
		cpu->waits->cpu = cpu;
		/* Hard, or PREEMPT_RT would run it in a thread of its own. */
		cpu->waits->work = IRQ_WORK_INIT_HARD(finish_resumed);
		sp_budget_init(&cpu->waits->budget, capture->settings.wait_rate);
	}
	return 0;
}

int sp_waits_init(struct sp_capture *capture)
{
	int err;

	if (!capture->settings.wait_rate)
		return 0;
	err = sp_waiters_init(&capture->waits.waiters, capture->settings.max_processes);
	if (!err)
		err = allocate_cpu_waits(capture);
	if (!err)
		err = sp_hooks_register(wait_hooks, capture);
	if (err)
		sp_waiters_destroy(&capture->waits.waiters);
	return err;
}

void sp_waits_destroy(struct sp_capture *capture)
{
	if (!capture->settings.wait_rate)
		return;
	sp_hooks_unregister(wait_hooks, capture);
	sp_waiters_destroy(&capture->waits.waiters);
}

void sp_waits_start(struct sp_capture *capture)
{
	if (!capture->settings.wait_rate)
		return;
	/* Threads have come and gone unseen since an earlier run. */
	sp_waiters_clear(&capture->waits.waiters);
	capture->waits.paused_cut_id = 0;
	capture->waits.start_ns = ktime_get_mono_fast_ns();
	/* Pairs with is_timing(). */
	smp_store_release(&capture->waits.timing, true);
}

void sp_waits_stop(struct sp_capture *capture)
{
	struct sp_cpu *cpu;
	unsigned int number;

	if (!capture->waits.timing)
		return;
	WRITE_ONCE(capture->waits.timing, false);
	/* The probes test it with interrupts off. */
	synchronize_rcu();
	for_each_ring(capture, number, cpu)
		irq_work_sync(&cpu->waits->work);
}
