/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Names each frame in a JVM's code cache, and steps to its caller. */
#pragma once

#include "frames.h"
#include "unwind/step.h"

struct jvm_stepper {
	struct jvm *jvm; /* of the sample at hand */
	struct jvm_frames *frames;
	bool has_estimated; /* some frame's inlined methods */

	/* The last step has looked this up, to check where it led. */
	uint64_t caller_address;
	struct jvm_site *caller;
};

/* As struct unwind_source's step, for a struct jvm_stepper. */
enum unwind_end jvm_step(void *data, struct walk *walk, struct unwind_cursor *cursor,
			 uint32_t *frame);
