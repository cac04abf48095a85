// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * wide STEPS
 * Works as =W with 64 labels k0 to k63, whose values are their numbers in 100 digits; as =C with
 * one label more; and as =B with only `big`, which is 4096 digits.
 */
#include <stdio.h>
#include <stdlib.h>

#include <stackpulse/labels.h>

#include "publish.h"

static void set_digits(const char *key, int number, int width)
{
	char value[4097];

	snprintf(value, sizeof(value), "%0*d", width, number);
	if (stackpulse_labels_set(key, strlen(key), value, width))
		abort();
}

int main(int argc, char **argv)
{
	uint64_t steps = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
	char key[16];

	for (int i = 0; i < 64; i++) {
		snprintf(key, sizeof(key), "k%d", i);
		set_digits(key, i, 100);
	}
	work_as('=', 'W', steps);
	set_digits("k64", 64, 100);
	work_as('=', 'C', steps);
	stackpulse_labelset_swap(stackpulse_labelset_new());
	set_digits("big", 7, 4096);
	work_as('=', 'B', steps);
	return 0;
}
