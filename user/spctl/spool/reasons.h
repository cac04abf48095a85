/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Words for the reasons that a spool stores as numbers. */
#pragma once

#include "spool/model.h"

struct spool_reason {
	const char *name;   /* short, and stable because scripts match it */
	const char *advice; /* the cause, and the remedy where there is one */
};

/* The last of each stands for whatever a later version has added. */
extern const struct spool_reason spool_roots[SPOOL_ROOT_COUNT + 1];
extern const struct spool_reason spool_label_states[SPOOL_LABEL_STATE_COUNT + 1];

static inline bool spool_root_is_incomplete(uint32_t root)
{
	return root != SPOOL_ROOT_COMPLETE && root != SPOOL_ROOT_NO_USER_STACK;
}
