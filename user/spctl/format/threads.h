/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A profile's timeline and spans by thread, as exports want them. */
#pragma once

#include "format/intervals.h"
#include "profile/timeline.h"

struct export_thread {
	uint32_t pid, tid;
	const char *comm, *cmdline; /* its latest */
	GArray *events;		    /* uint32_t: their places in the timeline */
	GArray *intervals;
};

#define export_thread_at(threads, i) (&g_array_index(threads, struct export_thread, i))
#define thread_event_at(profile, thread, i) \
	profile_event_at(profile, g_array_index((thread)->events, uint32_t, i))

/* Those that have an event or a span, by process and thread id. */
GArray *export_threads(const struct profile *profile);
