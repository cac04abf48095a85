// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which address spaces are to have a capture's breakpoints, and whether they have them. */
#include <linux/mm_types.h>
#include <linux/sched/signal.h>

#include "capture.h"
#include "compat.h"
#include "probe.h"

/* Exec maps the new program before it ends a member's wait. */
static bool is_target_after_exec(struct sp_targets *targets, const void *key)
{
	const struct sp_member *member = sp_members_find(&targets->members, key);

	return member && (READ_ONCE(member->flags) & SP_MEMBER_TARGET);
}

static bool has_target(struct sp_targets *targets, const struct sp_member *process,
		       struct task_struct *task)
{
	struct task_struct *thread;

	/* Not only for current: a replanting would take the new program's breakpoints out again. */
	if (task->in_execve &&
	    (is_target_after_exec(targets, task->signal) || is_target_after_exec(targets, task)))
		return true;
	for_each_thread(task, thread)
		if (sp_targets_take(targets, process, thread))
			return true;
	return false;
}

static enum sp_breakpoints due_to(struct sp_targets *targets, const struct sp_member *process,
				  struct task_struct *task)
{
	return has_target(targets, process, task) ? SP_ALL_BREAKPOINTS : SP_NO_BREAKPOINTS;
}

/* The kernel acts on the answer, but only for one probe. */
static bool answer_for(struct sp_targets *targets, struct task_struct *task)
{
	struct sp_member *process = sp_members_find(&targets->members, task->signal);
	enum sp_breakpoints due;

	if (!process)
		return false;
	due = due_to(targets, process, task);
	if (READ_ONCE(process->breakpoints) != due)
		WRITE_ONCE(process->breakpoints, SP_SOME_BREAKPOINTS);
	return due == SP_ALL_BREAKPOINTS;
}

/* Of processes that share an address space, as after vfork, the first. */
static struct task_struct *owner_of(struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	return rcu_dereference(mm->owner);
#else
	struct task_struct *process, *thread;

	for_each_process(process)
		for_each_thread(process, thread)
			if (READ_ONCE(thread->mm) == mm && !(thread->flags & PF_KTHREAD))
				return thread;
	return NULL;
#endif
}

/* Reproducible builds all have the same time. */
bool sp_probe_is_overwritten(const struct sp_probe *probe)
{
	struct timespec64 modified = inode_get_mtime(probe->inode);

	return !timespec64_equal(&modified, &probe->modified) ||
	       i_size_read(probe->inode) != probe->size;
}

bool sp_probe_belongs_in(const struct sp_consumer *consumer, struct mm_struct *mm)
{
	const struct sp_probe *probe = consumer->probe;
	struct sp_targets *targets = &probe->capture->targets;
	struct task_struct *owner;
	bool belongs;

	if (!READ_ONCE(probe->capture->probes.running) || !sp_probe_is_on(probe) ||
	    sp_probe_is_overwritten(probe))
		return false;
	rcu_read_lock();
	owner = owner_of(mm);
	if (mm == current->mm && answer_for(targets, current)) {
		belongs = true;
	} else if (owner && !(sp_task_state(owner) & (TASK_NEW | TASK_DEAD))) {
		belongs = answer_for(targets, owner);
	} else {
		/* A fork is under way, and has not yet said whose. The child keeps what it has. */
		belongs = consumer == &probe->consumer && READ_ONCE(probe->is_registered) &&
			  mm != current->mm;
		WRITE_ONCE(targets->breakpoints_in_doubt, true);
	}
	rcu_read_unlock();
	return belongs;
}

bool sp_scope_review(struct sp_targets *targets)
{
	bool is_wrong = xchg(&targets->breakpoints_in_doubt, false);
	struct task_struct *task;
	u64 first_stray_ns;

	raw_spin_lock_irq(&targets->members.lock);
	first_stray_ns = targets->first_stray_ns;
	targets->first_stray_ns = U64_MAX;
	raw_spin_unlock_irq(&targets->members.lock);

	rcu_read_lock();
	for_each_process(task) {
		struct sp_member *process = sp_members_find(&targets->members, task->signal);
		enum sp_breakpoints due;

		if (task->flags & PF_KTHREAD)
			continue;
		if (!process) {
			/* Most have called exec or ended by now, and need no visit. */
			is_wrong |= task->start_time >= first_stray_ns &&
				    (task->flags & PF_FORKNOEXEC) &&
				    atomic_read(&task->signal->live);
			continue;
		}
		due = due_to(targets, process, task);
		if (READ_ONCE(process->breakpoints) == due)
			continue;
		WRITE_ONCE(process->breakpoints, due);
		is_wrong = true;
	}
	rcu_read_unlock();
	return is_wrong;
}
