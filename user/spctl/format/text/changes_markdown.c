// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The changes between two profiles, as a comment on a pull request. */
#include <string.h>

#include "changes.h"
#include "columns.h"
#include "shorten.h"

/* Such a comment may have 65,536 characters. */
#define MAX_ROWS 30
#define NAME_COLUMNS 160

struct writer {
	const struct comparison *comparison;
	bool any_unsure;
	FILE *out;
};

/* Only in a code span is nothing a link, a mention or HTML. A table's cell still ends at a bar. */
static char *as_code(const char *text, bool in_table)
{
	g_autoptr(GString) fence = g_string_new("`");
	g_autoptr(GString) inside = g_string_new(text);
	const char *gap = strchr(text, '`') || !*text ? " " : "";

	while (strstr(text, fence->str))
		g_string_append_c(fence, '`');
	if (in_table) {
		g_string_replace(inside, "\\|", "\\x5c|", 0);
		g_string_replace(inside, "|", "\\|", 0);
	}
	return g_strconcat(fence->str, gap, inside->str, gap, fence->str, NULL);
}

static char *function_as_code(const char *name, bool in_table)
{
	g_autofree char *shown = shorten_name(name, NAME_COLUMNS);

	return as_code(shown, in_table);
}

static void print_gate(const struct writer *writer)
{
	const struct comparison *comparison = writer->comparison;
	const struct gate *gate = comparison->gate;
	g_autofree char *verdict = changes_verdict(comparison);
	g_autofree char *advice = changes_advice(comparison);

	fprintf(writer->out, "**%s**\n\n", verdict);
	for (size_t i = 0; i < MIN(gate->rises->len, MAX_ROWS); i++) {
		const struct rise *rise = gate_rise_at(gate, i);
		g_autofree char *name = function_as_code(rise->function ?: "", false);
		g_autofree char *text = changes_rise(comparison, rise, name);

		fprintf(writer->out, "- %s\n", text);
	}
	if (gate->rises->len)
		fputc('\n', writer->out);
	if (advice)
		fprintf(writer->out, "%s.\n\n", advice);
}

/* Indented, they are a block of code. */
static void print_sides(const struct writer *writer)
{
	for (int side = 0; side < SIDES; side++) {
		fprintf(writer->out, "    %c: %s\n", 'A' + side, writer->comparison->names[side]);
		print_heading(writer->comparison->sides[side], "       ", writer->out);
	}
}

static void print_change(struct writer *writer, const struct difference *difference)
{
	g_autofree char *change = changes_change(writer->comparison, difference);
	bool none = changes_is_none(writer->comparison, difference);

	writer->any_unsure |= !none && !difference->sure;
	fprintf(writer->out, none ? "%s" : difference->sure ? "**%s**" : "%s?", change);
}

static void print_cells(struct writer *writer, const struct difference *difference)
{
	fputc(' ', writer->out);
	print_change(writer, difference);
	for (int side = 0; side < SIDES; side++) {
		g_autofree char *amount = changes_amount(writer->comparison, difference, side);

		/* Two tildes would strike out what lies between them. */
		fprintf(writer->out, " | %s%s", *amount == '~' ? "\\" : "", amount);
	}
	fputs(" |", writer->out);
}

static void print_row(struct writer *writer, const struct change *change, bool of_group)
{
	g_autofree char *shown =
		(of_group ? shorten_middle : shorten_name)(change->name, NAME_COLUMNS);
	g_autofree char *name = as_code(shown, true);

	fprintf(writer->out, "| %s |", name);
	if (!of_group)
		print_cells(writer, &change->self);
	print_cells(writer, &change->total);
	fputc('\n', writer->out);
}

static void print_table(struct writer *writer, bool of_groups)
{
	const struct comparison *comparison = writer->comparison;
	g_autoptr(pool_t) pool = pool_new();
	GPtrArray *changes =
		comparison_list(pool, comparison, of_groups, changes_least(comparison));

	if (!changes->len) {
		g_autofree char *nothing = changes_nothing(comparison, of_groups);

		fprintf(writer->out, "\n%s.\n", nothing);
		return;
	}
	fputs(of_groups ? "\n| Group | Total | A | B |\n|---|--:|--:|--:|\n"
			: "\n| Function | Self | A | B | Total | A | B |\n"
			  "|---|--:|--:|--:|--:|--:|--:|\n",
	      writer->out);
	for (size_t i = 0; i < MIN(changes->len, MAX_ROWS); i++)
		print_row(writer, changes->pdata[i], of_groups);
	if (changes->len > MAX_ROWS)
		fprintf(writer->out, "\nThe table leaves out %u more.\n", changes->len - MAX_ROWS);
}

void write_changes_markdown(const struct comparison *comparison, FILE *out)
{
	struct writer writer = { .comparison = comparison, .out = out };
	struct difference all = comparison_of_all(comparison);
	g_autofree char *basis = changes_basis(comparison);
	g_autofree char *doubt = changes_doubt(comparison);

	if (comparison->gate)
		print_gate(&writer);
	/* This also ends the gate's list, of which the block would be a part. */
	fprintf(out, "%s.", basis);
	if (comparison->basis != BASIS_SHARE) {
		fputs(" In all: ", out);
		print_change(&writer, &all);
		fprintf(out, " (%+.1f%%)", 100 * difference_change(&all) / all.amounts[0]);
	}
	fputs("\n\n", out);
	print_sides(&writer);
	if (comparison->sides[0]->group_keys->len)
		print_table(&writer, true);
	print_table(&writer, false);
	if (writer.any_unsure)
		fprintf(out, "\n%s.\n", doubt);
}
