/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_RECIPES_H
#define STACKPULSE_RECIPES_H

#include <linux/refcount.h>
#include <linux/types.h>
#include <stackpulse/abi.h>

/* A member has one of each. */
enum sp_recipe_set {
	SP_PLAIN_RECIPES,
	SP_STACK_RECIPES,
	SP_RECIPE_SETS
};

/* They never change, so a forked child shares its parent's. The handler needs only RCU. */
struct sp_recipes {
	refcount_t members;
	const struct stackpulse_recipe *end;
	u64 tag;
	struct rcu_head rcu;
	struct stackpulse_recipe recipe[];
};

/* From @size bytes that need no alignment. Sets @problem if it returns an error. */
struct sp_recipes *sp_recipes_create(enum sp_recipe_set set, const void *bytes, size_t size,
				     u64 tag, const char **problem);

/* These take NULL too, and may be called under a raw lock. */
struct sp_recipes *sp_recipes_get(struct sp_recipes *recipes);
void sp_recipes_put(struct sp_recipes *recipes);

#endif
