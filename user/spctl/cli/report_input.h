/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The recordings that a report reads: files, and folders of them. */
#pragma once

#include <sys/types.h>

#include "cli/options/moment.h"
#include "profile/profile.h"
#include "spool/reader.h"

/* Finds the spools, and when each begins. @paths ends in NULL. A @shared one makes two profiles. */
struct input *input_open(struct pool *pool, const char *const *paths, bool shared, GError **error);

/* The spool that writing to @output would replace, or NULL. */
const char *input_replaced_by(const struct input *input, const char *output);

/* The user that the files belong to, or one without rights if they have several owners. */
uid_t input_owner(const struct input *input);

/* From the first start to the last end. It may have to read files for that. */
bool input_extent(struct input *input, struct extent *all, GError **error);

/* Reads each spool in turn, oldest first. Those that cannot be read give a warning. */
typedef void spool_visitor(const struct spool *spool, const char *path, void *context);
bool input_visit(struct input *input, spool_visitor *visit, void *context, GError **error);

/* Sets @query's window. An error is a G_OPTION_ERROR if it is the user's misuse. */
bool input_choose_window(struct input *input, const struct range *range, struct query *query,
			 GError **error);

/* Reads the spools that reach into @query's window, and prints the warnings. */
struct profile *input_profile(struct input *input, const struct query *query, GError **error);
