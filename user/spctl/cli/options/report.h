/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The options that `report`, `annotate` and `diff` share. */
#pragma once

#include "arguments.h"
#include "format/format.h"
#include "moment.h"

/* On misuse, each of these says why and returns false or NULL. */

/* Afterwards, no output means standard output. */
bool report_options_parse(struct arguments *options);

/* Whether -o, with no --format, suggests a format that would not be written. It says nothing. */
bool report_options_ending_misleads(const struct arguments *options);

/* All but its window and needs. @where stands for the option of that name. */
struct query *report_options_query(const struct arguments *options, char **where);

/* For an output that shows one metric. */
bool report_options_check_unfold(const struct query *query);

/* --per and --slower-than. An output that @lists requests needs only the first. */
bool report_options_requests(const struct arguments *options, bool lists, struct query *query);

/* --source-map and --source-dir. */
bool report_options_check_sources(const struct arguments *options);

/* Those, and --embed-source, where only a page has a use for them. */
bool report_options_check_embedding(const struct arguments *options, bool as_page);

/* @text may be NULL. */
bool report_options_moment(const char *option, const char *text, struct moment *moment);

/* Colours and a width are for a terminal, and only if @styled. */
bool report_options_view(const struct arguments *options, bool styled, struct profile_view *view);

/* Says it, and returns the exit status: misuse for a G_OPTION_ERROR. */
int report_fail(const GError *error);

/* Takes "20" and "20%". It says nothing of a misuse. */
bool report_options_percent(const char *text, double *percent);

/* Has names looked for in these. On misuse, says why and returns false. */
bool report_options_debug_dirs(char **dirs);
