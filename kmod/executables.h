/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_EXECUTABLES_H
#define STACKPULSE_EXECUTABLES_H

#include "labels.h"

struct file;

/* The label sources of programs that a capture has seen before. */
struct sp_executables {
	unsigned int count;
};

static inline int sp_executables_init(struct sp_executables *executables)
{
	return 0;
}

static inline void sp_executables_destroy(struct sp_executables *executables)
{
}

/* Sets @sources to those of @file, or to none. Called from the exec probe, so never sleeps. */
static inline void sp_executables_find(struct sp_executables *executables, const struct file *file,
				       struct sp_label_sources *sources)
{
	*sources = (struct sp_label_sources){};
}

#endif
