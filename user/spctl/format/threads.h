/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A profile's timeline and spans by thread, each with its own table of calls, as exports want. */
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

struct call {
	uint32_t parent; /* an earlier one, from 1; or 0 */
	uint32_t frame;
};

/* Inlined functions are calls too, and so is each value of --group-by, at the root. */
typedef struct calls {
	GArray *frames; /* struct profile_line */
	GArray *calls;
	uint32_t *of_event; /* from 1, for each of the thread's */
} calls_t;

#define call_frame_at(table, i) (&g_array_index((table)->frames, struct profile_line, i))
#define call_at(table, i) (&g_array_index((table)->calls, struct call, i))

struct calls *calls_of(const struct profile *profile, const struct export_thread *thread);
void calls_free(struct calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(calls_t, calls_free)
