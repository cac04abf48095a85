/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What an unwind step reads: registers, and a copy of the stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <stackpulse/stackpulse.h>

/* Registers have DWARF's numbers. */
#ifdef __x86_64__
enum {
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_RETURN = 16,
	REGISTER_PC = 16,
	REGISTER_COUNT
};
#define CALLEE_SAVED_REGISTERS 0xf048ULL /* rbx, rbp, r12-r15 */
#define HAS_LINK_REGISTER false
#else
enum {
	REGISTER_FP = 29,
	REGISTER_RETURN = 30,
	REGISTER_SP = 31,
	REGISTER_PC = 32,
	REGISTER_COUNT
};
#define CALLEE_SAVED_REGISTERS 0x3ff80000ULL /* x19-x29 */
#define HAS_LINK_REGISTER true
#endif

struct unwind_registers {
	uint64_t valid;
	uint64_t value[REGISTER_COUNT];
};

struct unwind_stack {
	const struct stackpulse_segment *segments;
	size_t count;
};

/* How a step, or a whole walk, ended. */
enum unwind_end {
	UNWIND_STEPPED,
	UNWIND_ROOT,
	UNWIND_GUESSED_ROOT,
	UNWIND_NOT_COPIED,  /* it needed stack bytes that the sample lacks */
	UNWIND_OTHER_STACK, /* the callers are on a stack that the sample does not locate */
	UNWIND_NO_INFO,
	UNWIND_BAD_INFO,
	UNWIND_UNMAPPED,
	UNWIND_FILE_UNREADABLE,
	UNWIND_RETURN_PROBE, /* a uretprobe has taken the return address away */
	UNWIND_OVER_BUDGET,
	UNWIND_CODE_CHANGED,   /* generated code may have been replaced before it was read */
	UNWIND_VIRTUAL_THREAD, /* its runtime has moved the callers off the stack */
};

/* No frame is this large. */
#define UNWIND_MAX_FRAME_SIZE (8 << 20)

/* Whether a caller whose SP is @cfa is on another stack than its callee. */
static inline bool unwind_is_other_stack(uint64_t sp, uint64_t cfa)
{
	return cfa >= STACKPULSE_STACKS_APART &&
	       (cfa < sp ? sp - cfa > STACKPULSE_STACKS_APART : cfa - sp > UNWIND_MAX_FRAME_SIZE);
}

static inline bool unwind_register_get(const struct unwind_registers *registers, uint64_t number,
				       uint64_t *value)
{
	if (number >= REGISTER_COUNT || !(registers->valid >> number & 1))
		return false;
	*value = registers->value[number];
	return true;
}

static inline void unwind_register_set(struct unwind_registers *registers, unsigned int number,
				       uint64_t value)
{
	registers->valid |= 1ULL << number;
	registers->value[number] = value;
}

/* For @size bytes that lie in one segment. */
static inline bool unwind_stack_copy(const struct unwind_stack *stack, uint64_t address, void *to,
				     size_t size)
{
	for (size_t i = 0; i < stack->count; i++) {
		const struct stackpulse_segment *segment = &stack->segments[i];
		uint64_t offset = address - segment->address;

		if (segment->size >= size && offset <= segment->size - size) {
			memcpy(to, segment->bytes + offset, size);
			return true;
		}
	}
	return false;
}

static inline bool unwind_stack_read(const struct unwind_stack *stack, uint64_t address,
				     uint64_t *word)
{
	return unwind_stack_copy(stack, address, word, sizeof(*word));
}
