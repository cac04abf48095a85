/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The places where a program swaps and frees sets of labels, and where tokio wakes a task. */
#pragma once

#include "reach.h"

/* A process that is getting its breakpoints misses no free of a set that it was seen to swap. */
enum set_probe {
	SET_FREE, /* set */
	/* The next set or 0, and its count. From our library: its outer one, and when it left */
	SET_SWAP,
	SET_WAKE,     /* tokio's task */
	SET_REGISTER, /* tokio's task, whose waker is being cloned */
	SET_RESUMED,  /* as labels/contract.h says. It is on between the windows too */
};

struct set_writer {
	bool is_ours;  /* or else the custom-labels crate, whose swaps always nest */
	uint64_t lost; /* hits of SET_RESUMED */
	struct reach reach;
};

void *set_probes_examine(int fd, struct sp_gated_probes *found, const char **problem);
