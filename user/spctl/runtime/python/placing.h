/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the native frame that runs each of a thread's Python frames. */
#pragma once

#include "recipes.h"

/* The frames that one call of the evaluation function runs. */
struct python_run {
	uint32_t first, end; /* among the reading's frames */
	uint32_t host;	     /* among the native ones; their count if it lies beyond them */
};

struct python_placing {
	struct python_run runs[STACKPULSE_MAX_NODES]; /* innermost first */
	size_t run_count;
	size_t native_count; /* of the native frames, those that have all their Python frames */
	uint32_t hosts[STACKPULSE_MAX_NODES];
};

/* False if the two stacks contradict each other. */
bool python_place(struct python_placing *placing, const struct sp_interpreter *interpreter,
		  const struct python_reading *reading, const struct native_stack *native);

/* Whether that frame's code is in the interpreter's file. */
bool python_owns_frame(const struct sp_interpreter *interpreter, const struct native_stack *native,
		       size_t index);
