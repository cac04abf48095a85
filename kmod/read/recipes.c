// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Checks recipes once, so that the handler can follow them without a check of its own. */
#include <linux/err.h>
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "arch/arch.h"
#include "list.h"
#include "recipes.h"
#include "records.h"

static const char *check_root(const struct stackpulse_recipe *recipe)
{
	const struct stackpulse_root *root = &recipe->root;

	if (root->guard_value && !root->guard_address)
		return "a guard needs an address";
	if (root->generation && root->access != STACKPULSE_ACCESS_GLIBC_DTV)
		return "only a glibc DTV has a generation";
	switch (root->access) {
	case STACKPULSE_ACCESS_GLIBC_DTV:
	case STACKPULSE_ACCESS_MUSL_DTV:
		return root->module ? NULL : "a DTV needs a module id from 1";
	case STACKPULSE_ACCESS_OBJECT:
		if (root->guard_address || root->module || recipe->flags ||
		    recipe->shape == STACKPULSE_SHAPE_LIST)
			return "what is read of an object has no guard, module id, flags or list";
		return NULL;
	case STACKPULSE_ACCESS_REGISTER:
		if (root->offset < 0 || root->offset >= SP_ARCH_REGISTERS)
			return "this architecture has no such register";
		if (!recipe->load_count || (recipe->length_size && !recipe->length_after))
			return "a register has no place, so a load must come first";
		fallthrough;
	case STACKPULSE_ACCESS_STATIC_TLS:
	case STACKPULSE_ACCESS_ADDRESS:
		return root->module ? "only a DTV has a module id" : NULL;
	default:
		return "there is no such access";
	}
}

static const char *check_loads(const struct stackpulse_recipe *recipe)
{
	unsigned int count = recipe->load_count;

	if (count > STACKPULSE_MAX_LOADS)
		return "a recipe has at most 8 loads";
	if (memchr_inv(recipe->offsets + count, 0,
		       (STACKPULSE_MAX_LOADS - count) * sizeof(*recipe->offsets)))
		return "there is an offset with no load";
	return NULL;
}

static const char *check_length(const struct stackpulse_recipe *recipe)
{
	if (recipe->shape != STACKPULSE_SHAPE_COUNTED)
		return recipe->length_offset || recipe->length_after || recipe->length_size
			       ? "only counted bytes have a length"
			       : NULL;
	if (!is_power_of_2(recipe->length_size) || recipe->length_size > sizeof(u64))
		return "a length has 1, 2, 4 or 8 bytes";
	return recipe->length_after > recipe->load_count ? "the length is past the loads" : NULL;
}

static bool are_near(const u16 *offsets, size_t count)
{
	while (count--)
		if (*offsets++ > STACKPULSE_MAX_NODE_OFFSET)
			return false;
	return true;
}

static const char *check_list(const struct stackpulse_recipe *recipe)
{
	const struct stackpulse_list *list = &recipe->list;
	const struct stackpulse_wide_text *wide = &list->wide;

	if (recipe->shape != STACKPULSE_SHAPE_LIST)
		return memchr_inv(list, 0, sizeof(*list)) ? "only a list has nodes" : NULL;
	if (max3(list->next_offset, list->object_offset, list->type_offset) >
		    STACKPULSE_MAX_NODE_OFFSET ||
	    list->text_start > STACKPULSE_MAX_NODE_OFFSET ||
	    max3(wide->start, wide->length_offset, wide->form_offset) >
		    STACKPULSE_MAX_NODE_OFFSET ||
	    !are_near(list->word_offsets, STACKPULSE_NODE_WORDS) ||
	    !are_near(list->mark_offsets, STACKPULSE_OBJECT_MARKS) ||
	    !are_near(list->text_offsets, STACKPULSE_OBJECT_TEXTS))
		return "an offset in a node or an object is at most 248";
	if (wide->narrow_bit >= BITS_PER_TYPE(u64) || wide->width_bit >= BITS_PER_TYPE(u64))
		return "a word has 64 bits";
	if (list->reserved)
		return "a reserved field is not 0";
	if (list->has_objects > 1 || list->text_count > list->has_objects * STACKPULSE_OBJECT_TEXTS)
		return "a node has at most one object, and that at most two texts";
	return recipe->size < sp_list_node_size(list) ? "a list needs room for one node" : NULL;
}

static const char *check_records(const struct stackpulse_recipe *recipe)
{
	unsigned int i, count = recipe->load_count;

	if (memchr_inv(&recipe->root, 0, sizeof(recipe->root)))
		return "records have no root";
	if (!count)
		return "records need a load";
	for (i = 0; i < count; i++)
		if (recipe->bases[i] > i)
			return "a load's base must come before it";
	if (memchr_inv((const u8 *)&recipe->list + count, 0, sizeof(recipe->list) - count))
		return "there is a base with no load";
	return recipe->size < sp_records_row_size(recipe) ? "records need room for one row" : NULL;
}

static const char *check_recipe(enum sp_recipe_set set, const struct stackpulse_recipe *recipe)
{
	if (recipe->shape < STACKPULSE_SHAPE_BYTES || recipe->shape > STACKPULSE_SHAPE_RECORDS)
		return "there is no such shape";
	if (!recipe->size)
		return "a recipe needs a size";
	if (recipe->flags & ~(STACKPULSE_RECIPE_FOR_WAITS | STACKPULSE_RECIPE_OTHERWISE))
		return "there is no such flag";
	if (set != SP_STACK_RECIPES && (recipe->flags || recipe->shape >= STACKPULSE_SHAPE_LIST ||
					recipe->root.access == STACKPULSE_ACCESS_OBJECT))
		return "only stack recipes have flags, lists, records and objects";
	if (recipe->shape == STACKPULSE_SHAPE_RECORDS)
		return check_loads(recipe) ?: check_length(recipe) ?: check_records(recipe);
	return check_root(recipe) ?: check_loads(recipe) ?: check_length(recipe) ?: check_list(recipe);
}

static int check_all(enum sp_recipe_set set, const struct sp_recipes *recipes, const char **problem)
{
	const struct stackpulse_recipe *recipe;
	size_t bytes = 0, nodes = 0;

	for (recipe = recipes->recipe; recipe < recipes->end; recipe++) {
		*problem = check_recipe(set, recipe);
		if (*problem)
			return -EINVAL;
		if (recipe->shape == STACKPULSE_SHAPE_LIST)
			nodes += recipe->size / sp_list_node_size(&recipe->list);
		else if (recipe->shape == STACKPULSE_SHAPE_RECORDS)
			nodes += recipe->size / sp_records_row_size(recipe) *
				 DIV_ROUND_UP(recipe->load_count, 2);
		else
			bytes += recipe->size;
	}
	*problem = "a set of recipes copies at most 16 KiB, and 4096 nodes";
	return bytes > STACKPULSE_MAX_READ_BYTES || nodes > STACKPULSE_MAX_NODES ? -E2BIG : 0;
}

struct sp_recipes *sp_recipes_create(enum sp_recipe_set set, const void *bytes, size_t size,
				     u64 tag, const char **problem)
{
	size_t count = size / sizeof(struct stackpulse_recipe);
	struct sp_recipes *recipes;
	int err;

	*problem = "an array of at most 32 whole recipes is required";
	if (size % sizeof(struct stackpulse_recipe))
		return ERR_PTR(-EINVAL);
	if (count > STACKPULSE_MAX_RECIPES)
		return ERR_PTR(-E2BIG);
	*problem = "no memory for the recipes";
	recipes = kmalloc(struct_size(recipes, recipe, count), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!recipes)
		return ERR_PTR(-ENOMEM);
	refcount_set(&recipes->members, 1);
	recipes->end = recipes->recipe + count;
	recipes->tag = tag;
	memcpy(recipes->recipe, bytes, size);
	err = check_all(set, recipes, problem);
	if (err) {
		kfree(recipes);
		return ERR_PTR(err);
	}
	return recipes;
}

struct sp_recipes *sp_recipes_get(struct sp_recipes *recipes)
{
	if (recipes)
		refcount_inc(&recipes->members);
	return recipes;
}

static void release(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct sp_recipes, rcu));
}

/* Unlike kfree_rcu() on some kernels, call_rcu() allocates nothing and takes no sleeping lock. */
void sp_recipes_put(struct sp_recipes *recipes)
{
	if (recipes && refcount_dec_and_test(&recipes->members))
		call_rcu(&recipes->rcu, release);
}
