/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Estimates when a wait ended that a look found over, by the others with the same stack. */
#pragma once

#include <stdint.h>

/* Of the waits with one stack. Starts as zeros. */
struct lengths {
	uint64_t stack; /* first, as the key */
	uint64_t sum_ns, count;
};

/* How much longer a wait of that age may be expected to last. */
uint64_t lengths_expect(const struct lengths *lengths, uint64_t age_ns);

/*
 * For a wait that lasted @certain_ns, and ended in the @gap_ns after that. Returns how much of the
 * gap it is likely to have taken.
 */
uint64_t lengths_add(struct lengths *lengths, uint64_t certain_ns, uint64_t gap_ns);
