/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Weighs a suspension that was seen because both of its ends lay in one window. Windows grow with
 * the recording, so one that can hold a length also stands for the earlier ones that could not.
 */
#pragma once

#include "runtime/tasks.h"

#define REACH_CLASSES 144 /* four to each doubling, up to a minute */

/* Starts as zeros. */
struct reach {
	uint64_t opened_ns, length_ns;	 /* of the last window */
	unsigned int held;		 /* the classes of length that it holds */
	uint64_t owed_ns[REACH_CLASSES]; /* the time that a window stands for, if it holds them */
};

/* For any window with a length, any number of times. */
void reach_see_window(struct reach *reach, const struct task_window *window);
/* How many suspensions one of that window stands for; 0 if it is too long to count. */
double reach_weigh(const struct reach *reach, uint64_t length_ns);
/* Totals have all the suspensions that are shorter than this. */
uint64_t reach_limit(const struct reach *reach);
