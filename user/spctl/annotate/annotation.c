// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "annotate/annotation.h"

#include "annotate/code.h"
#include "base/sort.h"
#include "base/text.h"
#include "profile/functions/functions.h"

#define NO_SUCH_BUILD                                                             \
	"no readable file there has the recorded build ID; put that build back, " \
	"or name a folder that has it with --debug-dir"
#define NO_BUILD_ID \
	"it has no build ID, and is gone or has changed since; record again, or link it with --build-id"

/* The function's part in one binary. All code that lies in none, such as Python's, is one part. */
struct part {
	struct pool *pool;
	struct annotation *annotation;
	uint32_t mapping;
	GArray *locations;		 /* uint32_t */
	const struct profile_line *line; /* one of the function's */
	size_t first_section;
	const char *why_no_code;
};

/* The innermost of @location's lines that is in the function, or NULL. */
static const struct profile_line *line_in(const struct annotation *annotation, uint32_t location)
{
	const struct profile_location *at = profile_location_at(annotation->profile, location);
	const struct profile_line *lines = profile_line_at(annotation->profile, at->first_line);

	for (uint32_t i = 0; i < at->line_count; i++)
		if (lines[i].function == annotation->function)
			return &lines[i];
	return NULL;
}

static void add_spot(struct part *part, struct spot *spot)
{
	struct annotation *annotation = part->annotation;
	struct section *section = NULL;

	for (size_t i = part->first_section; i < annotation->sections->len; i++)
		if (section_at(annotation, i)->file == spot->place.file)
			section = section_at(annotation, i);
	if (!section) {
		section = pool_new0(part->pool, struct section, 1);
		section->mapping = part->mapping;
		section->in_kernel = part->line->kind == FRAME_KERNEL;
		section->file = spot->place.file;
		section->source = source_files_get(annotation->files, part->mapping, section->file);
		section->why_no_code = part->why_no_code;
		section->spots = pool_list(part->pool, NULL);
		g_ptr_array_add(annotation->sections, section);
	}
	g_ptr_array_add(section->spots, spot);
}

static const char *keep_text(const struct part *part, const char *text)
{
	return profile_take_text(part->annotation->profile, text_safe(text));
}

static struct place place_of_symbol(const struct part *part, const GArray *lines, size_t i)
{
	const struct symbol_line *line = &g_array_index(lines, struct symbol_line, i);

	return (struct place){ keep_text(part, line->function), keep_text(part, line->file),
			       line->number };
}

/* Returns false for an instruction of other code, around a place where the function is inlined. */
static bool place_instruction(const struct part *part, const GArray *lines, struct spot *spot)
{
	const struct profile *profile = part->annotation->profile;
	g_autofree char *name = function_plain_name(profile->functions, part->line->identity);

	if (!lines) {
		spot->place = (struct place){ part->line->function, .file = keep_text(part, "") };
		return !*part->line->file;
	}
	for (size_t i = 0; i < lines->len; i++) {
		spot->place = place_of_symbol(part, lines, i);
		if (strcmp(spot->place.function, name) != 0)
			continue;
		if (i)
			spot->inner = place_of_symbol(part, lines, 0);
		return true;
	}
	return false;
}

/* What the recording says of an address comes first: the debug file may be gone by now. */
static void place_location(const struct part *part, uint32_t location, struct spot *spot)
{
	const struct profile *profile = part->annotation->profile;
	const struct profile_line *line = line_in(part->annotation, location);
	const struct profile_line *inner =
		profile_line_at(profile, profile_location_at(profile, location)->first_line);

	spot->place = (struct place){ line->function, line->file, line->number };
	spot->inner = inner == line ? (struct place){ 0 }
				    : (struct place){ inner->function, inner->file, inner->number };
}

static const char *callee_of(const struct part *part, const struct instruction *instruction)
{
	const GArray *own = instruction->lines, *other = instruction->target_lines;
	const char *name = other ? place_of_symbol(part, other, other->len - 1).function : NULL;

	return own && name == place_of_symbol(part, own, own->len - 1).function ? NULL : name;
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static GArray *find_code(struct part *part)
{
	const struct profile *profile = part->annotation->profile;
	GArray *addresses = pool_array(part->pool, uint64_t, 0);
	const struct survey *survey = NULL;

	if (part->line->kind == FRAME_KERNEL)
		part->why_no_code = "only the kernel's names and addresses are read";
	for (size_t i = 0; part->line->kind == FRAME_NATIVE && i < part->locations->len; i++) {
		uint32_t id = g_array_index(part->locations, uint32_t, i);

		if (profile_location_at(profile, id)->link_address)
			g_array_append_val(addresses,
					   profile_location_at(profile, id)->link_address);
	}
	if (addresses->len)
		survey = source_files_survey(part->annotation->files, part->mapping);
	if (survey && !survey->machine)
		part->why_no_code = *profile_mapping_at(profile, part->mapping)->build_id
					    ? NO_SUCH_BUILD
					    : NO_BUILD_ID;
	if (!survey || !survey->machine)
		return pool_array(part->pool, struct instruction, 0);
	g_array_sort(addresses, compare_addresses);
	return code_around(part->pool, survey, addresses, &part->why_no_code);
}

static void add_part(struct part *part)
{
	struct annotation *annotation = part->annotation;
	const GArray *code = find_code(part);
	struct spot *spots = pool_new0(part->pool, struct spot, code->len + part->locations->len);

	part->first_section = annotation->sections->len;
	for (size_t i = 0; i < part->locations->len; i++) {
		uint32_t id = g_array_index(part->locations, uint32_t, i);
		const struct profile_location *at = profile_location_at(annotation->profile, id);
		const struct instruction *instruction = code_find(code, at->link_address);
		struct spot *spot =
			&spots[instruction ? (size_t)(instruction - instruction_at(code, 0))
					   : code->len + i];

		annotation->spot_of[id] = spot;
		spot->address = part->line->kind == FRAME_KERNEL   ? at->offset
				: part->line->kind == FRAME_NATIVE ? at->link_address
								   : 0;
		place_location(part, id, spot);
		if (!instruction)
			add_spot(part, spot);
	}
	for (size_t i = 0; i < code->len; i++) {
		const struct instruction *instruction = instruction_at(code, i);
		struct spot *spot = &spots[i];

		if (!spot->place.function && !place_instruction(part, instruction->lines, spot))
			continue;
		spot->address = instruction->address;
		spot->text = instruction->text;
		spot->callee = callee_of(part, instruction);
		add_spot(part, spot);
	}
}

static bool *find_used_locations(const struct profile *profile)
{
	g_autofree bool *nodes = g_new0(bool, profile->nodes->len);
	bool *used = g_new0(bool, profile->locations->len);

	for (size_t i = 0; i < profile->groups->len; i++) {
		const struct profile_group *group = profile_group_at(profile, i);

		for (size_t j = 0; j < group->rows->len; j++)
			nodes[profile_row_at(group, j)->stack] = true;
	}
	for (uint32_t id = profile->nodes->len - 1; id; id--) {
		nodes[profile_node_at(profile, id)->parent] |= nodes[id];
		used[profile_node_at(profile, id)->location] |= nodes[id];
	}
	return used;
}

/* Copies of a build at several paths are one. */
static const void *build_of(const struct profile *profile, const struct profile_location *location)
{
	const struct profile_mapping *mapping = profile_mapping_at(profile, location->mapping);

	if (!location->link_address ||
	    profile_line_at(profile, location->first_line)->kind != FRAME_NATIVE)
		return NULL;
	return *mapping->build_id ? (const void *)mapping->build_id : mapping;
}

static GPtrArray *find_parts(struct pool *pool, struct annotation *annotation)
{
	const struct profile *profile = annotation->profile;
	g_autofree bool *used = find_used_locations(profile);
	GPtrArray *parts = pool_list(pool, NULL);
	GHashTable *by_build = pool_map(pool);

	for (uint32_t id = 1; id < profile->locations->len; id++) {
		const struct profile_line *line = used[id] ? line_in(annotation, id) : NULL;
		uint32_t mapping = profile_location_at(profile, id)->mapping;
		const void *build = build_of(profile, profile_location_at(profile, id));
		struct part *part = g_hash_table_lookup(by_build, build);

		if (line && !part) {
			part = pool_new0(pool, struct part, 1);
			*part = (struct part){ pool, annotation, mapping,
					       pool_array(pool, uint32_t, 0), .line = line };
			g_hash_table_insert(by_build, (void *)build, part);
			g_ptr_array_add(parts, part);
		}
		if (line)
			g_array_append_val(part->locations, id);
	}
	return parts;
}

static int compare_spots(const void *left, const void *right)
{
	const struct spot *a = *(struct spot *const *)left, *b = *(struct spot *const *)right;

	return COMPARE(a->place.number, b->place.number) ?: COMPARE(a->address, b->address);
}

struct annotation *annotation_new(struct pool *pool, const struct profile *profile,
				  const char *function, struct source_files *files)
{
	struct annotation *annotation = pool_new0(pool, struct annotation, 1);
	const GPtrArray *parts;

	*annotation = (struct annotation){ profile, files, profile_text(profile, function),
					   .sections = pool_list(pool, NULL) };
	annotation->spot_of = pool_new0(pool, struct spot *, profile->locations->len);
	parts = find_parts(pool, annotation);
	for (size_t i = 0; i < parts->len; i++)
		add_part(parts->pdata[i]);
	for (size_t i = 0; i < annotation->sections->len; i++)
		g_ptr_array_sort(section_at(annotation, i)->spots, compare_spots);
	return annotation;
}

static void add_row(struct annotation *annotation, const struct profile_row *row)
{
	for (uint32_t id = row->stack; id; id = profile_node_at(annotation->profile, id)->parent) {
		struct spot *spot =
			annotation->spot_of[profile_node_at(annotation->profile, id)->location];

		if (!spot)
			continue;
		spot->weights.total += row->weight;
		if (id == row->stack && !spot->inner.function)
			spot->weights.self += row->weight;
		return;
	}
}

static int compare_sections(const void *left, const void *right)
{
	const struct section *a = *(struct section *const *)left;
	const struct section *b = *(struct section *const *)right;

	return COMPARE(b->weights.total, a->weights.total);
}

void annotation_weigh(struct annotation *annotation, const struct profile_group *group)
{
	for (uint32_t id = 1; id < annotation->profile->locations->len; id++)
		if (annotation->spot_of[id])
			annotation->spot_of[id]->weights = (struct weights){ 0 };
	for (size_t i = 0; i < group->rows->len; i++)
		add_row(annotation, profile_row_at(group, i));
	annotation->weights = (struct weights){ 0 };
	for (size_t i = 0; i < annotation->sections->len; i++) {
		struct section *section = section_at(annotation, i);

		section->weights = (struct weights){ 0 };
		for (size_t j = 0; j < section->spots->len; j++)
			weights_add(&section->weights, spot_at(section, j)->weights);
		weights_add(&annotation->weights, section->weights);
	}
	g_ptr_array_sort(annotation->sections, compare_sections);
}
