/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * When to look for the trace library in a process, which may load it at any time. A look reads all
 * its mappings, and each thread adds two, so looks thin out and end once no new code is mapped.
 */
#pragma once

#include <stackpulse/stackpulse.h>
#include <stdbool.h>

#define LOOKS_PIDS 1024

struct look {
	uint32_t pid;
	uint32_t fruitless; /* looks since @layout last changed */
	uint64_t image, layout;
	uint64_t due_ns, interval_ns;
	uint64_t cost_ns; /* of the last look; 0 before the first */
};

struct looks {
	struct look by_pid[LOOKS_PIDS];
};

static inline bool looks_is_due(const struct looks *looks, const struct stackpulse_sample *sample)
{
	const struct look *look = &looks->by_pid[sample->process->pid % LOOKS_PIDS];

	/* Of two processes that share an entry, the older waits until it is due. */
	return sample->record->header.time >= look->due_ns || look->image < sample->process->image;
}

/* Sets the next turn of a process that is due, and says whether to look at it now. */
bool looks_take_turn(struct looks *looks, const struct stackpulse_sample *sample, bool launched);
void looks_note_cost(struct looks *looks, uint32_t pid, uint64_t cost_ns);
