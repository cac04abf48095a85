/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_THREAD_H
#define STACKPULSE_THREAD_H

#include <linux/sched.h>
#include <linux/signal.h>

#include "arch/arch.h"

struct sp_memory;

/* As the Go runtime keeps one. Both ends are 0 for none. */
struct sp_go_stack {
	u64 low;
	u64 high;
};

static inline bool sp_go_stack_holds(const struct sp_go_stack *stack, u64 sp)
{
	return stack->low <= sp && sp < stack->high;
}

/* The interrupted thread's user state. Reading its labels adds what its runtime knows. */
struct sp_thread {
	const struct task_struct *task; /* current, or a sleeper whose address space is borrowed */
	struct pt_regs *regs;
	struct sp_memory *memory; /* open while labels are read and the stack is walked, or NULL */
	unsigned long pointer;
	/* Go's scheduler runs on a system stack, whose top the thread pointer may not mark. */
	struct sp_go_stack system;
	bool pointer_is_gos;
	struct sp_go_stack goroutine;
	struct stackpulse_resume_point resume; /* set with @goroutine, and perhaps stale */
	u64 resume_link;		       /* the link register there, or 0 */
};

static __always_inline void sp_thread_init(struct sp_thread *thread, const struct task_struct *task,
					   struct pt_regs *user)
{
	thread->task = task;
	thread->regs = user;
	thread->pointer =
		task == current ? sp_arch_thread_pointer() : sp_arch_saved_thread_pointer(task);
	thread->system = (struct sp_go_stack){};
	thread->pointer_is_gos = false;
	thread->goroutine = (struct sp_go_stack){};
	thread->resume = (struct stackpulse_resume_point){};
	thread->resume_link = 0;
}

/* As on_sig_stack(), which knows only current. */
static inline bool sp_thread_on_signal_stack(const struct sp_thread *thread, unsigned long sp)
{
	const struct task_struct *task = thread->task;

	return sp - task->sas_ss_sp - 1 < task->sas_ss_size &&
	       !(task->sas_ss_flags & SS_AUTODISARM);
}

#endif
