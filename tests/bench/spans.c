// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Prints the nanoseconds of CPU time for a record: ours and UCX's, for a point and for a scope;
 * and then for reading the counter. They take turns, and each keeps its best round.
 */
#include <stackpulse/trace.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "../../user/trace/layout.h"
#include "../spans/ucs.h"

#define ROUNDS 30
#define RECORDS 100000

static void our_points(void)
{
	for (int i = 0; i < RECORDS; i++)
		STACKPULSE_POINT("point", 0, i);
}

static void their_points(void)
{
	for (int i = 0; i < RECORDS; i++)
		UCS_RECORD(UCS_SAMPLE, "point", i);
}

static void our_scopes(void)
{
	for (int i = 0; i < RECORDS / 2; i++) {
		STACKPULSE_SCOPE("scope", 0, i);
	}
}

static void their_scopes(void)
{
	for (int i = 0; i < RECORDS / 2; i++) {
		UCS_RECORD(UCS_BEGIN, "", i);
		UCS_RECORD(UCS_END, "scope", 0);
	}
}

static void counter_alone(void)
{
	for (int i = 0; i < RECORDS; i++)
		trace_counter();
}

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(void)
{
	void (*const loops[])(void) = { our_points, their_points, our_scopes, their_scopes,
					counter_alone };
	double best[] = { 1e9, 1e9, 1e9, 1e9, 1e9 };

	for (int i = 0; i < 5 * ROUNDS; i++) {
		double start = cpu_ns(), each;

		loops[i % 5]();
		each = (cpu_ns() - start) / RECORDS;
		best[i % 5] = each < best[i % 5] ? each : best[i % 5];
		/* A dropped record is cheaper, so let the log be drained. */
		usleep(25000);
	}
	printf("%.1f %.1f %.1f %.1f %.1f\n", best[0], best[1], best[2], best[3], best[4]);
	return 0;
}
