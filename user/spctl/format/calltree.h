/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A profile as one tree: the total, the groups under it, and each group's calls. */
#pragma once

#include "profile/profile.h"

struct branch {
	const char *key; /* NULL unless this is a group, and @name its value */
	const char *name;
	uint64_t weight;
	uint64_t self;
	uint32_t repeats; /* the most rounds of a recursion that starts here; 0 for none */
	uint32_t cycle;	  /* the functions in one round */
	struct branch *parent;
	GPtrArray *children; /* largest first; NULL for none, and in a negligible branch */
	uint32_t first_walk; /* while it is built: the rows that pass through it */
};

struct calltree {
	struct branch root;
	GHashTable *branches;
};

void calltree_build(struct calltree *tree, const struct profile *profile);
void calltree_release(struct calltree *tree);
