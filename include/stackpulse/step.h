/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The step from a frame to its caller, for the module and for readers alike.
 *
 * Before including this, define STACKPULSE_STACK as the type that a stack is read through, and
 * stackpulse_read_stack(STACKPULSE_STACK, __u64 address, __u64 *word), which says if it could.
 */
#ifndef STACKPULSE_STEP_H
#define STACKPULSE_STEP_H

#include <stackpulse/abi.h>

enum stackpulse_step {
	STACKPULSE_STEPPED,
	STACKPULSE_STEP_BACKWARDS, /* the caller would lie below its callee */
	STACKPULSE_STEP_UNREADABLE,
};

#ifdef STACKPULSE_STACK

/*
 * Follows @rule's offsets from @base. Leaves the instruction pointer alone if the return address is
 * in the link register, and all of @cursor on failure.
 */
static inline __attribute__((__always_inline__)) enum stackpulse_step
stackpulse_step(const struct stackpulse_rule *rule, __u64 base, STACKPULSE_STACK stack,
		struct stackpulse_cursor *cursor)
{
	__u64 cfa = base + rule->cfa_offset, word;

	if (__builtin_expect(!!rule->return_offset, 1)) {
		if (cfa <= cursor->sp)
			return STACKPULSE_STEP_BACKWARDS;
		if (!stackpulse_read_stack(stack, cfa + rule->return_offset, &word))
			return STACKPULSE_STEP_UNREADABLE;
		cursor->pc = word;
	}
	if (rule->fp_offset) {
		/* CFI goes on naming a slot after the epilogue has popped it. */
		if (stackpulse_read_stack(stack, cfa + rule->fp_offset, &word))
			cursor->fp = word;
		else if (cfa + rule->fp_offset >= cursor->sp)
			cursor->fp = 0;
	}
	cursor->sp = cfa;
	return STACKPULSE_STEPPED;
}

#endif
#endif
