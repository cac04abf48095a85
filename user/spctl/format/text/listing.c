// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A function's source and instructions, each after its share of the function. */
#include "format/listing.h"

#include <inttypes.h>

#include "base/sort.h"
#include "columns.h"
#include "shorten.h"

#define FIGURE_COLUMNS 24 /* a share, an amount and a line's number */
#define INLINED_SHOWN 5
#define NAME_COLUMNS 60

struct printer {
	const struct listing *listing;
	const struct annotation *annotation;
	const struct profile *profile;
	const struct section *section;
	FILE *out;
};

static void print_share(const struct printer *printer, uint64_t weight)
{
	double percent = listing_percent(printer->annotation, weight);
	const char *style = percent >= 10 ? STYLE_HOT : percent >= 2 ? STYLE_WARM : STYLE_PLAIN;

	if (weight)
		print_styled(printer->profile, style, printer->out, "%6.1f%%", percent);
	else
		fprintf(printer->out, "%7s", "");
}

static void print_weights(const struct printer *printer, struct weights weights)
{
	print_share(printer, weights.total);
	fputc(' ', printer->out);
	if (weights.self)
		print_amount(printer->profile, weights.self, printer->out);
	else
		fprintf(printer->out, "%*s", AMOUNT_COLUMNS, "");
}

static char *fit_name(const struct printer *printer, const char *name)
{
	return shorten_name(name, printer->profile->view.width ? NAME_COLUMNS : SIZE_MAX);
}

static char *describe_place(const struct place *place)
{
	const char *slash = strrchr(place->file, '/');

	return g_strdup_printf("%s:%u",
			       slash	      ? slash + 1
			       : *place->file ? place->file
					      : "?",
			       place->number);
}

static char *describe_inlined(const struct printer *printer, const struct place *place)
{
	g_autofree char *name = fit_name(printer, place->function);
	g_autofree char *where = describe_place(place);
	const char *text = listing_inlined_text(printer->annotation, printer->section, place);

	return g_strdup_printf("inlined %s, %s%s%s", name, where, text ? "  " : "", text ?: "");
}

/* What lies under a line of source begins with a bar, so that its share is not taken for a line's.
 */
static void print_margin(const struct printer *printer)
{
	print_styled(printer->profile, STYLE_FAINT, printer->out, "%*s |", FIGURE_COLUMNS, "");
}

static void print_inlined(const struct printer *printer, const struct place *place, uint64_t weight)
{
	g_autofree char *text = describe_inlined(printer, place);

	print_margin(printer);
	print_share(printer, weight);
	print_styled(printer->profile, STYLE_LABEL, printer->out, "  %s", text);
	fputc('\n', printer->out);
}

static void print_inlined_lines(const struct printer *printer, const struct listed_line *line)
{
	g_autoptr(GArray) inlined = listing_inlined(printer->section, line);
	size_t shown = MIN(inlined->len, INLINED_SHOWN);
	uint64_t rest = 0;

	for (size_t i = 0; i < inlined->len; i++) {
		if (i < shown)
			print_inlined(printer, &inlined_line_at(inlined, i)->place,
				      inlined_line_at(inlined, i)->weight);
		else
			rest += inlined_line_at(inlined, i)->weight;
	}
	if (!rest)
		return;
	print_margin(printer);
	print_share(printer, rest);
	print_styled(printer->profile, STYLE_FAINT, printer->out, "  (%zu more inlined)",
		     inlined->len - shown);
	fputc('\n', printer->out);
}

static void print_code(const struct printer *printer, const struct spot *spot, int indent)
{
	g_autofree char *callee = spot->callee ? fit_name(printer, spot->callee) : NULL;

	print_styled(printer->profile, STYLE_FAINT, printer->out, "  %*s%" PRIx64 ":", indent, "",
		     spot->address);
	if (spot->text)
		fprintf(printer->out, "  %s", spot->text);
	if (callee)
		fprintf(printer->out, " <%s>", callee);
}

static void print_instructions(const struct printer *printer, const struct listed_line *line)
{
	const struct place *above = &(struct place){ 0 };

	for (size_t i = line->first_spot; i < line->end_spot; i++) {
		const struct spot *spot = spot_at(printer->section, i);

		if (spot->inner.function && !is_same_place(&spot->inner, above))
			print_inlined(printer, &spot->inner, 0);
		above = &spot->inner;
		print_margin(printer);
		print_share(printer, spot->weights.total);
		print_code(printer, spot, spot->inner.function ? 2 : 0);
		fputc('\n', printer->out);
	}
}

static void print_titles(const struct printer *printer, const char *rest)
{
	print_styled(printer->profile, STYLE_TITLE, printer->out, "%7s %*s%s", "Share",
		     AMOUNT_COLUMNS, "Self", rest);
	fputc('\n', printer->out);
}

static void print_gap(const struct printer *printer)
{
	print_styled(printer->profile, STYLE_FAINT, printer->out, "%*s", FIGURE_COLUMNS, "...");
	fputc('\n', printer->out);
}

static void print_by_line(const struct printer *printer, bool with_instructions)
{
	g_autoptr(GArray) lines = listing_lines(printer->annotation, printer->section);

	print_titles(printer, "   Line");
	for (size_t i = 0; i < lines->len; i++) {
		const struct listed_line *line = listed_line_at(lines, i);

		if (!line->number && !line->weights.total && !with_instructions)
			continue;
		if (i && line[-1].number && line->number != line[-1].number + 1)
			print_gap(printer);
		print_weights(printer, line->weights);
		if (line->number)
			print_styled(printer->profile, STYLE_FAINT, printer->out, "%7u",
				     line->number);
		else
			fprintf(printer->out, "%7s  (no line)", "");
		if (line->text && *line->text)
			fprintf(printer->out, "  %s", line->text);
		fputc('\n', printer->out);
		if (with_instructions)
			print_instructions(printer, line);
		else
			print_inlined_lines(printer, line);
	}
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE((*(struct spot *const *)left)->address,
		       (*(struct spot *const *)right)->address);
}

static void print_origin(const struct printer *printer, const struct spot *spot)
{
	g_autofree char *where = describe_place(&spot->place);
	g_autofree char *inlined =
		spot->inner.function ? describe_inlined(printer, &spot->inner) : NULL;

	print_styled(printer->profile, STYLE_LABEL, printer->out, "%*s  %s%s%s", 8 + AMOUNT_COLUMNS,
		     "", where, inlined ? ", " : "", inlined ?: "");
	fputc('\n', printer->out);
}

static void print_by_address(const struct printer *printer)
{
	g_autoptr(GPtrArray) spots = g_ptr_array_copy(printer->section->spots, NULL, NULL);
	const struct spot *above = NULL;
	bool skipped = false;

	g_ptr_array_sort(spots, compare_addresses);
	print_titles(printer, "  Instruction");
	for (size_t i = 0; i < spots->len; i++) {
		const struct spot *spot = spots->pdata[i];

		if (listing_percent(printer->annotation, spot->weights.total) <
		    printer->profile->view.min_percent) {
			skipped = above;
			continue;
		}
		if (skipped)
			print_gap(printer);
		if (spot->place.number && (!above || !is_same_place(&spot->place, &above->place) ||
					   !is_same_place(&spot->inner, &above->inner)))
			print_origin(printer, spot);
		print_weights(printer, spot->weights);
		print_code(printer, spot, spot->place.number ? 2 : 0);
		fputc('\n', printer->out);
		above = spot;
		skipped = false;
	}
}

static void print_section(const struct printer *printer)
{
	const struct section *section = printer->section;
	const struct profile_mapping *mapping =
		profile_mapping_at(printer->profile, section->mapping);
	g_autoptr(GPtrArray) warnings = listing_warnings(printer->listing, section);
	bool has_code = spot_at(section, 0)->text, has_addresses = spot_at(section, 0)->address;

	fprintf(printer->out, "\n%s", section->source->path);
	if (has_addresses)
		fprintf(printer->out, "%s %s", *section->file ? ", in" : "In", mapping->path);
	fputc('\n', printer->out);
	for (size_t i = 0; i < warnings->len; i++) {
		print_styled(printer->profile, STYLE_WARNING, printer->out, "Warning: %s",
			     (char *)warnings->pdata[i]);
		fputc('\n', printer->out);
	}
	if (section->source->state == SOURCE_MISSING &&
	    (has_code || (has_addresses && !*section->file)))
		print_by_address(printer);
	else
		print_by_line(printer, printer->listing->with_instructions && has_addresses);
	if (has_code && listing_shows_instructions(printer->listing, section) &&
	    printer->profile->metric->counts_samples) {
		print_styled(printer->profile, STYLE_FAINT, printer->out,
			     "A sample often lands just after the instruction that was slow");
		fputc('\n', printer->out);
	}
}

static void print_group(const struct profile *profile, const struct profile_group *group,
			void *context, FILE *out)
{
	const struct listing *listing = context;
	struct annotation *annotation = listing->annotation;
	struct printer printer = { listing, annotation, profile, .out = out };
	g_autofree char *total = NULL, *self = NULL;

	annotation_weigh(annotation, group);
	total = unit_of(profile)->describe(annotation->weights.total, is_estimated(profile));
	self = unit_of(profile)->describe(annotation->weights.self, is_estimated(profile));
	print_styled(profile, STYLE_TITLE, out, "%s", annotation->function);
	if (annotation->weights.total)
		fprintf(out, ": %s, of which %s in its own code\n", total, self);
	else
		fputs(": nothing\n", out);
	for (size_t i = 0; i < annotation->sections->len; i++) {
		printer.section = section_at(annotation, i);
		if (printer.section->weights.total)
			print_section(&printer);
	}
}

void listing_write_text(const void *subject, FILE *out)
{
	const struct listing *listing = subject;

	print_groups(listing->annotation->profile, print_group, (void *)listing, out);
}
