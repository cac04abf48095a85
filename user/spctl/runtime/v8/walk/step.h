/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Leaves a frame of V8's code, whether that is generated or among the builtins in its binary. */
#pragma once

#include "leaf.h"
#include "runtime/v8/process.h"
#include "unwind/step.h"

/*
 * For a frame that has its frame pointer, as each caller does. The first also takes the callers
 * that return to the same place, as interpreted ones do. The second takes those in known code.
 */
enum unwind_end v8_step_builtin(struct walk *walk, struct unwind_cursor *cursor);
enum unwind_end v8_step_generated(struct walk *walk, struct v8_process *process,
				  struct unwind_cursor *cursor);

/* False unless @leaf leads to a place that a call returns to. */
bool v8_step_frameless(struct walk *walk, struct v8_leaf leaf, struct unwind_cursor *cursor);
