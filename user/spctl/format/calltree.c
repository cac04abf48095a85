// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/calltree.h"

#include <string.h>

#define CYCLE_MAX 16

struct step {
	const char *name;
	uint32_t repeats;
	uint32_t cycle;
};

static guint hash_branch(const void *key)
{
	const struct branch *branch = key;

	return ((uintptr_t)branch->parent * 31 + (uintptr_t)branch->name) * 0x9e3779b97f4a7c15 >>
	       32;
}

static gboolean is_same_branch(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return a->parent == b->parent && a->name == b->name;
}

static void free_branch(void *key)
{
	struct branch *branch = key;

	if (branch->children)
		g_ptr_array_unref(branch->children);
	g_free(branch);
}

static struct branch *descend(struct calltree *tree, struct branch *parent, const char *name,
			      uint64_t samples)
{
	struct branch wanted = { .name = name, .parent = parent };
	struct branch *branch = g_hash_table_lookup(tree->branches, &wanted);

	if (!branch) {
		branch = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(tree->branches, branch);
		if (!parent->children)
			parent->children = g_ptr_array_new();
		g_ptr_array_add(parent->children, branch);
	}
	branch->samples += samples;
	return branch;
}

/* The length of the round that the path ends with twice, or 0. */
static size_t repeated_ending(const struct step *steps, size_t count)
{
	for (size_t cycle = 1; cycle <= MIN(CYCLE_MAX, count / 2); cycle++) {
		size_t same = 0;

		while (same < cycle &&
		       steps[count - 1 - same].name == steps[count - 1 - same - cycle].name)
			same++;
		if (same == cycle)
			return cycle;
	}
	return 0;
}

/* Keeps one round of each recursion. Every call that remains was made, and the leaf is the same. */
static size_t fold_recursion(const GPtrArray *functions, struct step *steps)
{
	size_t count = 0;

	for (size_t i = functions->len; i--;) {
		struct step *first;
		size_t cycle;

		steps[count++] = (struct step){ functions->pdata[i], 0, 0 };
		cycle = repeated_ending(steps, count);
		if (!cycle)
			continue;
		count -= cycle;
		first = &steps[count - cycle];
		first->repeats = first->cycle == cycle ? first->repeats + 1 : 2;
		first->cycle = cycle;
	}
	return count;
}

static void add_stack(struct calltree *tree, struct branch *branch, const GPtrArray *functions,
		      uint64_t samples)
{
	g_autofree struct step *steps = g_new(struct step, functions->len);
	size_t count = fold_recursion(functions, steps);

	for (size_t i = 0; i < count; i++) {
		branch = descend(tree, branch, steps[i].name, samples);
		if (steps[i].repeats > branch->repeats) {
			branch->repeats = steps[i].repeats;
			branch->cycle = steps[i].cycle;
		}
	}
	branch->self += samples;
}

static void add_group(struct calltree *tree, const struct profile *profile,
		      const struct profile_group *group)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	struct branch *branch = &tree->root;

	for (size_t i = 0; i < profile->group_keys->len; i++) {
		branch = descend(tree, branch, group->values[i], group->samples);
		branch->key = profile->group_keys->pdata[i];
	}
	for (size_t i = 0; i < group->rows->len; i++) {
		profile_functions(profile, profile_row_at(group, i)->stack, functions);
		add_stack(tree, branch, functions, profile_row_at(group, i)->samples);
	}
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = *(struct branch *const *)left, *b = *(struct branch *const *)right;

	if (a->samples != b->samples)
		return a->samples > b->samples ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void sort_children(void *key, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *context)
{
	struct branch *branch = key;

	if (branch->children)
		g_ptr_array_sort(branch->children, compare_branches);
}

void calltree_build(struct calltree *tree, const struct profile *profile)
{
	tree->root = (struct branch){ .name = "total", .samples = profile->samples };
	tree->root.children = g_ptr_array_new();
	tree->branches = g_hash_table_new_full(hash_branch, is_same_branch, free_branch, NULL);
	for (size_t i = 0; i < profile->groups->len; i++)
		add_group(tree, profile, profile_group_at(profile, i));
	sort_children(&tree->root, NULL, NULL);
	g_hash_table_foreach(tree->branches, sort_children, NULL);
}

void calltree_release(struct calltree *tree)
{
	g_ptr_array_unref(tree->root.children);
	g_hash_table_unref(tree->branches);
}
