// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/bits.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/ucontext.h>
#include <asm/unistd.h>

#include "arch/arch.h"
#include "compat.h"
#include "memory.h"

bool sp_arch_user_state_settled(struct pt_regs *regs)
{
	/* Nothing tells a pseudo-NMI whether it has landed inside an address-space switch. */
	return false;
}

bool sp_arch_may_be_at_signal(struct pt_regs *user, struct sp_memory *memory)
{
	const size_t records =
		sizeof(siginfo_t) + offsetof(struct ucontext, uc_mcontext.__reserved);
	u64 header;

	if (in_syscall(user))
		return user->syscallno == __NR_rt_sigreturn;
	return sp_memory_read_word(memory, &header, user->sp + records) &&
	       lower_32_bits(header) == FPSIMD_MAGIC;
}

bool sp_arch_is_32_bit(struct pt_regs *user)
{
	return compat_user_mode(user);
}

unsigned long sp_arch_thread_pointer(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	/* Only KVM registers one: while it has a vCPU loaded, the register can be the guest's. */
	if (!hlist_empty(&current->preempt_notifiers))
		return current->thread.uw.tp_value;
#endif
	return read_sysreg(tpidr_el0);
}

void sp_arch_save_registers(struct stackpulse_registers *out, const struct pt_regs *user)
{
	out->arch = STACKPULSE_ARCH_ARM64;
	out->count = SP_ARCH_REGISTERS;
	out->valid = GENMASK_ULL(SP_ARCH_REGISTERS - 1, 0);
	out->code_mask = sp_arch_code_mask();
	/* x0-x30, sp and pc lie in DWARF's order already. */
	memcpy(out + 1, &user->user_regs, SP_ARCH_REGISTERS * sizeof(u64));
}

bool sp_arch_copy_words(void *to, const void *from, size_t count)
{
	size_t i;

	if (!SP_HAS_INLINE_NOFAULT)
		return !copy_from_kernel_nofault(to, from, count * sizeof(u64));
#pragma GCC unroll 4
	for (i = 0; i < count; i++)
		if (!sp_load_nofault((u64 *)to + i, (const u64 *)from + i, sizeof(u64)))
			return false;
	return true;
}

unsigned int sp_arch_kernel_frames(struct pt_regs *regs, unsigned long *frames, unsigned int max)
{
	/* Only a walk from here is exported, so drop the interrupt's own frames from it. */
	unsigned int count = stack_trace_save(frames, max, 0);
	unsigned int first;

	for (first = 0; first < count; first++) {
		if (frames[first] == regs->pc) {
			memmove(frames, frames + first, (count - first) * sizeof(*frames));
			return count - first;
		}
	}
	frames[0] = regs->pc;
	return 1;
}

/* No walk of another task is exported in Linux 6.1, but the kernel always keeps frame records. */
unsigned int sp_arch_sleeper_frames(struct task_struct *task, unsigned long *frames,
				    unsigned int max)
{
	unsigned long low = thread_saved_sp(task), high = (unsigned long)task_pt_regs(task);
	unsigned long fp = thread_saved_fp(task);
	unsigned int count = 0;

	frames[count++] = thread_saved_pc(task);
	while (count < max && fp >= low && fp <= high - 2 * sizeof(long) && IS_ALIGNED(fp, 8)) {
		const unsigned long *record = (const unsigned long *)fp;
		const struct pt_regs *regs = (void *)(fp - offsetof(struct pt_regs, stackframe));
		unsigned long pc = READ_ONCE_NOCHECK(record[1]),
			      next = READ_ONCE_NOCHECK(record[0]);

		/* Since Linux 6.13, an exception leaves an empty record inside its registers. */
		if (!pc) {
			if ((unsigned long)regs < low || (unsigned long)(regs + 1) > high)
				break;
			pc = READ_ONCE_NOCHECK(regs->pc);
			next = READ_ONCE_NOCHECK(regs->regs[29]);
		}
		/* The upper bits may hold a signature. */
		frames[count++] = pc | GENMASK(63, VA_BITS_MIN);
		low = fp + 2 * sizeof(long);
		fp = next;
	}
	return count;
}
