/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How to get from one code address to its caller, reduced to what nearly all code needs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <stackpulse/abi.h>

/* The kinds of a struct stackpulse_rule. The first three are the module's too. */
enum rule_kind {
	/* The offsets say it all. */
	RULE_FROM_SP = STACKPULSE_RULE_FROM_SP,
	RULE_FROM_FP = STACKPULSE_RULE_FROM_FP,
	RULE_ROOT = STACKPULSE_RULE_ROOT,
	/* As the first two, but read from the instructions, so the result has to be checked. */
	RULE_DEDUCED_FROM_SP,
	RULE_DEDUCED_FROM_FP,

	RULE_GENERAL, /* needs the CFI itself, and all registers */
	RULE_SIGNAL,  /* likewise, and the caller was interrupted rather than calling */
	RULE_UNKNOWN, /* only a guess can go on */
	RULE_FILE_UNREADABLE,
	RULE_BETWEEN_STACKS,
	RULE_JUMPS_BACK, /* all is restored, and register number return_offset has the return
			    address */
	RULE_EXCEPTION,	 /* it is about to enter a handler, and overwrites what it saved */
	RULE_OF_SOURCE,	 /* see struct unwind_source's step */

	/* For the runtime whose tables gave the row. */
	RULE_INJECTED,	 /* a signal handler made the interrupted code call it */
	RULE_OF_RUNTIME, /* the first of its own kinds */
};
