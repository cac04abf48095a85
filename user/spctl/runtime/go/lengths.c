// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "lengths.h"

#include <glib.h>
#include <math.h>

#include "common/clock.h"

/* Short ones would soon have been timed. */
#define UNKNOWN_LENGTH_NS (50 * NS_PER_MS)

uint64_t lengths_expect(const struct lengths *lengths, uint64_t age_ns)
{
	uint64_t usual_ns = lengths->count ? lengths->sum_ns / lengths->count : UNKNOWN_LENGTH_NS;

	return MAX(MAX(age_ns, usual_ns), 1);
}

/*
 * A wait is taken to end at a steady rate, by the usual length or by its age if that is more. So it
 * ends near the middle of a short gap, and early in a long one. Its age alone would not do: a look
 * comes late whenever the recorder is busy, and may then find a long wait over that was young.
 */
uint64_t lengths_add(struct lengths *lengths, uint64_t certain_ns, uint64_t gap_ns)
{
	double mean_ns = lengths_expect(lengths, certain_ns);
	uint64_t rest_ns = gap_ns ? MAX(mean_ns - gap_ns / expm1(gap_ns / mean_ns), 0) : 0;

	/* Only those that are timed well. */
	if (gap_ns <= certain_ns) {
		lengths->sum_ns += certain_ns + rest_ns;
		lengths->count++;
	}
	return rest_ns;
}
