/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tells whether V8's code has its frame at an instruction where it was interrupted. */
#pragma once

#include "unwind/instructions/machine.h"
#include "unwind/instructions/text.h"

struct v8_leaf {
	enum __attribute__((packed)) {
		V8_LEAF_UNKNOWN,
		V8_LEAF_FRAMED,
		V8_LEAF_FRAMELESS,
		V8_LEAF_SEEMS_FRAMELESS, /* it only jumps away, as it may within a frame too */
	} state;
	struct value return_address; /* for the last two */
};

struct v8_leaf v8_examine_leaf(struct unwind_text *text, uint64_t position);

/* On x86-64, that calls a builtin to make its frame. @text begins where it does. */
struct v8_leaf v8_examine_baseline_leaf(struct unwind_text *text, uint64_t position);
