// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Keeps a capture's members current, from probes on fork, exec and free. */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "cputime.h"
#include "lifecycle.h"
#include "targets.h"
#include "tracepoints.h"

/* The flags that @member hands down to a process that it forks. */
static u32 inheritance(const struct sp_member *member)
{
	if (!member || !(member->flags & STACKPULSE_ATTACH_CHILDREN))
		return 0;
	return member->flags &
	       (SP_MEMBER_TARGET | STACKPULSE_ATTACH_CHILDREN | STACKPULSE_ATTACH_ON_EXEC);
}

/* Fork copies them with the memory. @child may be NULL. */
static void hand_down_breakpoints(struct sp_targets *targets, const struct sp_member *parent,
				  struct sp_member *child, const struct task_struct *task)
{
	enum sp_breakpoints breakpoints = READ_ONCE(parent->breakpoints);

	if (child)
		WRITE_ONCE(child->breakpoints, breakpoints);
	else if (breakpoints != SP_NO_BREAKPOINTS)
		targets->first_stray_ns = min(targets->first_stray_ns, task->start_time);
}

static void on_fork(void *data, struct task_struct *forker, struct task_struct *task)
{
	struct sp_targets *targets = data;
	struct sp_member *parent, *child = NULL;
	unsigned long irq_flags;
	u32 flags;

	if (task->signal == forker->signal)
		return;
	rcu_read_lock();
	/* Locking even for a stranger orders its fork against an attach that is walking past it. */
	raw_spin_lock_irqsave(&targets->members.lock, irq_flags);
	parent = sp_members_find(&targets->members, forker->signal);
	flags = inheritance(parent) ?: inheritance(sp_members_find(&targets->members, forker));
	if (parent && sp_selectors_adopt_for(&targets->selectors, forker))
		flags = SP_MEMBER_TARGET | STACKPULSE_ATTACH_CHILDREN;
	if (flags || targets->selectors.count)
		child = sp_targets_adopt(targets, task, flags);
	if (child)
		child->charged_ns = 0;
	if (parent)
		hand_down_breakpoints(targets, parent, child, task);
	if (parent && child) {
		sp_member_set_sources(child, &parent->sources);
		sp_member_inherit_recipes(child, parent);
	}
	raw_spin_unlock_irqrestore(&targets->members.lock, irq_flags);
	rcu_read_unlock();
}

static void end_wait_for_exec(struct sp_member *member, struct task_struct *task)
{
	if (!member || !(member->flags & STACKPULSE_ATTACH_ON_EXEC))
		return;
	WRITE_ONCE(member->flags, member->flags & ~STACKPULSE_ATTACH_ON_EXEC);
	sp_cputime_begin(member, task);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct sp_targets *targets = data;
	struct sp_member *member, *thread;
	struct sp_label_sources sources;
	unsigned long irq_flags;

	sp_executables_find(&targets->executables, bprm->file, &sources);
	rcu_read_lock();
	raw_spin_lock_irqsave(&targets->members.lock, irq_flags);
	member = sp_members_find(&targets->members, task->signal);
	thread = sp_members_find(&targets->members, task);
	if (member) {
		sp_member_set_sources(member, &sources);
		sp_member_set_code_map(member, NULL);
		sp_member_inherit_recipes(member, NULL);
		member->identity.generation++;
		WRITE_ONCE(member->cmdline_due, jiffies);
	}
	/* Exec gives a thread its leader's id. */
	if (member && thread)
		thread->identity.pid = member->identity.pid;
	end_wait_for_exec(member, task);
	end_wait_for_exec(thread, task);
	if (member)
		WRITE_ONCE(member->breakpoints, sp_targets_take(targets, member, task)
							? SP_ALL_BREAKPOINTS
							: SP_NO_BREAKPOINTS);
	raw_spin_unlock_irqrestore(&targets->members.lock, irq_flags);
	rcu_read_unlock();
}

static void forget(struct sp_targets *targets, const void *key, struct task_struct *task)
{
	struct sp_members *members = &targets->members;
	struct sp_member *member;
	unsigned long irq_flags;

	rcu_read_lock();
	raw_spin_lock_irqsave(&members->lock, irq_flags);
	member = sp_members_find(members, key);
	if (member) {
		sp_cputime_end(targets, member, task);
		sp_member_remove(member);
	}
	raw_spin_unlock_irqrestore(&members->lock, irq_flags);
	rcu_read_unlock();
}

static void on_free(void *data, struct task_struct *task)
{
	struct sp_targets *targets = data;

	/* An attach that found the task set this a grace period ago. */
	if (READ_ONCE(targets->has_threads))
		forget(targets, task, task);
	/* The leader is released last, and one that exec has replaced no longer counts as one. */
	if (thread_group_leader(task))
		forget(targets, task->signal, task);
}

static struct sp_hook lifecycle_hooks[] = {
	{ "sched_process_free", on_free },
	{ "sched_process_exec", on_exec },
	{ "sched_process_fork", on_fork },
	{},
};

int sp_lifecycle_find_tracepoints(void)
{
	/* Registration is untyped, so have the compiler check the prototypes here. */
	check_trace_callback_type_sched_process_free(on_free);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_sched_process_fork(on_fork);
	return sp_hooks_find(lifecycle_hooks);
}

int sp_lifecycle_follow(struct sp_targets *targets)
{
	return sp_hooks_register(lifecycle_hooks, targets);
}

void sp_lifecycle_unfollow(struct sp_targets *targets)
{
	sp_hooks_unregister(lifecycle_hooks, targets);
}
