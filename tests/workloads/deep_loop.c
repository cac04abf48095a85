// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * deep_loop WARM_UP STEPS
 * The benchmark's target: a fixed amount of work under 36 frames that take about 4 KiB, with two
 * labels. Prints the nanoseconds that STEPS took, after WARM_UP steps that are not timed.
 */
#include <stdio.h>
#include <stdlib.h>

#include "label_writer.h"
#include "work.h"

/* Below these lie _start, two frames of libc and main; above them, measure() and burn(). */
#define LEVELS 30
#ifndef LOCALS
#define LOCALS 112
#endif

static uint64_t warm_up, steps;

static DISTINCT void measure(void)
{
	uint64_t start;

	burn(warm_up);
	start = clock_ns(CLOCK_MONOTONIC);
	burn(steps);
	printf("%llu\n", (unsigned long long)(clock_ns(CLOCK_MONOTONIC) - start));
}

static DISTINCT void descend(int levels)
{
	char locals[LOCALS];

	__asm__ volatile("" : : "r"(locals) : "memory");
	if (levels > 1)
		descend(levels - 1);
	else
		measure();
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	warm_up = strtoull(argv[1], NULL, 10);
	steps = strtoull(argv[2], NULL, 10);
	label_put("tenant", "example-tenant");
	label_put("request", "0123456789abcdef");
	descend(LEVELS);
	return 0;
}
