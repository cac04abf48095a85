/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Times the labels that one goroutine sets, as pprof.Do() does for a request. They nest. */
#pragma once

#include "runtime/tasks.h"

#define REGIONS_DEEP 4

struct region {
	uint64_t address; /* of its labels */
	uint64_t start_ns;
	uint64_t entered_ns;	 /* the last time that it became the innermost */
	struct spool_sample ids; /* when it was last that; no labels until a hit has shown them */
	bool has_start;
};

struct regions {
	uint64_t goroutine; /* first, as the key */
	uint64_t id;	    /* the runtime's, since it reuses a g */
	struct region open[REGIONS_DEEP];
	unsigned int count;
};

/* For a hit of GO_RELABEL. @table has the regions of each goroutine that is in any. */
void regions_relabel(struct task_process *process, GHashTable *table,
		     const struct stackpulse_sample *hit);

/* Stores them as far as they are known. They stay open only for another spool. */
void regions_stop(struct task_process *process, GHashTable *table, enum task_stop why);
