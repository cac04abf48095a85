// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * cost LABELS
 * Does fixed work with that many labels set, from 0 to 4, and prints the nanoseconds that it took.
 */
#include <stdio.h>
#include <stdlib.h>

#include <stackpulse/labels.h>

#include "../workloads/work.h"

int main(int argc, char **argv)
{
	static const char *const labels[][2] = {
		{ "tenant", "acme-industries" },
		{ "route", "/api/v2/orders/{id}" },
		{ "username", "alice" },
		{ "request_id", "4bf92f3577b34da6a3ce929d0e0e4736" },
	};
	unsigned long count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
	uint64_t start;

	for (size_t i = 0; i < count && i < sizeof(labels) / sizeof(*labels); i++)
		stackpulse_labels_set(labels[i][0], strlen(labels[i][0]), labels[i][1],
				      strlen(labels[i][1]));
	burn(50000000);
	start = clock_ns(CLOCK_MONOTONIC);
	burn(500000000);
	printf("%llu\n", (unsigned long long)(clock_ns(CLOCK_MONOTONIC) - start));
	return 0;
}
