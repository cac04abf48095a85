// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/calltree.h"

#include <string.h>

#include "format/columns.h"

#define CYCLE_MAX 16

struct step {
	const char *name; /* NULL past the last */
	uint32_t repeats;
	uint32_t cycle;
};

/* A row on its way down the tree. */
struct walk {
	const struct step *next_step;
	uint64_t weight;
	uint32_t next_walk; /* in the same branch; they are numbered from 1 */
};

struct grower {
	struct calltree *tree;
	const struct profile *profile;
	struct step **paths; /* by stack, as they are needed */
	GPtrArray *functions;
	struct walk *walks;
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
			      uint64_t weight)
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
	branch->weight += weight;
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
static size_t fold_recursion(const GPtrArray *functions, bool inverted, struct step *steps)
{
	size_t count = 0;

	for (size_t i = functions->len; i--;) {
		struct step *first;
		size_t cycle;

		steps[count++] =
			(struct step){ functions->pdata[inverted ? functions->len - 1 - i : i], 0,
				       0 };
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

static const struct step *path_of(struct grower *grower, uint32_t stack)
{
	struct step *steps = grower->paths[stack];

	if (steps)
		return steps;
	profile_functions(grower->profile, stack, grower->functions);
	steps = grower->paths[stack] = g_new(struct step, grower->functions->len + 1);
	steps[fold_recursion(grower->functions, grower->profile->view.inverted, steps)].name = NULL;
	return steps;
}

/* Moves each walk in @branch one step down. */
static void split(struct grower *grower, struct branch *branch)
{
	struct branch *child = NULL;

	for (uint32_t id = branch->first_walk, next; id; id = next) {
		struct walk *walk = &grower->walks[id - 1];
		const struct step *step = walk->next_step++;

		next = walk->next_walk;
		if (!step->name) {
			branch->self += walk->weight;
			continue;
		}
		if (child && child->name == step->name)
			child->weight += walk->weight;
		else
			child = descend(grower->tree, branch, step->name, walk->weight);
		if (step->repeats > child->repeats) {
			child->repeats = step->repeats;
			child->cycle = step->cycle;
		}
		walk->next_walk = child->first_walk;
		child->first_walk = id;
	}
}

/* Only what will be shown is split further: the whole tree can be far larger than the profile. */
static void grow(struct grower *grower, struct branch *top, uint64_t group_weight)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	g_ptr_array_add(pending, top);
	while (pending->len) {
		struct branch *branch = g_ptr_array_steal_index(pending, pending->len - 1);

		split(grower, branch);
		for (size_t i = 0; branch->children && i < branch->children->len; i++) {
			struct branch *child = branch->children->pdata[i];

			if (!is_negligible(grower->profile, child->weight, group_weight))
				g_ptr_array_add(pending, child);
		}
	}
}

static void add_group(struct grower *grower, const struct profile_group *group)
{
	const struct profile *profile = grower->profile;
	g_autofree struct walk *walks = g_new(struct walk, group->rows->len);
	struct branch *branch = &grower->tree->root;

	for (size_t i = 0; i < profile->group_keys->len; i++) {
		branch = descend(grower->tree, branch, group->values[i], group->weight);
		branch->key = profile->group_keys->pdata[i];
	}
	for (uint32_t i = 0; i < group->rows->len; i++) {
		const struct profile_row *row = profile_row_at(group, i);

		walks[i] = (struct walk){ path_of(grower, row->stack), row->weight, i };
	}
	branch->first_walk = group->rows->len;
	grower->walks = walks;
	grow(grower, branch, group->weight);
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = *(struct branch *const *)left, *b = *(struct branch *const *)right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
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
	g_autofree struct step **paths = g_new0(struct step *, profile->nodes->len);
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	struct grower grower = { tree, profile, paths, functions, NULL };

	tree->root = (struct branch){ .name = "total", .weight = profile->weight };
	tree->root.children = g_ptr_array_new();
	tree->branches = g_hash_table_new_full(hash_branch, is_same_branch, free_branch, NULL);
	for (size_t i = 0; i < profile->groups->len; i++)
		add_group(&grower, profile_group_at(profile, i));
	for (uint32_t stack = 1; stack < profile->nodes->len; stack++)
		g_free(paths[stack]);
	sort_children(&tree->root, NULL, NULL);
	g_hash_table_foreach(tree->branches, sort_children, NULL);
}

void calltree_release(struct calltree *tree)
{
	g_ptr_array_unref(tree->root.children);
	g_hash_table_unref(tree->branches);
}
