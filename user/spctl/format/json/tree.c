// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The call tree as a flat list, since a deep stack would nest further than readers of JSON allow.
 */
#include "format/json/tables.h"
#include "format/text/calltree.h"
#include "format/text/columns.h"

struct visit {
	const struct branch *branch;
	uint32_t parent; /* its id */
	uint32_t depth;
};

struct forest {
	struct calltree *tree;
	GHashTable *branches; /* by their groups */
};

static void push_children(GArray *pending, const struct branch *branch, uint32_t id, uint32_t depth)
{
	for (size_t i = branch->children ? branch->children->len : 0; i--;)
		g_array_append_vals(pending,
				    &(struct visit){ branch->children->pdata[i], id, depth }, 1);
}

static struct visit pop(GArray *pending)
{
	struct visit visit = g_array_index(pending, struct visit, pending->len - 1);

	g_array_set_size(pending, pending->len - 1);
	return visit;
}

static void add_calls(struct json *json, const struct profile *profile,
		      const struct profile_group *group, void *context)
{
	const struct forest *forest = context;
	struct branch *top = g_hash_table_lookup(forest->branches, group);
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct visit));
	uint32_t id = 0;

	calltree_open(forest->tree, top);
	push_children(pending, top, 0, 0);
	json_begin_array(json, "calls");
	while (pending->len) {
		struct visit visit = pop(pending);

		if (is_under_minimum(profile, visit.branch->weight))
			continue;
		json_begin_object(json, NULL);
		json_number(json, "id", ++id);
		json_number(json, "parent", visit.parent);
		json_number(json, "depth", visit.depth);
		json_text(json, "function", visit.branch->name);
		if (!profile->view.inverted)
			json_number(json, "self", visit.branch->self);
		json_number(json, "total", visit.branch->weight);
		if (visit.branch->cycle)
			json_number(json, "recursion", visit.branch->repeats);
		json_end_object(json);
		push_children(pending, visit.branch, id, visit.depth + 1);
	}
	json_end_array(json);
}

void write_tree_json(const struct profile *profile, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct visit));
	struct profile whole = *profile;
	struct forest forest;

	/* Only --min-percent leaves anything out. */
	whole.view.has_min_percent = true;
	forest = (struct forest){ calltree_new(pool, &whole), pool_map(pool) };
	g_array_append_vals(pending, &(struct visit){ .branch = forest.tree->root }, 1);
	while (pending->len) {
		const struct branch *branch = pop(pending).branch;

		g_hash_table_insert(forest.branches, (void *)branch->group, (void *)branch);
		push_children(pending, branch, 0, 0);
	}
	json_write_groups(profile, add_calls, &forest, out);
}
