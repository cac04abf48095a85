/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The table of the largest changes between two profiles, as shares of each. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* The names are safe text. Both profiles have the same view, metric and --group-by. */
bool write_changes(const struct profile *before, const char *before_name,
		   const struct profile *after, const char *after_name, FILE *out);
