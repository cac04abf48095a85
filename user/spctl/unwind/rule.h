/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How to get from one code address to its caller, reduced to what nearly all code needs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum rule_kind {
	/* These three use the offsets. */
	RULE_FROM_SP,
	RULE_FROM_FP,
	RULE_GUESS, /* no CFI: as RULE_FROM_FP, in the hope that it keeps a frame pointer */

	RULE_GENERAL, /* needs the CFI itself, and all registers */
	RULE_SIGNAL,  /* likewise, and the caller was interrupted rather than calling */
	RULE_ROOT,
	RULE_FILE_UNREADABLE,
};

struct unwind_rule {
	enum rule_kind kind;
	int32_t cfa_offset;    /* from the base register to the caller's stack pointer */
	int32_t return_offset; /* from there to the return address; 0 if it is in the link register
				*/
	int32_t fp_offset;     /* from there to the saved frame pointer; 0 if that is unchanged */
	bool after_clone;      /* a new thread, which clone() gave 0, has no caller yet */
};
