/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The places where a program swaps and frees sets of labels, and where tokio wakes a task. */
#pragma once

#include "runtime/tasks.h"

/* A process that is getting its breakpoints misses no free of a set that it was seen to swap. */
enum set_probe {
	SET_FREE, /* set */
	/* The next set or 0, and its count. From our library: its outer one, and whether it was
	 * current */
	SET_SWAP,
	SET_WAKE,     /* tokio's task */
	SET_REGISTER, /* tokio's task, whose waker is being cloned */
};

struct set_writer {
	bool is_ours; /* or else the custom-labels crate, whose swaps always nest */
};

void *set_probes_examine(int fd, struct sp_gated_probes *found, const char **problem);
