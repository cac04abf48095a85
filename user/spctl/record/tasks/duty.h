/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Keeps one file's probes to a share of the time. They stay on while that pays for their hits.
 * Otherwise time is cut into cycles, and they are on for one window in each, at a random place. A
 * window's length depends only on earlier ones, so what it sees can be scaled up without bias.
 */
#pragma once

#include <glib.h>

#include "runtime/tasks.h"

#define DUTY_RECENT_HITS 32

struct duty {
	double share;	  /* of one CPU's time */
	uint64_t trap_ns; /* of the cheapest kind */
	GRand *random;

	struct task_window window; /* the next one's lengths, while it is shut */
	uint64_t due_ns;	   /* when it is to open, to shut, or to be renewed */
	uint64_t cycle_start_ns;
	uint64_t settled_ns;  /* no window comes earlier, and the first stands for that time too */
	uint64_t credited_ns; /* up to when its share has been granted */

	/* What the next plan goes by. */
	uint64_t rationed_ns; /* since when it has had windows */
	double rate;	      /* the part of the time that its hits take while it is open */
	int64_t allowance_ns; /* as of last_ns */
	uint64_t last_ns;
	int64_t credit_ns;   /* of the last renewal, which its answer includes */
	uint64_t opening_ns; /* that the recorder waited, times the gates that it has to open */
	uint64_t hit_times[2], hits; /* of each DUTY_RECENT_HITS-th */
};

/* @random is borrowed. It is due to open at once. */
void duty_init(struct duty *duty, double share, uint64_t trap_ns, GRand *random);

static inline void duty_see_hit(struct duty *duty, uint64_t time_ns)
{
	if (duty->hits++ % DUTY_RECENT_HITS)
		return;
	duty->hit_times[0] = duty->hit_times[1];
	duty->hit_times[1] = time_ns;
}

/* Opens it if it is shut, and else renews its allowance. The caller fills in the number. */
struct stackpulse_gate duty_request(struct duty *duty, uint64_t now_ns);

/* For the answer to a request that opened it, made at @asked_ns. @peers others are due to open. */
void duty_opened(struct duty *duty, const struct stackpulse_gate_state *state, uint64_t asked_ns,
		 unsigned int peers);
/* The part of the open window whose hits count. */
struct task_window duty_counted(const struct duty *duty);
/* For an answer that found it still open. */
void duty_renewed(struct duty *duty, const struct stackpulse_gate_state *state, uint64_t now_ns);
/* Plans the next window. Returns how much of the cycle this one fails to stand for. */
uint64_t duty_shut(struct duty *duty, const struct stackpulse_gate_state *state);
