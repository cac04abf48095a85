/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How the end of a walk is stored. */
#pragma once

#include "spool/model.h"
#include "unwind/state.h"

static inline enum spool_root spool_root_of_walk(enum unwind_end end, enum spool_root if_not_copied)
{
	switch (end) {
	case UNWIND_ROOT:
		return SPOOL_ROOT_COMPLETE;
	case UNWIND_GUESSED_ROOT:
		return SPOOL_ROOT_GUESSED;
	case UNWIND_NOT_COPIED:
		return if_not_copied;
	case UNWIND_OTHER_STACK:
		return SPOOL_ROOT_FOREIGN_STACK;
	case UNWIND_NO_INFO:
		return SPOOL_ROOT_NO_UNWIND_INFO;
	case UNWIND_UNMAPPED:
		return SPOOL_ROOT_UNMAPPED;
	case UNWIND_RETURN_PROBE:
		return SPOOL_ROOT_RETURN_PROBE;
	case UNWIND_OVER_BUDGET:
		return SPOOL_ROOT_OVER_BUDGET;
	case UNWIND_FILE_UNREADABLE:
		return SPOOL_ROOT_FILE_UNREADABLE;
	case UNWIND_CODE_CHANGED:
		return SPOOL_ROOT_CODE_CHANGED;
	case UNWIND_VIRTUAL_THREAD:
		return SPOOL_ROOT_VIRTUAL_THREAD;
	default:
		return SPOOL_ROOT_BAD_UNWIND_INFO;
	}
}
