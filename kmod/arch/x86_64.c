// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/bits.h>
#include <linux/sched/task_stack.h>
#include <asm/asm.h>
#include <asm/msr.h>
#include <asm/ucontext.h>
#include <asm/unistd.h>
#include <asm/unwind.h>

#include "arch/arch.h"
#include "compat.h"

bool sp_arch_user_state_settled(struct pt_regs *regs)
{
	/* Entry code and the context switch both run with interrupts off. */
	if (regs->flags & X86_EFLAGS_IF)
		return true;
	/*
	 * The user frame is whole once the stack pointer is beneath it. __switch_to() loads the
	 * next thread's FS base before current changes, but does so on the next one's stack.
	 * The address space is switched earlier still.
	 */
	return regs->sp >= (unsigned long)task_stack_page(current) &&
	       regs->sp <= (unsigned long)task_pt_regs(current) &&
	       sp_arch_thread_pointer() == current->thread.fsbase &&
	       sp_arch_holds_page_tables(current->mm);
}

bool sp_arch_may_be_at_signal(struct pt_regs *user, struct sp_memory *memory)
{
	/* A handler's arguments are set first, and the number of the call is reset last. */
	return user->si - user->dx == sizeof(struct ucontext) || user->orig_ax == __NR_rt_sigreturn;
}

bool sp_arch_is_32_bit(struct pt_regs *user)
{
	return !user_64bit_mode(user);
}

unsigned long sp_arch_thread_pointer(void)
{
	u64 base;

	/* thread.fsbase is stale after WRFSBASE, and refreshing it is not safe in NMI. */
	rdmsrq(MSR_FS_BASE, base);
	return base;
}

void sp_arch_save_registers(struct stackpulse_registers *out, const struct pt_regs *user)
{
	const u64 values[SP_ARCH_REGISTERS] = {
		user->ax,  user->dx,  user->cx,	 user->bx,  user->si,  user->di,
		user->bp,  user->sp,  user->r8,	 user->r9,  user->r10, user->r11,
		user->r12, user->r13, user->r14, user->r15, user->ip,
	};

	out->arch = STACKPULSE_ARCH_X86_64;
	out->count = SP_ARCH_REGISTERS;
	out->valid = GENMASK_ULL(SP_ARCH_REGISTERS - 1, 0);
	out->code_mask = sp_arch_code_mask();
	memcpy(out + 1, values, sizeof(values));
}

bool sp_arch_copy_words(void *to, const void *from, size_t count)
{
	asm volatile("1: rep movsq\n2:\n" _ASM_EXTABLE(1b, 2b)
		     : "+D"(to), "+S"(from), "+c"(count)
		     :
		     : "memory");
	return !count;
}

unsigned int sp_arch_kernel_frames(struct pt_regs *regs, unsigned long *frames, unsigned int max)
{
	struct unwind_state state;
	unsigned int count = 0;

	frames[count++] = regs->ip;
	/* The scheduler's events come with no real registers, only a frame to start from. */
	if (regs->flags & X86_EFLAGS_FIXED)
		unwind_start(&state, current, regs, NULL);
	else
		unwind_start(&state, current, NULL, (unsigned long *)regs->sp);
	for (; !unwind_done(&state) && count < max; unwind_next_frame(&state)) {
		frames[count] = unwind_get_return_address(&state);
		if (!frames[count])
			break;
		count += count > 1 || frames[1] != regs->ip;
	}
	return count;
}

unsigned int sp_arch_sleeper_frames(struct task_struct *task, unsigned long *frames,
				    unsigned int max)
{
	struct unwind_state state;
	unsigned int count = 0;

	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state) && count < max;
	     unwind_next_frame(&state)) {
		frames[count] = unwind_get_return_address(&state);
		if (!frames[count])
			break;
		count++;
	}
	return count;
}
