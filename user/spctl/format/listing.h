/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What `spctl annotate` shows of a section of a function: its lines, each with its spots. */
#pragma once

#include <stdio.h>

#include "annotate/annotation.h"

struct listing {
	struct annotation *annotation;
	bool with_instructions; /* also where there is source */
};

struct listed_line {
	uint32_t number;  /* 0 for the code of no line */
	const char *text; /* NULL without source */
	struct weights weights;
	size_t first_spot, end_spot;
};

/* The weight of one line of the code that is inlined into a listed line. */
struct inlined_line {
	struct place place;
	uint64_t weight;
};

#define listed_line_at(lines, i) (&g_array_index(lines, struct listed_line, i))
#define inlined_line_at(lines, i) (&g_array_index(lines, struct inlined_line, i))

/* In order. A long function keeps only the lines around those with weight. */
GArray *listing_lines(const struct annotation *annotation, const struct section *section);

/* Those with weight, the largest first. */
GArray *listing_inlined(const struct section *section, const struct listed_line *line);

/* The text of the inlined line at @place, without its indentation; or NULL. */
const char *listing_inlined_text(const struct annotation *annotation, const struct section *section,
				 const struct place *place);

/* The warnings about the files that @section's listing shows or lacks, as new strings. */
GPtrArray *listing_warnings(const struct listing *listing, const struct section *section);

bool listing_shows_instructions(const struct listing *listing, const struct section *section);

/* Both take a struct listing. */
void listing_write_text(const void *subject, FILE *out);
void listing_write_json(const void *subject, FILE *out);

static inline double listing_percent(const struct annotation *annotation, uint64_t weight)
{
	return annotation->weights.total ? 100.0 * weight / annotation->weights.total : 0;
}

static inline bool is_same_place(const struct place *a, const struct place *b)
{
	return a->file == b->file && a->number == b->number && !a->function == !b->function;
}
