/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A table of the stacks that an export has met so far. Inlined functions are calls too, and so is
 * each value of --group-by, at the root.
 */
#pragma once

#include "profile/timeline.h"
#include "base/table.h"

struct call {
	uint32_t parent; /* an earlier one, from 1; or 0 */
	uint32_t frame;
};

typedef struct calls {
	GArray *frames; /* struct profile_line */
	GArray *calls;

	const struct profile *profile;
	GArray *keys;		  /* struct profile_key: those of --group-by */
	struct table by_node;	  /* a group's call and a node of the profile */
	struct table by_value;	  /* a call, and a value of the next key */
	struct table by_location; /* its frames, which are in a row */
	GArray *path;
} calls_t;

#define call_frame_at(table, i) (&g_array_index((table)->frames, struct profile_line, i))
#define call_at(table, i) (&g_array_index((table)->calls, struct call, i))

struct calls *calls_new(const struct profile *profile);
void calls_free(struct calls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(calls_t, calls_free)

/* The innermost call of @event, from 1. */
uint32_t call_of_event(struct calls *calls, const struct profile_event *event);
