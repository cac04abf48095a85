/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The weight in, and under, each function or source line. */
#pragma once

#include "profile/profile.h"

struct rank {
	const struct profile_line *line; /* one that stands for it */
	uint64_t self;
	uint64_t total;	  /* counts a stack once, however often it recurs there */
	uint64_t counted; /* the last row that was added to the total */
};

struct ranking {
	const struct profile *profile;
	GPtrArray *seen; /* struct rank: those in the groups added since the last clearing */
	struct rank *ranks;
	uint32_t *rank_of_line;
	struct rank_step *steps;
	uint64_t rows;
	bool by_line;
};

struct ranking *ranking_new(struct pool *pool, const struct profile *profile, bool by_line);

/* Adds those of @group's rows that are of @kinds. */
void ranking_add(struct ranking *ranking, const struct profile_group *group, unsigned kinds);
void ranking_clear(struct ranking *ranking);

/* For an array of pointers to ranks: by self, then by total, largest first. */
int ranking_compare(const void *left, const void *right);

/* Whether it only starts a process or a thread, as _start does, and has no weight of its own. */
bool rank_is_start_up(const struct rank *rank);
