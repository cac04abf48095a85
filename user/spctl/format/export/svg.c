// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A flame graph as a picture. It has no script, so it shows wherever an image does. */
#include <stdlib.h>

#include "base/sort.h"
#include "base/table.h"
#include "format/text/columns.h"
#include "format/text/shorten.h"

#define WIDTH 1200
#define MARGIN 10
#define GRAPH_WIDTH (WIDTH - 2 * MARGIN)
#define ROW_HEIGHT 17
#define CHARACTER_WIDTH 7.25 /* of a monospaced font at 12 pixels */
#define PADDING 3
#define NARROWEST 0.2
#define FEWEST_CHARACTERS 3

/* The first is the total. A parent's index is below its child's. */
struct box {
	const char *name;
	uint32_t parent;
	uint32_t depth;
	bool is_group;
	uint64_t weight;
	uint64_t left, next_left; /* its own, and its next child's, as weights */
};

struct graph {
	const struct profile *profile;
	GArray *boxes;
	struct table indexes;
};

#define box_at(graph, i) (&g_array_index((graph)->boxes, struct box, i))

static uint32_t add_box(struct graph *graph, uint32_t parent, const char *name, bool is_group,
			uint64_t weight)
{
	const uint64_t key[] = { parent, (uintptr_t)name };
	uint32_t *index = table_id(&graph->indexes, key, sizeof(key));
	struct box box = { name, parent, box_at(graph, parent)->depth + 1, .is_group = is_group };

	if (!*index)
		*index = g_array_append_val(graph->boxes, box)->len - 1;
	box_at(graph, *index)->weight += weight;
	return *index;
}

static void add_group(struct graph *graph, const struct profile_group *group)
{
	const struct profile *profile = graph->profile;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	uint32_t base = 0;

	for (size_t i = 0; i < profile->group_keys->len; i++) {
		char *label =
			g_strconcat(profile->group_keys->pdata[i], "=", group->values[i], NULL);

		base = add_box(graph, base, profile_take_text(profile, label), true, group->weight);
	}
	for (size_t i = 0; i < group->rows->len; i++) {
		const struct profile_row *row = profile_row_at(group, i);
		uint32_t box = base;

		profile_functions(profile, row->stack, names);
		for (size_t j = 0; j < names->len; j++)
			box = add_box(graph, box,
				      names->pdata[profile->view.inverted ? j : names->len - 1 - j],
				      false, row->weight);
	}
}

static double pixels(const struct profile *profile, uint64_t weight)
{
	return profile_percent(profile, weight) * GRAPH_WIDTH / 100;
}

static int compare_boxes(const void *left, const void *right)
{
	const struct box *a = *(struct box *const *)left, *b = *(struct box *const *)right;

	return COMPARE(a->depth, b->depth) ?: strcmp(a->name, b->name);
}

/* Those that are wide enough, by depth. Siblings lie in the order of their names. */
static GPtrArray *lay_out(struct graph *graph)
{
	GPtrArray *shown = g_ptr_array_new();

	for (size_t i = 0; i < graph->boxes->len; i++)
		if (pixels(graph->profile, box_at(graph, i)->weight) >= NARROWEST &&
		    !is_under_minimum(graph->profile, box_at(graph, i)->weight))
			g_ptr_array_add(shown, box_at(graph, i));
	g_ptr_array_sort(shown, compare_boxes);
	for (size_t i = 1; i < shown->len; i++) {
		struct box *box = shown->pdata[i], *parent = box_at(graph, box->parent);

		box->left = box->next_left = parent->next_left;
		parent->next_left += box->weight;
	}
	return shown;
}

/* Safe text has two characters left that XML forbids. */
static void print_text(const char *text, FILE *out)
{
	g_autofree char *escaped = g_markup_escape_text(text, -1);
	g_autoptr(GString) xml = g_string_new(escaped);

	g_string_replace(xml, "\xef\xbf\xbe", "\\xef\\xbf\\xbe", 0);
	g_string_replace(xml, "\xef\xbf\xbf", "\\xef\\xbf\\xbf", 0);
	fputs(xml->str, out);
}

/* A name has the same shade wherever it is. */
static void print_colour(const struct box *box, FILE *out)
{
	unsigned shade = g_str_hash(box->name) * 2654435761u >> 26;

	if (box->is_group)
		fprintf(out, "#%02x%02xe8", 120 + shade / 2, 180 + shade / 2);
	else if (g_str_has_suffix(box->name, "_[k]"))
		fprintf(out, "#%02x%02xe0", 190 + shade / 2, 150 + shade / 2);
	else if (!box->depth || *box->name == '[')
		fputs("#cccccc", out);
	else
		fprintf(out, "#f4%02x%02x", 120 + shade * 3 / 2, 70 + shade / 2);
}

static void print_box(const struct profile *profile, const struct box *box, unsigned y, FILE *out)
{
	double x = MARGIN + pixels(profile, box->left), width = pixels(profile, box->weight);
	size_t columns = (size_t)(MAX(width - 2 * PADDING, 0) / CHARACTER_WIDTH);
	g_autofree char *amount = unit_of(profile)->describe(box->weight, is_estimated(profile));

	fputs("<g><title>", out);
	print_text(box->name, out);
	fprintf(out,
		" (%s, %.2f%%)</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"",
		amount, profile_percent(profile, box->weight), x, y, width, ROW_HEIGHT - 1);
	print_colour(box, out);
	fputs(width > 1 ? "\" stroke=\"#fff\" stroke-width=\".5\"/>" : "\"/>", out);
	if (columns >= FEWEST_CHARACTERS) {
		g_autofree char *name =
			(box->is_group ? shorten_middle : shorten_name)(box->name, columns);

		fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + PADDING, y + ROW_HEIGHT - 5);
		print_text(name, out);
		fputs("</text>", out);
	}
	fputs("</g>\n", out);
}

/* The lines of a report's heading, and then an empty one. */
static char **heading_of(const struct profile *profile)
{
	char *text = NULL, **lines;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	print_heading(profile, "", memory);
	fclose(memory);
	lines = g_strsplit(text, "\n", 0);
	free(text);
	return lines;
}

static void print_graph(const struct profile *profile, const GPtrArray *shown, FILE *out)
{
	g_auto(GStrv) heading = heading_of(profile);
	unsigned rows = shown->len ? ((struct box *)shown->pdata[shown->len - 1])->depth + 1 : 0;
	unsigned top = g_strv_length(heading) * ROW_HEIGHT + MARGIN;
	unsigned height = top + rows * ROW_HEIGHT + MARGIN;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		WIDTH, height, WIDTH, height);
	for (unsigned i = 0; *heading[i]; i++) {
		g_autofree char *line = shorten_middle(heading[i], GRAPH_WIDTH / CHARACTER_WIDTH);

		fprintf(out, "<text x=\"%d\" y=\"%u\">", MARGIN, (i + 1) * ROW_HEIGHT + PADDING);
		print_text(line, out);
		fputs("</text>\n", out);
	}
	for (size_t i = 0; i < shown->len; i++) {
		const struct box *box = shown->pdata[i];
		unsigned row = profile->view.inverted ? box->depth : rows - 1 - box->depth;

		print_box(profile, box, top + row * ROW_HEIGHT, out);
	}
	fputs("</svg>\n", out);
}

static void write_svg(const struct profile *profile, FILE *out)
{
	g_autoptr(GArray) boxes = g_array_new(FALSE, FALSE, sizeof(struct box));
	struct graph graph = { profile, .boxes = boxes };
	g_autoptr(GPtrArray) shown = NULL;

	g_array_append_vals(boxes, &(struct box){ "total", .weight = profile->weight }, 1);
	for (size_t i = 0; i < profile->groups->len; i++)
		add_group(&graph, profile_group_at(profile, i));
	table_release(&graph.indexes);
	shown = lay_out(&graph);
	print_graph(profile, shown, out);
}

const struct format format_svg = {
	.name = "svg",
	.summary = "a flame graph as a picture",
	.shows_caveats = true,
	.views = VIEW_INVERTED | VIEW_MIN_PERCENT,
	.write = write_svg,
};
