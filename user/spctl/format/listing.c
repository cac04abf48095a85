// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/listing.h"

#include "base/sort.h"

#define CONTEXT_LINES 3
#define WHOLE_UP_TO_LINES 100

static GArray *lines_with_code(const struct section *section)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct listed_line));

	for (size_t i = 0; i < section->spots->len; i++) {
		const struct spot *spot = spot_at(section, i);
		struct listed_line line = { spot->place.number,
					    source_file_line(section->source, spot->place.number),
					    .first_spot = i };

		if (!i || spot_at(section, i - 1)->place.number != line.number)
			g_array_append_val(lines, line);
		weights_add(&listed_line_at(lines, lines->len - 1)->weights, spot->weights);
		listed_line_at(lines, lines->len - 1)->end_spot = i + 1;
	}
	return lines;
}

/* The first and the last line that a stretch of the listing has. */
struct stretch {
	uint64_t first, last;
};

static bool shows_all(const struct profile_view *view, const GArray *lines)
{
	uint32_t first =
		listed_line_at(lines, lines->len > 1 && !listed_line_at(lines, 0)->number)->number;

	if (view->has_min_percent)
		return !view->min_percent;
	return listed_line_at(lines, lines->len - 1)->number - first <= WHOLE_UP_TO_LINES;
}

/* With instructions, the function's extent is known. Frames alone give only some of its lines. */
static GArray *choose_stretches(const struct annotation *annotation, const struct section *section,
				const GArray *lines)
{
	const struct profile_view *view = &annotation->profile->view;
	GArray *stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch));
	bool all = shows_all(view, lines);
	bool knows_end = all && spot_at(section, 0)->text;

	for (size_t i = 0; i < lines->len; i++) {
		const struct listed_line *line = listed_line_at(lines, i);
		struct stretch *last = stretches->len ? &g_array_index(stretches, struct stretch,
								       stretches->len - 1)
						      : NULL;
		uint64_t context = knows_end ? 1 : CONTEXT_LINES;
		struct stretch next = { MAX(line->number, context + 1) - context,
					line->number + context };

		if (!all && (!line->weights.total ||
			     listing_percent(annotation, line->weights.total) < view->min_percent))
			continue;
		if (!line->number)
			next = (struct stretch){ 0, 0 };
		if (last && last->last && (all || next.first <= last->last + 2))
			last->last = next.last;
		else
			g_array_append_val(stretches, next);
	}
	return stretches;
}

GArray *listing_lines(const struct annotation *annotation, const struct section *section)
{
	g_autoptr(GArray) coded = lines_with_code(section);
	g_autoptr(GArray) stretches = choose_stretches(annotation, section, coded);
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct listed_line));
	size_t next = 0;

	for (size_t i = 0; i < stretches->len; i++) {
		struct stretch stretch = g_array_index(stretches, struct stretch, i);

		while (next < coded->len && listed_line_at(coded, next)->number < stretch.first)
			next++;
		for (uint64_t number = stretch.first; number <= MIN(stretch.last, UINT32_MAX);
		     number++) {
			struct listed_line plain = { number, .text = source_file_line(
								     section->source, number) };
			uint64_t coming = next < coded->len ? listed_line_at(coded, next)->number
							    : UINT64_MAX;

			if (number == coming)
				g_array_append_vals(lines, listed_line_at(coded, next++), 1);
			else if (plain.text)
				g_array_append_val(lines, plain);
			else
				number = coming - 1;
		}
	}
	return lines;
}

static int compare_inlined(const void *left, const void *right)
{
	return COMPARE(((const struct inlined_line *)right)->weight,
		       ((const struct inlined_line *)left)->weight);
}

GArray *listing_inlined(const struct section *section, const struct listed_line *line)
{
	GArray *inlined = g_array_new(FALSE, FALSE, sizeof(struct inlined_line));

	for (size_t i = line->first_spot; i < line->end_spot; i++) {
		const struct spot *spot = spot_at(section, i);
		size_t j = 0;

		if (!spot->inner.function || !spot->weights.total)
			continue;
		while (j < inlined->len &&
		       !is_same_place(&inlined_line_at(inlined, j)->place, &spot->inner))
			j++;
		if (j == inlined->len)
			g_array_append_vals(inlined, &(struct inlined_line){ .place = spot->inner },
					    1);
		inlined_line_at(inlined, j)->weight += spot->weights.total;
	}
	g_array_sort(inlined, compare_inlined);
	return inlined;
}

/* A file in doubt gives no text, since nothing would flag it. */
const char *listing_inlined_text(const struct annotation *annotation, const struct section *section,
				 const struct place *place)
{
	const struct source_file *file =
		source_files_get(annotation->files, section->mapping, place->file);
	const char *text = file == section->source || file->state < SOURCE_NEWER
				   ? source_file_line(file, place->number)
				   : NULL;

	return text ? text + strspn(text, " ") : NULL;
}

bool listing_shows_instructions(const struct listing *listing, const struct section *section)
{
	return listing->with_instructions || section->source->state == SOURCE_MISSING;
}

GPtrArray *listing_warnings(const struct listing *listing, const struct section *section)
{
	GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
	const struct profile_mapping *binary =
		profile_mapping_at(listing->annotation->profile, section->mapping);

	if (section->source->warning && !section->in_kernel)
		g_ptr_array_add(warnings, g_strdup(section->source->warning));
	if (section->why_no_code && listing_shows_instructions(listing, section))
		g_ptr_array_add(warnings, g_strdup_printf("no instructions for %s: %s",
							  binary->path, section->why_no_code));
	else if (listing->with_instructions && !spot_at(section, 0)->address)
		g_ptr_array_add(warnings,
				g_strdup("no instructions: the recording has only its lines"));
	if (spot_at(section, 0)->text && !*binary->build_id &&
	    listing_shows_instructions(listing, section))
		g_ptr_array_add(
			warnings,
			g_strdup_printf(
				"%s has no build ID, so only its size and age say that it is the one that ran",
				binary->path));
	return warnings;
}
