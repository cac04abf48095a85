// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The call tree for people. Only a fork indents, so long chains of calls stay at the left. */
#include "calltree.h"
#include "columns.h"
#include "shorten.h"
#include "format/json/tables.h"

#define NAME_ROOM 32 /* on a terminal, where the tree is deep */

struct strokes {
	const char *fork, *last_fork, *trunk, *blank;
};

static const struct strokes unicode_strokes = { "├─ ", "└─ ", "│  ", "   " };
static const struct strokes ascii_strokes = { "|- ", "`- ", "|  ", "   " };

/* A branch whose children are being printed. */
struct level {
	const struct branch *branch;
	size_t next;
	size_t shown; /* the children with a line of their own */
	size_t margin;
	uint64_t group_weight;
};

struct printer {
	const struct profile *profile;
	struct calltree *tree;
	FILE *out;
	const struct strokes *strokes;
	GString *margin;
	GArray *levels;
};

static struct branch *child_at(const struct branch *branch, size_t i)
{
	return branch->children->pdata[i];
}

static size_t figure_columns(const struct printer *printer)
{
	return AMOUNT_COLUMNS + (printer->profile->view.inverted ? 1 : 2) * SHARE_COLUMNS + 2;
}

/* Returns the room for the rest of the line. A margin that would take most of it loses its left. */
static size_t print_figures(const struct printer *printer, uint64_t weight, uint64_t self,
			    const char *stroke)
{
	const struct profile *profile = printer->profile;
	size_t room = room_after(profile, figure_columns(printer));
	g_autofree char *whole = g_strconcat(printer->margin->str, stroke, NULL);
	g_autofree char *margin = shorten_start(whole, room - MIN(room / 3 * 2, NAME_ROOM));

	print_amount_and_share(profile, weight, printer->out);
	if (self && !profile->view.inverted)
		print_own_share(profile, self, printer->out);
	else if (!profile->view.inverted)
		fprintf(printer->out, "%*s", SHARE_COLUMNS, "");
	print_styled(profile, *margin ? STYLE_FAINT : STYLE_PLAIN, printer->out, "  %s", margin);
	return room - text_columns(margin);
}

static char *describe_small(const struct branch *parent, size_t count, const char *place)
{
	const char *noun = child_at(parent, 0)->key ? count == 1 ? "group" : "groups"
			   : count == 1		    ? "branch"
						    : "branches";

	return g_strdup_printf("(%zu small %s%s)", count, noun, place);
}

static void print_remainder(const struct printer *printer, const struct level *level)
{
	size_t count = level->branch->children->len - level->shown;
	g_autofree char *small = describe_small(level->branch, count, "");
	uint64_t weight = 0;

	if (!count)
		return;
	for (size_t i = level->shown; i < level->branch->children->len; i++)
		weight += child_at(level->branch, i)->weight;
	print_figures(printer, weight, 0, printer->strokes->last_fork);
	print_styled(printer->profile, STYLE_FAINT, printer->out, "%s", small);
	fputc('\n', printer->out);
}

/* What follows the name. It is terse where the room is short. */
static GString *describe_notes(const struct level *level, bool terse)
{
	const struct branch *branch = level->branch;
	GString *notes = g_string_new(NULL);

	if (branch->cycle && terse)
		g_string_append(notes, "  (recursive)");
	else if (branch->cycle == 1)
		g_string_append_printf(notes, "  (recursive, up to %u deep)", branch->repeats);
	else if (branch->cycle)
		g_string_append_printf(notes, "  (recursive, up to %u rounds of %u functions)",
				       branch->repeats, branch->cycle);
	if (branch->children && !level->shown && !terse) {
		g_autofree char *small = describe_small(branch, branch->children->len, " below");

		g_string_append_printf(notes, "  %s", small);
	}
	return notes;
}

static void print_name(const struct printer *printer, const struct level *level, size_t room)
{
	const struct branch *branch = level->branch;
	size_t wanted =
		text_columns(branch->name) + (branch->key ? text_columns(branch->key) + 1 : 0);
	g_autoptr(GString) notes = describe_notes(level, false);

	if (wanted + notes->len > room) {
		g_string_free(notes, TRUE);
		notes = describe_notes(level, true);
	}
	room -= MIN(notes->len, room / 2);
	if (branch->key)
		print_label(printer->profile, branch->key, branch->name, room, printer->out);
	else
		print_function(printer->profile, branch->name, room, printer->out);
	if (notes->len)
		print_styled(printer->profile, STYLE_FAINT, printer->out, "%s", notes->str);
	fputc('\n', printer->out);
}

static size_t count_shown(const struct profile *profile, const struct level *level)
{
	const GPtrArray *children = level->branch->children;
	size_t shown = 0;

	for (; children && shown < children->len; shown++) {
		const struct branch *child = children->pdata[shown];

		if (child->key ? is_under_minimum(profile, child->weight)
			       : is_negligible(profile, child->weight, level->group_weight))
			break;
	}
	return shown;
}

/* Prints @branch's line, and makes its children the next to be printed. */
static void enter(struct printer *printer, struct branch *branch, uint64_t group_weight,
		  const char *stroke, const char *indent)
{
	struct level level = { branch,
			       .group_weight = branch->key ? branch->weight : group_weight };

	if (branch->group)
		calltree_open(printer->tree, branch);
	level.shown = count_shown(printer->profile, &level);
	print_name(printer, &level, print_figures(printer, branch->weight, branch->self, stroke));
	level.margin = g_string_append(printer->margin, indent)->len;
	if (level.shown)
		g_array_append_val(printer->levels, level);
}

static void print_next_child(struct printer *printer, struct level *level)
{
	const struct strokes *strokes = printer->strokes;
	const struct branch *parent = level->branch;
	struct branch *child = child_at(parent, level->next++);

	if (parent->children->len == 1 && parent->parent && !parent->key)
		enter(printer, child, level->group_weight, "", "");
	else if (level->next == parent->children->len)
		enter(printer, child, level->group_weight, strokes->last_fork, strokes->blank);
	else
		enter(printer, child, level->group_weight, strokes->fork, strokes->trunk);
}

static void print_tree(struct printer *printer)
{
	struct branch *root = printer->tree->root;
	GArray *levels = printer->levels;

	fputc('\n', printer->out);
	print_styled(printer->profile, STYLE_TITLE, printer->out, "%9s%8s%8s",
		     unit_of(printer->profile)->title, "Share",
		     printer->profile->view.inverted ? "  Functions, each above its callers"
						     : "Self");
	fputc('\n', printer->out);
	enter(printer, root, root->weight, "", "");
	while (levels->len) {
		struct level *level = &g_array_index(levels, struct level, levels->len - 1);

		g_string_truncate(printer->margin, level->margin);
		if (level->next < level->shown) {
			print_next_child(printer, level);
		} else {
			print_remainder(printer, level);
			g_array_set_size(levels, levels->len - 1);
		}
	}
}

static void write_tree(const struct profile *profile, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();
	g_autoptr(GString) margin = g_string_new(NULL);
	const struct strokes *strokes = g_get_charset(NULL) ? &unicode_strokes : &ascii_strokes;
	GArray *levels = pool_array(pool, struct level, 0);
	struct printer printer = { profile, calltree_new(pool, profile), out, strokes, margin,
				   levels };

	print_heading(profile, "", out);
	if (profile->samples)
		print_tree(&printer);
}

const struct format format_tree = {
	.name = "tree",
	.summary = "the call tree",
	.endings = { ".txt" },
	.shows_caveats = true,
	.views = VIEW_TERMINAL | VIEW_MIN_PERCENT | VIEW_INVERTED,
	.write = write_tree,
	.write_json = write_tree_json,
};
