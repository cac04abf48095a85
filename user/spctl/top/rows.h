/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The rows of the live view. Their strings last as long as the profile. */
#pragma once

#include "profile/profile.h"

enum row_kind {
	ROW_VALUE,
	ROW_FUNCTION,
	ROW_CALLER,
	ROW_REST, /* all that got no row */
};

struct row {
	enum row_kind kind;
	const char *value;    /* of its group */
	const char *function; /* NULL in a value's row */
	uint64_t self;	      /* only a function has any */
	uint64_t total;
};

#define row_at(rows, i) (&g_array_index(rows, struct row, i))

/* The hottest values, each with its hottest functions: a few, or more if @height has room. */
GArray *rows_of_values(const struct profile *profile, bool by_total, size_t height);

GArray *rows_of_functions(const struct profile *profile, const char *value, bool by_total);
GArray *rows_of_callers(const struct profile *profile, const char *value, const char *function);
