// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Usage: pairs COUNT. Prints the nanoseconds of a 64-byte malloc and free, at best of five runs. */
#include <math.h>
#include <time.h>

#include "listener.h"

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	double best = INFINITY;

	CHECK(count > 0);
	if (getenv("PROBES"))
		listener_attach();
	for (int run = 0; run < 5; run++) {
		double start = now();

		for (long i = 0; i < count; i++)
			free(malloc(64));
		best = fmin(best, now() - start);
	}
	printf("%.2f\n", best / (double)count);
	return 0;
}
