/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_ARCH_H
#define STACKPULSE_ARCH_H

/* What the handler needs from the architecture. All of it is safe in NMI. */

#include <linux/ptrace.h>
#include <stackpulse/abi.h>

#ifdef CONFIG_X86_64
#define SP_ARCH_REGISTERS 17
/* Leaf functions, and epilogues whose CFI lags, keep saved registers below the stack pointer. */
#define SP_ARCH_RED_ZONE 128UL
#else
#define SP_ARCH_REGISTERS 33
#define SP_ARCH_RED_ZONE 0UL
#endif

/*
 * For an NMI that interrupted kernel code at @regs: whether current's saved user registers, thread
 * pointer and address space are all in place.
 */
bool sp_arch_user_state_settled(struct pt_regs *regs);

bool sp_arch_is_32_bit(struct pt_regs *user);
unsigned long sp_arch_thread_pointer(void);

/* Fills @out and the SP_ARCH_REGISTERS values that follow it. */
void sp_arch_save_registers(struct stackpulse_registers *out, const struct pt_regs *user);

/* Reads current's memory without faulting it in. False unless all of it was read. */
bool sp_arch_read_user(void *to, unsigned long from, size_t size);

/* Walks the kernel stack interrupted at @regs. Returns the count, which is at least 1. */
unsigned int sp_arch_kernel_frames(struct pt_regs *regs, unsigned long *frames, unsigned int max);

#endif
