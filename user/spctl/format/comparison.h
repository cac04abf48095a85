/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What changed between two profiles, and whether chance explains it. */
#pragma once

#include "format/format.h"

#define SIDES 2

/* What is compared. */
enum basis {
	BASIS_TOTAL, /* weight; of several whole runs, their mean */
	BASIS_RATE,  /* weight for each second recorded */
	BASIS_SHARE, /* percent of the side's own weight */
};

/* As --compare takes them, ending in NULL. */
extern const char *const basis_names[];

/* Both profiles have the same view, metric and --group-by. */
struct comparison {
	const struct profile *sides[SIDES];
	const char *names[SIDES]; /* safe text */
	enum basis basis;
	const char *mismatch;	 /* a warning that the sides count CPU time differently, or NULL */
	const struct gate *gate; /* NULL without --fail-above */
};

/* One quantity on both sides, in the unit of the basis. */
struct difference {
	double amounts[SIDES];
	bool sure; /* neither the chance of sampling nor missing samples explain it */
};

/* Of a function or a group. A group has only a total. */
struct change {
	char *name;
	struct difference self, total;
};

/* Totals where both sides are whole runs of a command, and otherwise rates. */
enum basis basis_of_time(const struct profile *a, const struct profile *b);

/* What divides @profile's weights to give amounts. */
double basis_divisor(enum basis basis, const struct profile *profile);

static inline double difference_change(const struct difference *difference)
{
	return difference->amounts[1] - difference->amounts[0];
}

struct difference comparison_of_all(const struct comparison *comparison);

/* The least rise over all of A that the chance of sampling would not explain. */
double comparison_least_sure_rise(const struct comparison *comparison);

/* Each struct change of at least @least, of groups or of functions: the sure, then the largest. */
GPtrArray *comparison_list(struct pool *pool, const struct comparison *comparison, bool of_groups,
			   double least);

/* The table of the largest changes, with the gate's verdict. */
void write_changes(const struct comparison *comparison, FILE *out);
void write_changes_json(const struct comparison *comparison, FILE *out);
void write_changes_markdown(const struct comparison *comparison, FILE *out);
void write_verdict(const struct comparison *comparison, FILE *out);

/* Red has grown from A to B, and blue has shrunk. The sides need what format_html does. */
void write_diff_page(const struct comparison *comparison, FILE *out);
