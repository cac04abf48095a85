/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_THREAD_H
#define STACKPULSE_THREAD_H

#include "arch/arch.h"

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
	struct pt_regs *regs;
	unsigned long pointer;
	/* Go's scheduler runs on a system stack, whose top the thread pointer may not mark. */
	struct sp_go_stack system;
	bool pointer_is_gos;
	struct sp_go_stack goroutine;
	struct stackpulse_resume_point resume; /* set with @goroutine, and perhaps stale */
};

static inline void sp_thread_init(struct sp_thread *thread, struct pt_regs *user)
{
	thread->regs = user;
	thread->pointer = sp_arch_thread_pointer();
	thread->system = (struct sp_go_stack){};
	thread->pointer_is_gos = false;
	thread->goroutine = (struct sp_go_stack){};
}

#endif
