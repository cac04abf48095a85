// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "unwind/signal.h"

#include <signal.h>
#include <ucontext.h>

#define WORD sizeof(uint64_t)

/* 0 if it was not copied. */
static uint64_t word_at(const struct unwind_stack *stack, uint64_t address)
{
	uint64_t word = 0;

	unwind_stack_read(stack, address, &word);
	return word;
}

#ifdef __x86_64__

#define SAVED_PC offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP])
#define SIGNATURE offsetof(ucontext_t, uc_mcontext.fpregs)
/* The kernel's context is shorter than libc's. The signal's description follows it. */
#define CONTEXT_SIZE (offsetof(ucontext_t, uc_sigmask) + WORD)
#define MAX_PADDING 128
/* A handler that still has its arguments in their registers has not come further. */
#define MAX_FIRST_FRAME (64 << 10)

enum {
	RAX = 0,
	RDX = 1,
	RSI = 4
};

/* It points to the vector registers, which lie just above. */
static bool is_signal_frame(const struct unwind_stack *stack, uint64_t sp)
{
	return word_at(stack, sp + SIGNATURE) - (sp + CONTEXT_SIZE + sizeof(siginfo_t)) <=
	       MAX_PADDING;
}

static bool is_saved_at(const struct unwind_stack *stack, uint64_t context, uint64_t pc)
{
	return word_at(stack, context + SAVED_PC) == pc && is_signal_frame(stack, context);
}

static bool is_mixed(const uint64_t *registers, const struct unwind_stack *stack)
{
	const uint64_t sp = registers[REGISTER_SP], pc = registers[REGISTER_PC];

	/* The handler has its arguments, but not yet its stack. */
	if (registers[RSI] - registers[RDX] == CONTEXT_SIZE && !registers[RAX] &&
	    registers[RDX] - WORD - sp > MAX_FIRST_FRAME)
		return true;
	/* On the way in, the handler's return address comes before the context. */
	return is_saved_at(stack, sp, pc) || is_saved_at(stack, sp + WORD, pc);
}

#else

#define SAVED(field) (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.field))
#define SAVED_PC SAVED(pc)
#define SIGNATURE SAVED(__reserved)

/* The vector registers are the first of its records. */
static bool is_signal_frame(const struct unwind_stack *stack, uint64_t sp)
{
	return word_at(stack, sp + SIGNATURE) ==
	       (sizeof(struct fpsimd_context) << 32 | FPSIMD_MAGIC);
}

/* SP is the first to be set for the handler, and its return address is the last. */
static bool is_mixed(const uint64_t *registers, const struct unwind_stack *stack)
{
	const uint64_t sp = registers[REGISTER_SP];

	return is_signal_frame(stack, sp) &&
	       (word_at(stack, sp + SAVED_PC) == registers[REGISTER_PC] ||
		word_at(stack, sp + SAVED(regs[REGISTER_RETURN])) == registers[REGISTER_RETURN]);
}

#endif

bool unwind_is_between_contexts(const struct unwind_registers *registers,
				const struct unwind_stack *stack, bool is_at_trampoline)
{
	const uint64_t sp = registers->value[REGISTER_SP];
	uint64_t word;

	if (!is_at_trampoline)
		return is_mixed(registers->value, stack);
	/* The step from there needs only SP. A copy that is too short is a reason of its own. */
	return unwind_stack_read(stack, sp + SAVED_PC, &word) && !is_signal_frame(stack, sp);
}
