// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "reach.h"

#include <math.h>

#include "common/clock.h"

#define CLASSES_PER_DOUBLING 4.0
/* A longer suspension fits a window so seldom that its weight would be mostly chance. */
#define LONGEST_IN_WINDOW 0.8
/* The load of an hour ago says little. */
#define MOST_OWED_NS (60 * NS_PER_SECOND)

static unsigned int class_of(double length_ns)
{
	return MIN(CLASSES_PER_DOUBLING * log2(MAX(length_ns, 1)), REACH_CLASSES);
}

void reach_see_window(struct reach *reach, const struct task_window *window)
{
	if (window->opened_ns == reach->opened_ns)
		return;
	for (unsigned int i = 0; i < REACH_CLASSES; i++)
		reach->owed_ns[i] = window->cycle_ns +
				    (i < reach->held ? 0 : MIN(reach->owed_ns[i], MOST_OWED_NS));
	reach->opened_ns = window->opened_ns;
	reach->length_ns = window->length_ns;
	reach->held = class_of(LONGEST_IN_WINDOW * window->length_ns);
}

double reach_weigh(const struct reach *reach, uint64_t length_ns)
{
	unsigned int class = class_of(length_ns);

	return class < reach->held ? (double)reach->owed_ns[class] / (reach->length_ns - length_ns)
				   : 0;
}

uint64_t reach_limit(const struct reach *reach)
{
	return exp2(reach->held / CLASSES_PER_DOUBLING);
}
