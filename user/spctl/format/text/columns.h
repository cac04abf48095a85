/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the reports for people share: their heading, their figures, and what they leave out. */
#pragma once

#include "format/format.h"

#define AMOUNT_COLUMNS 9
#define SHARE_COLUMNS 8

/* A terminal's codes for them. Colours are the basic ones, which follow the user's theme. */
#define STYLE_PLAIN ""
#define STYLE_TITLE "1"
#define STYLE_FAINT "2"
#define STYLE_HOT "31"
#define STYLE_WARM "33"
#define STYLE_COLD "34"
#define STYLE_WARNING "33"
#define STYLE_KERNEL "35"
#define STYLE_LABEL "36"

void print_styled(const struct profile *profile, const char *style, FILE *out, const char *format,
		  ...) G_GNUC_PRINTF(4, 5);

/* Each of their lines begins with @prefix. */
void print_caveats(const struct profile *profile, const char *prefix, FILE *out);
void print_heading(const struct profile *profile, const char *prefix, FILE *out);

/* The unit of its metric, and whether amounts of that are estimates. */
const struct unit *unit_of(const struct profile *profile);
bool is_estimated(const struct profile *profile);

/* A share is of the profile's whole weight. One that is a function's own is coloured by its size.
 */
void print_amount(const struct profile *profile, uint64_t weight, FILE *out);
void print_own_share(const struct profile *profile, uint64_t weight, FILE *out);
void print_amount_and_share(const struct profile *profile, uint64_t weight, FILE *out);

/* The columns that a line has left after @used: SIZE_MAX, unless it is for a terminal. */
size_t room_after(const struct profile *profile, size_t used);

/* These fit in @room columns. The first returns how many it took. */
size_t print_function(const struct profile *profile, const char *name, size_t room, FILE *out);
void print_label(const struct profile *profile, const char *key, const char *value, size_t room,
		 FILE *out);

/* Whether @weight, in a group of @group_weight, is too small for a line of its own. */
bool is_negligible(const struct profile *profile, uint64_t weight, uint64_t group_weight);

/* Whether it is under --min-percent, which alone can take a group's line away. */
bool is_under_minimum(const struct profile *profile, uint64_t weight);

typedef void group_printer(const struct profile *profile, const struct profile_group *group,
			   void *context, FILE *out);

/* The heading, then each group that is large enough by @print, then one line for the rest. */
void print_groups(const struct profile *profile, group_printer *print, void *context, FILE *out);
/* The same without the heading. @print may be NULL. */
void print_group_list(const struct profile *profile, group_printer *print, void *context,
		      FILE *out);
