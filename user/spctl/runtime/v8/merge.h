/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Puts JavaScript's functions in place of the native frames that run them. */
#pragma once

#include "build.h"
#include "names.h"

/* Stands for a frame of generated code, until it is merged. */
#define V8_GENERATED_FRAME UINT32_MAX

void v8_merge(struct v8_names *names, struct v8_process *process,
	      const struct stackpulse_sample *sample, const struct native_stack *native,
	      struct merged_stack *merged);
