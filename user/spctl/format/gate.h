/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Decides whether B is worse than A by more than --fail-above allows. */
#pragma once

#include "format/comparison.h"

enum rise_scope {
	RISE_IN_ALL,
	RISE_IN_SELF,
	RISE_IN_TOTAL, /* of a function with its callees */
};

/* One that is over the threshold. */
struct rise {
	enum rise_scope scope;
	const char *function; /* NULL in all */
	struct difference
		difference; /* sure only if the machine's speed cannot explain it either */
	double percent;	    /* of A's total */
};

struct gate {
	double percent;		   /* the threshold, of A's total */
	double limit;		   /* the same, as an amount */
	double least_sure_percent; /* a smaller rise in all would pass for chance */
	GArray *rises;		   /* struct rise: the sure ones if it failed, or else the others */
	bool failed;
};

#define gate_rise_at(gate, i) (&g_array_index((gate)->rises, struct rise, i))

struct gate *gate_judge(struct pool *pool, const struct comparison *comparison, double percent);

/* Whether a rise of twice the threshold might have passed. */
static inline bool gate_is_blunt(const struct gate *gate)
{
	return !gate->failed && gate->percent > 0 && gate->least_sure_percent > 2 * gate->percent;
}
