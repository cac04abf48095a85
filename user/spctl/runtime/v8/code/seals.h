/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Checks that machine code which was read earlier is still in its place. */
#pragma once

#include "code.h"
#include "unwind/state.h"

bool v8_seals_hold(const struct v8_heap *heap, const struct v8_code *code);

/*
 * Gives a new sighting to @code and to the other stale code that has a frame from @fp on, wherever
 * the seals hold. One system call serves them all, and reads the count of collections too.
 * Unless @code @is_leaf, @fp may be anything.
 */
void v8_renew_sightings(struct v8_process *process, struct v8_code *code,
			const struct unwind_stack *stack, uint64_t fp, bool is_leaf);

/* Code that one renewal has failed for is left to v8_find_code(). */
static inline bool v8_code_needs_renewal(const struct v8_process *process,
					 const struct v8_code *code)
{
	return v8_code_is_stale(process, code) && code->renewed_ns < process->sampled_ns;
}
