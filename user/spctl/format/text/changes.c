// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The table of the largest changes between two profiles. */
#include "changes.h"

#include "columns.h"
#include "shorten.h"

#define NARROW_TERMINAL 90

struct printer {
	const struct comparison *comparison;
	const struct profile *profile; /* A, for what both sides have alike */
	bool of_shares;
	int columns, change_columns; /* of an amount, and of a change without its mark */
	double least;		     /* the smallest change that is listed */
	bool narrow; /* a function's total has only its change, to leave room for the name */
	bool any_unsure;
	FILE *out;
};

/* Ends in its mark of doubt, or else in a space. */
static void print_change(struct printer *printer, const struct difference *difference, int columns)
{
	double change = difference_change(difference);
	bool unchanged = changes_is_none(printer->comparison, difference),
	     unsure = !unchanged && !difference->sure;
	g_autofree char *text = changes_change(printer->comparison, difference);
	const char *style = unchanged || unsure ? STYLE_FAINT : change > 0 ? STYLE_HOT : STYLE_COLD;

	printer->any_unsure |= unsure;
	print_styled(printer->profile, style, printer->out, "%*s%c", columns, text,
		     unsure ? '?' : ' ');
}

static void print_difference(struct printer *printer, const struct difference *difference)
{
	print_change(printer, difference, printer->change_columns);
	for (int side = 0; side < SIDES; side++) {
		g_autofree char *amount = changes_amount(printer->comparison, difference, side);

		fprintf(printer->out, "%*s", printer->columns, amount);
	}
}

static void print_titles(const struct printer *printer, const char *title)
{
	print_styled(printer->profile, STYLE_TITLE, printer->out, "%*s %*s%*s",
		     printer->change_columns, title, printer->columns, "A", printer->columns, "B");
}

static void print_row(struct printer *printer, const struct change *change, bool of_group)
{
	const struct profile *profile = printer->profile;
	bool brief = printer->narrow && !of_group;
	size_t half = printer->change_columns + 1 + 2 * printer->columns;
	size_t room = room_after(profile,
				 (of_group ? 0 : half) +
					 (brief ? half - 2 * (size_t)printer->columns : half) + 2);

	if (!of_group)
		print_difference(printer, &change->self);
	if (brief)
		print_change(printer, &change->total, printer->change_columns);
	else
		print_difference(printer, &change->total);
	fputs("  ", printer->out);
	if (of_group) {
		g_autofree char *shown = shorten_middle(change->name, room);

		print_styled(profile, STYLE_LABEL, printer->out, "%s", shown);
	} else {
		print_function(profile, change->name, room, printer->out);
	}
	fputc('\n', printer->out);
}

/* Frees @text. */
static void print_line(const struct printer *printer, char *text)
{
	fprintf(printer->out, "%s\n", text);
	g_free(text);
}

static void print_table(struct printer *printer, bool of_groups)
{
	g_autoptr(pool_t) pool = pool_new();
	GPtrArray *changes = comparison_list(pool, printer->comparison, of_groups, printer->least);

	fputc('\n', printer->out);
	if (!changes->len) {
		print_line(printer, changes_nothing(printer->comparison, of_groups));
		return;
	}
	if (!of_groups)
		print_titles(printer, "Self");
	if (printer->narrow && !of_groups)
		print_styled(printer->profile, STYLE_TITLE, printer->out, "%*s ",
			     printer->change_columns, "Total");
	else
		print_titles(printer, of_groups && printer->of_shares ? "Share" : "Total");
	print_styled(printer->profile, STYLE_TITLE, printer->out, "  %s",
		     of_groups ? "Group" : "Function");
	fputc('\n', printer->out);
	for (size_t i = 0; i < changes->len; i++)
		print_row(printer, changes->pdata[i], of_groups);
}

static void print_all(struct printer *printer, const struct difference *all)
{
	bool unchanged = changes_is_none(printer->comparison, all);

	fputs("In all: ", printer->out);
	print_change(printer, all, 0);
	fprintf(printer->out, "%s(%+.1f%%)\n", all->sure || unchanged ? "" : " ",
		unchanged ? 0 : 100 * difference_change(all) / all->amounts[0]);
}

void write_verdict(const struct comparison *comparison, FILE *out)
{
	const struct gate *gate = comparison->gate;
	g_autofree char *verdict = changes_verdict(comparison);
	g_autofree char *advice = changes_advice(comparison);

	fprintf(out, "%s\n", verdict);
	for (size_t i = 0; i < gate->rises->len; i++) {
		const struct rise *rise = gate_rise_at(gate, i);
		g_autofree char *text = changes_rise(comparison, rise, rise->function);

		fprintf(out, "   %s\n", text);
	}
	if (advice)
		fprintf(out, "%s\n", advice);
}

void write_changes(const struct comparison *comparison, FILE *out)
{
	const struct profile_view *view = &comparison->sides[0]->view;
	struct difference all = comparison_of_all(comparison);
	bool of_shares = comparison->basis == BASIS_SHARE;
	struct printer printer = {
		.comparison = comparison,
		.profile = comparison->sides[0],
		.of_shares = of_shares,
		.columns = of_shares ? SHARE_COLUMNS : AMOUNT_COLUMNS,
		.change_columns = of_shares ? SHARE_COLUMNS - 1 : AMOUNT_COLUMNS + 1,
		.least = changes_least(comparison),
		.narrow = !of_shares && view->width && view->width < NARROW_TERMINAL,
		.out = out,
	};

	for (int side = 0; side < SIDES; side++) {
		print_styled(printer.profile, STYLE_TITLE, out, "%c: %s", 'A' + side,
			     comparison->names[side]);
		fputc('\n', out);
		print_heading(comparison->sides[side], "   ", out);
	}
	print_line(&printer, changes_basis(comparison));
	if (!of_shares)
		print_all(&printer, &all);
	if (printer.profile->group_keys->len)
		print_table(&printer, true);
	print_table(&printer, false);
	if (printer.any_unsure) {
		fputc('\n', out);
		print_line(&printer, changes_doubt(comparison));
	}
	if (comparison->gate) {
		fputc('\n', out);
		write_verdict(comparison, out);
	}
}
