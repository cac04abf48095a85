/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_THREAD_H
#define STACKPULSE_THREAD_H

#include "arch/arch.h"

/* The interrupted thread's user state. Reading its labels adds what its runtime knows. */
struct sp_thread {
	struct pt_regs *regs;
	unsigned long pointer;
};

static inline void sp_thread_init(struct sp_thread *thread, struct pt_regs *user)
{
	thread->regs = user;
	thread->pointer = sp_arch_thread_pointer();
}

#endif
