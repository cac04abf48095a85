/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_ARCH_H
#define STACKPULSE_ARCH_H

/* What the handler needs from the architecture. All of it is safe in NMI. */

#include <linux/mm.h>
#include <linux/ptrace.h>
#include <stackpulse/abi.h>

struct sp_memory;

#ifdef CONFIG_X86_64
#define SP_ARCH_REGISTERS 17
/* Leaf functions, and epilogues whose CFI lags, keep saved registers below the stack pointer. */
#define SP_ARCH_RED_ZONE 128UL
#define SP_ARCH_CALL_PUSH 8 /* what a call puts on the stack */
#define SP_ARCH_FP 6
#define SP_ARCH_SP 7
#define SP_ARCH_PC 16
#define SP_ARCH_SAVED_REGISTERS 5
#define sp_arch_saved_register(index) ((index) ? 11 + (index) : 3)
#define sp_arch_link_register(user) ((void)(user), 0)
#define sp_arch_code_mask() U64_MAX
#define sp_arch_saved_thread_pointer(task) ((task)->thread.fsbase)
#define SP_ARCH_USER_END TASK_SIZE_MAX
#define SP_ARCH_LEVEL_BITS 9
#define sp_arch_untagged(address) (address)

/* Whoever frees a page table waits only for the CPUs that have its address space loaded. */
static inline bool sp_arch_holds_page_tables(struct mm_struct *mm)
{
	return __va(read_cr3_pa()) == mm->pgd &&
	       cpumask_test_cpu(smp_processor_id(), mm_cpumask(mm));
}
#define SP_ARCH_FRAME_MASK PTE_PFN_MASK

/*
 * The usual case, in half the instructions of the generic helpers: steps down to the next table, if
 * its entry lets the user through. @frames is SP_ARCH_FRAME_MASK, which may take a load.
 */
static __always_inline bool sp_arch_enter_plain_table(const u64 **table, u64 address,
						      unsigned int shift, u64 frames)
{
	const u64 wanted = _PAGE_PRESENT | _PAGE_USER;
	u64 value = READ_ONCE((*table)[(address >> shift) % PTRS_PER_PTE]);

	*table = __va(value & frames);
	/* A wanted bit that is missing is set by the subtraction, which needs no copy first. */
	return !((value - wanted) & (wanted | _PAGE_PSE));
}

/* The table that maps the lowest 47 bits, where a process has all its memory unless it asks. */
static __always_inline const u64 *sp_arch_plain_top(const struct mm_struct *mm)
{
	const u64 *table = (const u64 *)mm->pgd;

	/* Xen's entries hold the hypervisor's addresses. */
	if (cpu_feature_enabled(X86_FEATURE_XENPV) ||
	    (pgtable_l5_enabled() && !sp_arch_enter_plain_table(&table, 0, 0, SP_ARCH_FRAME_MASK)))
		return (const u64 *)empty_zero_page;
	return table;
}

/* Steps from there down to the table of PMDs. */
static __always_inline bool sp_arch_find_plain_pmds(const u64 **table, u64 address, u64 frames)
{
	return !(address >> (P4D_SHIFT + SP_ARCH_LEVEL_BITS - 1)) &&
	       sp_arch_enter_plain_table(table, address, P4D_SHIFT, frames) &&
	       sp_arch_enter_plain_table(table, address, PUD_SHIFT, frames);
}

/* Whether the last table's entry is of an ordinary page that the user may read. */
static __always_inline bool sp_arch_is_plain_page(u64 value, unsigned long *pfn)
{
	const u64 wanted = _PAGE_PRESENT | _PAGE_USER;

	*pfn = PHYS_PFN(value & PTE_PFN_MASK);
	return (value & (wanted | _PAGE_SPECIAL | _PAGE_PKEY_MASK)) == wanted;
}
#else
#define SP_ARCH_REGISTERS 33
#define SP_ARCH_RED_ZONE 0UL
#define SP_ARCH_CALL_PUSH 0
#define SP_ARCH_FP 29
#define SP_ARCH_SP 31
#define SP_ARCH_PC 32
#define SP_ARCH_SAVED_REGISTERS 10
#define sp_arch_saved_register(index) (19 + (index))
#define sp_arch_link_register(user) ((user)->regs[30])
#define sp_arch_code_mask() (TASK_SIZE_64 - 1)
#define sp_arch_saved_thread_pointer(task) ((task)->thread.uw.tp_value)
#define SP_ARCH_USER_END TASK_SIZE_64
#define sp_arch_untagged(address) untagged_addr(address)
#define sp_arch_holds_page_tables(mm) ((void)(mm), true)

/* The generic helpers are as quick. */
#define SP_ARCH_FRAME_MASK 0

static inline bool sp_arch_enter_plain_table(const u64 **table, u64 address, unsigned int shift,
					     u64 frames)
{
	return false;
}

#define sp_arch_plain_top(mm) ((void)(mm), NULL)

static inline bool sp_arch_find_plain_pmds(const u64 **table, u64 address, u64 frames)
{
	return false;
}

static inline bool sp_arch_is_plain_page(u64 value, unsigned long *pfn)
{
	return false;
}
#endif

/*
 * For an NMI that interrupted kernel code at @regs: whether current's saved user registers, thread
 * pointer and address space are all in place.
 */
bool sp_arch_user_state_settled(struct pt_regs *regs);

/* Whether the kernel may be halfway through replacing @user, to enter or leave a signal handler. */
bool sp_arch_may_be_at_signal(struct pt_regs *user, struct sp_memory *memory);

bool sp_arch_is_32_bit(struct pt_regs *user);
unsigned long sp_arch_thread_pointer(void);

/* Fills @out and the SP_ARCH_REGISTERS values that follow it. */
void sp_arch_save_registers(struct stackpulse_registers *out, const struct pt_regs *user);

/* Copies from a kernel address that may not be mapped. False unless all of it was read. */
bool sp_arch_copy_words(void *to, const void *from, size_t count);

/* Walks the kernel stack interrupted at @regs. Returns the count, which is at least 1. */
unsigned int sp_arch_kernel_frames(struct pt_regs *regs, unsigned long *frames, unsigned int max);
/* Likewise for a task that is kept off the CPU meanwhile. The count may be 0. */
unsigned int sp_arch_sleeper_frames(struct task_struct *task, unsigned long *frames,
				    unsigned int max);

#endif
