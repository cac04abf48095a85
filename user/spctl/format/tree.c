// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The call tree for people. Only a fork indents, so long chains of calls stay at the left. */
#include "format/calltree.h"
#include "format/columns.h"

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
	uint64_t group_samples;
};

struct printer {
	const struct profile *profile;
	FILE *out;
	const struct strokes *strokes;
	GString *margin;
	GArray *levels;
};

static const struct branch *child_at(const struct branch *branch, size_t i)
{
	return branch->children->pdata[i];
}

static void print_figures(const struct printer *printer, uint64_t samples, uint64_t self,
			  const char *stroke)
{
	print_amount_and_share(printer->profile, samples, printer->out);
	if (self)
		print_share(printer->profile, self, printer->out);
	fprintf(printer->out, "%*s%s%s", self ? 2 : 10, "", printer->margin->str, stroke);
}

static void print_small_count(const struct printer *printer, size_t count, const char *place)
{
	fprintf(printer->out, "(%zu small branch%s%s)", count, count == 1 ? "" : "es", place);
}

static void print_remainder(const struct printer *printer, const struct level *level)
{
	size_t count = level->branch->children->len - level->shown;
	uint64_t samples = 0;

	if (!count)
		return;
	for (size_t i = level->shown; i < level->branch->children->len; i++)
		samples += child_at(level->branch, i)->samples;
	print_figures(printer, samples, 0, printer->strokes->last_fork);
	print_small_count(printer, count, "");
	fputc('\n', printer->out);
}

static void print_name(const struct branch *branch, FILE *out)
{
	if (branch->key)
		fprintf(out, "%s=", branch->key);
	fputs(branch->name, out);
	if (branch->cycle == 1)
		fprintf(out, "  (recursive, up to %u deep)", branch->repeats);
	else if (branch->cycle)
		fprintf(out, "  (recursive, up to %u rounds of %u functions)", branch->repeats,
			branch->cycle);
}

static size_t count_shown(const struct profile *profile, const struct level *level)
{
	const GPtrArray *children = level->branch->children;
	size_t shown = 0;

	for (; children && shown < children->len; shown++) {
		const struct branch *child = children->pdata[shown];

		if (!child->key && is_negligible(profile, child->samples, level->group_samples))
			break;
	}
	return shown;
}

/* Prints @branch's line, and makes its children the next to be printed. */
static void enter(struct printer *printer, const struct branch *branch, uint64_t group_samples,
		  const char *stroke, const char *indent)
{
	struct level level = { branch,
			       .group_samples = branch->key ? branch->samples : group_samples };

	print_figures(printer, branch->samples, branch->self, stroke);
	print_name(branch, printer->out);
	level.shown = count_shown(printer->profile, &level);
	level.margin = g_string_append(printer->margin, indent)->len;
	if (level.shown) {
		g_array_append_val(printer->levels, level);
	} else if (branch->children) {
		fputs("  ", printer->out);
		print_small_count(printer, branch->children->len, " below");
	}
	fputc('\n', printer->out);
}

static void print_next_child(struct printer *printer, struct level *level)
{
	const struct strokes *strokes = printer->strokes;
	const struct branch *parent = level->branch, *child = child_at(parent, level->next++);

	if (parent->children->len == 1 && parent->parent && !parent->key)
		enter(printer, child, level->group_samples, "", "");
	else if (level->next == parent->children->len)
		enter(printer, child, level->group_samples, strokes->last_fork, strokes->blank);
	else
		enter(printer, child, level->group_samples, strokes->fork, strokes->trunk);
}

static void print_tree(struct printer *printer, const struct branch *root)
{
	GArray *levels = printer->levels;

	fprintf(printer->out, "\n%9s%8s%8s\n", amount_title(printer->profile), "Share", "Self");
	enter(printer, root, root->samples, "", "");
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

bool write_tree(const struct profile *profile, FILE *out)
{
	g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(struct level));
	g_autoptr(GString) margin = g_string_new(NULL);
	const struct strokes *strokes = g_get_charset(NULL) ? &unicode_strokes : &ascii_strokes;
	struct printer printer = { profile, out, strokes, margin, levels };
	struct calltree tree;

	print_heading(profile, out);
	calltree_build(&tree, profile);
	if (profile->samples)
		print_tree(&printer, &tree.root);
	calltree_release(&tree);
	return true;
}
