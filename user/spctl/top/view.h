/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the live view shows, and how the user moves about in it. */
#pragma once

#include "top/rows.h"
#include "top/window.h"

/* A row that was opened, or selected. */
struct view_place {
	char *value;
	char *function; /* NULL for the value's own row */
};

struct view {
	/* The caller sets these first. */
	struct window *live;
	const char *own_grouping; /* of --group-by, or NULL */
	char **where;
	const struct metric *metric;
	bool has_cgroups, has_heap;
	const char *targets; /* in words */

	/* And these at any time. */
	const char *warning; /* or NULL */
	bool ended;	     /* the targets have exited */

	struct window *paused; /* NULL while it is live */
	char *grouping;
	bool grouping_chosen;
	GPtrArray *groupings;
	bool by_total;
	GArray *opened;		 /* struct view_place, outermost first */
	struct profile *profile; /* NULL before the first samples */
	GArray *rows;
	size_t cursor, first_row, height;
	struct view_place selected; /* all NULL while the cursor stays at the top */
};

void view_init(struct view *view);
void view_clear(struct view *view);

/* After the window or its names have changed. */
void view_refresh(struct view *view);

/* The innermost row that is open, or NULL. */
const struct view_place *view_place(const struct view *view);

void view_resize(struct view *view, size_t height);
void view_move(struct view *view, long rows);
void view_open(struct view *view);
void view_back(struct view *view);
void view_regroup(struct view *view, int step);
void view_next_metric(struct view *view);
void view_toggle_order(struct view *view);
void view_toggle_pause(struct view *view);

/* These need the terminal to be open. */
void screen_draw(struct view *view);

enum screen_input {
	SCREEN_NO_KEY,
	SCREEN_CHANGED,
	SCREEN_QUIT,
};

/* Acts on the keys that have come, without waiting for any. */
enum screen_input screen_take_keys(struct view *view);
