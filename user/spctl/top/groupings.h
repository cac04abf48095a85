/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the live view can group by. A grouping is an argument of --group-by. */
#pragma once

#include "top/window.h"

#define DEFAULT_GROUPING "@comm"

/* @own, if not NULL, then the keys of @profile's labels, then built-in ones; and @current. */
GPtrArray *groupings_list(const struct profile *profile, const char *own, const char *current,
			  bool has_cgroups);

struct query *grouping_query(const char *grouping, const struct metric *metric, char **where);

/* The label that splits @window's samples best, or NULL if they have hardly any. */
char *grouping_suggest(struct window *window, const struct profile *profile, char **where);
