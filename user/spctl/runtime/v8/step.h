/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Leaves a frame of V8's code, whether that is generated or among the builtins in its binary. */
#pragma once

#include "leaf.h"
#include "unwind/step.h"

/* For a frame that has called another, and so is certain to have its frame pointer. */
enum unwind_end v8_step_framed(struct walk *walk, struct unwind_cursor *cursor);

/* False unless @leaf leads to a place that a call returns to. */
bool v8_step_frameless(struct walk *walk, struct v8_leaf leaf, struct unwind_cursor *cursor);
