/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns an event's name and a frequency into a counter with a fixed period. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include <stackpulse/stackpulse.h>

struct sp_event {
	const char *name;
	uint32_t type;
	uint64_t config;
	uint64_t period;
	uint64_t sample_ns;
};

/*
 * With no @name, chooses cycles where they are counted, and otherwise the software clock.
 * With no @frequency, chooses the default or the kernel's limit, whichever is lower.
 */
int sp_event_choose(const char *name, uint32_t frequency, struct sp_event *event,
		    struct stackpulse_error *error);

int sp_perf_event_open(struct perf_event_attr *attr, int pid, int cpu);
