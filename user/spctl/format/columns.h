/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the reports for people share: their heading, their figures, and what they leave out. */
#pragma once

#include "format/format.h"

void print_heading(const struct profile *profile, FILE *out);

/* The title of a column of amounts: times, or counts where the event is not time. */
const char *amount_title(const struct profile *profile);

/* An amount in 9 columns, a share of all samples in 8. */
void print_amount_and_share(const struct profile *profile, uint64_t samples, FILE *out);
void print_share(const struct profile *profile, uint64_t samples, FILE *out);

/* A line with the amount, share and values of @group, if there is a --group-by. */
void print_group_title(const struct profile *profile, const struct profile_group *group, FILE *out);

/* Whether @samples, in a group of @group_samples, are too few for a line of their own. */
bool is_negligible(const struct profile *profile, uint64_t samples, uint64_t group_samples);
