// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl annotate --json */
#include "format/listing.h"

#include <inttypes.h>

#include "format/json/tables.h"

static void add_weights(struct json *json, const struct annotation *annotation,
			struct weights weights)
{
	char percent[G_ASCII_DTOSTR_BUF_SIZE];

	json_number(json, "total", weights.total);
	json_number(json, "self", weights.self);
	json_literal(json, "percent",
		     g_ascii_formatd(percent, sizeof(percent), "%.2f",
				     listing_percent(annotation, weights.total)));
}

static void add_text_if_any(struct json *json, const char *key, const char *text)
{
	if (text)
		json_text(json, key, text);
	else
		json_literal(json, key, "null");
}

static void add_place(struct json *json, const struct place *place)
{
	json_text(json, "function", place->function);
	json_text(json, "file", place->file);
	json_number(json, "line", place->number);
}

static void add_inlined(struct json *json, const struct section *section,
			const struct listed_line *line)
{
	g_autoptr(GArray) inlined = listing_inlined(section, line);

	json_begin_array(json, "inlined");
	for (size_t i = 0; i < inlined->len; i++) {
		json_begin_object(json, NULL);
		add_place(json, &inlined_line_at(inlined, i)->place);
		json_number(json, "total", inlined_line_at(inlined, i)->weight);
		json_end_object(json);
	}
	json_end_array(json);
}

static void add_instruction(struct json *json, const struct annotation *annotation,
			    const struct spot *spot)
{
	/* A kernel's address is too large for the numbers of most readers. */
	g_autofree char *address = g_strdup_printf("0x%" PRIx64, spot->address);

	json_begin_object(json, NULL);
	json_text(json, "address", address);
	add_text_if_any(json, "text", spot->text);
	add_weights(json, annotation, spot->weights);
	if (spot->callee)
		json_text(json, "callee", spot->callee);
	if (spot->inner.function) {
		json_begin_object(json, "inlined");
		add_place(json, &spot->inner);
		json_end_object(json);
	}
	json_end_object(json);
}

static void add_line(struct json *json, const struct listing *listing,
		     const struct section *section, const struct listed_line *line)
{
	json_begin_object(json, NULL);
	json_number(json, "line", line->number);
	add_text_if_any(json, "text", line->text);
	add_weights(json, listing->annotation, line->weights);
	add_inlined(json, section, line);
	if (listing_shows_instructions(listing, section)) {
		json_begin_array(json, "instructions");
		for (size_t i = line->first_spot; i < line->end_spot; i++)
			if (spot_at(section, i)->address)
				add_instruction(json, listing->annotation, spot_at(section, i));
		json_end_array(json);
	}
	json_end_object(json);
}

static void add_section(struct json *json, const struct listing *listing,
			const struct section *section)
{
	const struct annotation *annotation = listing->annotation;
	g_autoptr(GPtrArray) warnings = listing_warnings(listing, section);
	g_autoptr(GArray) lines = listing_lines(annotation, section);

	json_begin_object(json, NULL);
	json_text(json, "file", section->source->path);
	json_text(json, "state", source_state_name(section->source->state));
	json_text(json, "binary",
		  profile_mapping_at(annotation->profile, section->mapping)->path ?: "");
	json_texts(json, "warnings", warnings);
	json_begin_array(json, "lines");
	for (size_t i = 0; i < lines->len; i++)
		add_line(json, listing, section, listed_line_at(lines, i));
	json_end_array(json);
	json_end_object(json);
}

static void add_function(struct json *json, G_GNUC_UNUSED const struct profile *profile,
			 const struct profile_group *group, void *context)
{
	const struct listing *listing = context;
	struct annotation *annotation = listing->annotation;

	annotation_weigh(annotation, group);
	json_begin_object(json, "function");
	json_text(json, "name", annotation->function);
	json_number(json, "total", annotation->weights.total);
	json_number(json, "self", annotation->weights.self);
	json_begin_array(json, "files");
	for (size_t i = 0; i < annotation->sections->len; i++)
		if (section_at(annotation, i)->weights.total)
			add_section(json, listing, section_at(annotation, i));
	json_end_array(json);
	json_end_object(json);
}

void listing_write_json(const void *subject, FILE *out)
{
	const struct listing *listing = subject;

	json_write_groups(listing->annotation->profile, add_function, (void *)listing, out);
}
