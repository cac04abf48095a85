// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Copies the live part of the interrupted thread's user stack into its sample. An NMI cannot look
 * up a VMA, so the stack's top is inferred from what the task itself records.
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <asm/sigcontext.h>
#include <asm/ucontext.h>

#include "arch/arch.h"
#include "memory.h"
#include "ring.h"
#include "stack.h"

/* A top further above the stack pointer than this belongs to some other stack. */
#define MAX_STACK_DEPTH SZ_8M
/* How far below a signal stack's top its first frame can lie, beneath the vector registers. */
#define MAX_SIGNAL_FRAME SZ_16K
/* Of the budget, for the thread's own stack while it may be on another. */
#define OWN_STACK_SHARE 4

struct stack_copy {
	struct sp_draft *draft;
	unsigned long budget;
	unsigned long reserve; /* what the range in hand must leave of it */
	/* The segment that the last page went into, or NULL if that page was absent. */
	struct stackpulse_section *segment;
};

static u64 *segment_address(struct stackpulse_section *segment)
{
	return (u64 *)(segment + 1);
}

/* Returns false if the bytes, all in one page, are absent or the ring has no room for them. */
static bool copy_page_part(struct stack_copy *copy, unsigned long address, size_t size)
{
	struct stackpulse_section *segment = copy->segment;
	u8 *start = copy->draft->next;
	void *bytes;

	copy->segment = NULL;
	if (!segment) {
		segment = sp_section_open(copy->draft, STACKPULSE_SECTION_STACK, sizeof(u64));
		if (!segment)
			return false;
		*segment_address(segment) = address;
	}
	bytes = sp_draft_extend(copy->draft, size);
	if (!bytes || !sp_memory_read_once(bytes, address, size)) {
		sp_draft_rewind(copy->draft, start);
		return false;
	}
	/* Sizes are multiples of 8, so closing adds no padding and the segment can still grow. */
	sp_section_close(copy->draft, segment);
	copy->segment = segment;
	return true;
}

/* Copies from just below @sp up to @top. Absent pages use up the budget too, which bounds them. */
static enum stackpulse_stack_end copy_range(struct stack_copy *copy, unsigned long sp,
					    unsigned long top, bool skip_holes)
{
	unsigned long address = ALIGN_DOWN(sp - min(sp, SP_ARCH_RED_ZONE), 8);
	bool copied = false;

	copy->segment = NULL;
	for (top = ALIGN_DOWN(top, 8); address < top;) {
		unsigned long left_in_page = PAGE_SIZE - offset_in_page(address);
		size_t size = min3(top - address, left_in_page, copy->budget - copy->reserve);

		if (!size)
			return STACKPULSE_END_CAP;
		copied = copy_page_part(copy, address, size);
		address += size;
		copy->budget -= size;
		if (copy->draft->overflowed || (!copied && !skip_holes && address > sp))
			break;
	}
	return copied ? STACKPULSE_END_TOP : STACKPULSE_END_UNREADABLE;
}

/*
 * Finds the stack pointer that the outermost handler interrupted. Its context lies a varying way
 * below the top, and is known by its record of the signal stack itself.
 */
static unsigned long interrupted_stack_pointer(const struct stack_copy *copy,
					       const struct sp_thread *thread)
{
	const u8 *start = (u8 *)(segment_address(copy->segment) + 1);
	long size = copy->draft->next - start;
	long offset = size - offsetofend(struct ucontext, uc_mcontext.sp);

	for (; offset >= 0 && size - offset <= MAX_SIGNAL_FRAME; offset -= 8) {
		const struct ucontext *context = (void *)start + offset;

		if ((unsigned long)context->uc_stack.ss_sp == thread->task->sas_ss_sp &&
		    context->uc_stack.ss_size == thread->task->sas_ss_size &&
		    !sp_thread_on_signal_stack(thread, context->uc_mcontext.sp))
			return context->uc_mcontext.sp;
	}
	return 0;
}

static void set_top(struct stackpulse_sample_record *sample, enum stackpulse_stack_bound bound,
		    unsigned long top)
{
	sample->stack_bound = bound;
	sample->stack_top = top;
}

/* The nearer of the two candidates wins: a child forked by a thread runs on that thread's stack. */
static void find_top(struct stackpulse_sample_record *sample, unsigned long sp,
		     const struct sp_thread *thread)
{
	unsigned long thread_top = thread->pointer_is_gos ? 0 : thread->pointer;
	unsigned long main_top = READ_ONCE(current->mm->start_stack);
	unsigned long nearest = min(main_top - sp, thread_top - sp);

	if (sp_go_stack_holds(&thread->goroutine, sp))
		set_top(sample, STACKPULSE_BOUND_GOROUTINE, thread->goroutine.high);
	else if (nearest <= MAX_STACK_DEPTH && nearest == main_top - sp)
		set_top(sample, STACKPULSE_BOUND_MAIN, main_top);
	else if (nearest <= MAX_STACK_DEPTH)
		set_top(sample, STACKPULSE_BOUND_THREAD, thread_top);
	else if (sp_go_stack_holds(&thread->system, sp))
		set_top(sample, STACKPULSE_BOUND_GOROUTINE, thread->system.high);
	else
		set_top(sample, STACKPULSE_BOUND_NONE, 0);
}

static enum stackpulse_stack_end copy_to_top(struct stack_copy *copy, unsigned long sp,
					     const struct stackpulse_sample_record *sample)
{
	switch (sample->stack_bound) {
	case STACKPULSE_BOUND_NONE:
		/* Past a hole in an unknown stack lie its neighbours. */
		copy->reserve = copy->budget -
				min_t(unsigned long, copy->budget, STACKPULSE_FOREIGN_STACK_SIZE);
		return copy_range(copy, sp, ULONG_MAX, false);
	case STACKPULSE_BOUND_GOROUTINE:
		return copy_range(copy, sp, sample->stack_top, true);
	default:
		/* One word more, or the range is empty at a program's first instruction. */
		return copy_range(copy, sp, sample->stack_top + sizeof(long), true);
	}
}

static void add_resume_point(struct sp_draft *draft, const struct sp_thread *thread)
{
	struct stackpulse_section *section;

	section = sp_section_open(draft, STACKPULSE_SECTION_RESUME_POINT, sizeof(thread->resume));
	if (!section)
		return;
	*(struct stackpulse_resume_point *)(section + 1) = thread->resume;
	sp_section_close(draft, section);
	if (!thread->resume_link)
		return;
	section = sp_section_open(draft, STACKPULSE_SECTION_RESUME_LINK, sizeof(u64));
	if (!section)
		return;
	*(u64 *)(section + 1) = thread->resume_link;
	sp_section_close(draft, section);
}

/* For a thread that has left its goroutine's stack, to serve it on a system stack. */
static void copy_goroutine(struct stack_copy *copy, struct stackpulse_sample_record *sample,
			   const struct sp_thread *thread)
{
	const struct sp_go_stack *stack = &thread->goroutine;
	unsigned long start = stack->high;

	if (sp_go_stack_holds(stack, thread->resume.sp)) {
		add_resume_point(copy->draft, thread);
		start = thread->resume.sp;
	}
	/* A call into the vDSO saves no resume point, so the live part may begin lower. */
	start -= min_t(u64, start - stack->low, STACKPULSE_FOREIGN_STACK_SIZE);
	set_top(sample, STACKPULSE_BOUND_GOROUTINE, stack->high);
	sample->stack_end = copy_range(copy, start + SP_ARCH_RED_ZONE, stack->high, true);
}

/* The top of the stack that the thread began on, or 0 if @sample says that it is on that one. */
static unsigned long own_stack_top(const struct stackpulse_sample_record *sample,
				   const struct sp_thread *thread)
{
	if (thread->pointer_is_gos || sample->stack_bound == STACKPULSE_BOUND_MAIN)
		return 0;
	if (thread_group_leader((struct task_struct *)thread->task))
		return READ_ONCE(current->mm->start_stack);
	return sample->stack_bound == STACKPULSE_BOUND_THREAD ? 0 : thread->pointer;
}

/* How far below @top the lowest of @words points, of those within @reach; at least @depth. */
static unsigned long deepest_link(const u64 *words, size_t count, unsigned long top,
				  unsigned long reach, unsigned long depth)
{
	for (; count; count--, words++)
		if (top - *words <= reach && top - *words > depth)
			depth = top - *words;
	return depth;
}

/*
 * A runtime that calls a function on a stack of its own keeps the way back in a register, or on
 * that stack. Only its CFI says where, so copy from the lowest place that anything points to.
 * @first is the segment that begins the copy so far.
 */
static void copy_own_stack(struct stack_copy *copy, unsigned long top,
			   const struct stackpulse_registers *registers,
			   struct stackpulse_section *first)
{
	unsigned long reach = copy->budget - min(copy->budget, SP_ARCH_RED_ZONE + 2 * sizeof(long));
	unsigned long depth;

	depth = deepest_link((const u64 *)(registers + 1), SP_ARCH_REGISTERS, top, reach, 0);
	if ((u8 *)first < copy->draft->next)
		depth = deepest_link(
			segment_address(first) + 1,
			min_t(size_t, first->size - sizeof(u64), STACKPULSE_FOREIGN_STACK_SIZE) /
				sizeof(u64),
			top, reach, depth);
	if (depth)
		copy_range(copy, top - depth, top + sizeof(long), true);
}

void sp_stack_copy(struct sp_draft *draft, struct stackpulse_sample_record *sample,
		   const struct sp_thread *thread, const struct stackpulse_registers *registers,
		   unsigned long sp, u32 cap)
{
	struct stack_copy copy = { .draft = draft, .budget = ALIGN_DOWN(cap, 8) };
	struct stackpulse_section *first;
	unsigned long own_top;

	if (sp_thread_on_signal_stack(thread, sp)) {
		set_top(sample, STACKPULSE_BOUND_SIGNAL,
			thread->task->sas_ss_sp + thread->task->sas_ss_size);
		sample->stack_end = copy_range(&copy, sp, sample->stack_top, true);
		if (sample->stack_end != STACKPULSE_END_TOP)
			return;
		sp = interrupted_stack_pointer(&copy, thread);
		if (!sp)
			return;
	}

	find_top(sample, sp, thread);
	own_top = registers ? own_stack_top(sample, thread) : 0;
	/* What lies below a first thread's pointer is its stack only if another thread forked it.
	 */
	if (own_top && sample->stack_bound == STACKPULSE_BOUND_THREAD)
		copy.reserve = ALIGN_DOWN(copy.budget / OWN_STACK_SHARE, 8);
	first = (struct stackpulse_section *)draft->next;
	sample->stack_end = copy_to_top(&copy, sp, sample);
	copy.reserve = 0;
	if (sample->stack_end == STACKPULSE_END_TOP && thread->goroutine.high &&
	    !sp_go_stack_holds(&thread->goroutine, sp))
		copy_goroutine(&copy, sample, thread);
	else if (own_top && !draft->overflowed)
		copy_own_stack(&copy, own_top, registers, first);
}
