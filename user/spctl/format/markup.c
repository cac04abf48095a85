// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Symbolizer markup. llvm-symbolizer finds files only by build ID, and prints an error for each
 * frame whose file it lacks. Few have the system's debug files, so its frames go out as text.
 * All files share one made-up address space, since a spool keeps no load addresses.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "format/columns.h"
#include "profile/text.h"

#define MODULE_BITS 40 /* a module's id lies above these, in an address */
#define NUMBER_COLUMNS 10

struct module {
	uint64_t size; /* 0 if no frame in it can be described */
	bool as_elements;
};

struct marker {
	const struct profile *profile;
	FILE *out;
	struct module *modules; /* by the mapping's id */
	GPtrArray *lines;	/* the text of each, once it is needed */
};

/* An element begins with three braces. Text never has them, and never follows a brace of ours. */
static void print_inert(const char *text, FILE *out)
{
	for (const char *opening; (opening = strstr(text, "{{{")); text = opening + 3)
		fprintf(out, "%.*s{{\\x7b", (int)(opening - text), text);
	fputs(text, out);
}

static void G_GNUC_PRINTF(2, 3) print_text(const struct marker *marker, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	print_inert(text, marker->out);
}

static bool print_inert_heading(const struct marker *marker)
{
	char *text;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	if (!memory)
		return false;
	print_heading(marker->profile, memory);
	if (fclose(memory) != 0)
		return false;
	print_inert(text, marker->out);
	free(text);
	return true;
}

static bool is_the_systems(const char *path)
{
	return *path == '[' ||
	       g_regex_match_simple("^/(usr/(?!local/)|lib(32|64)?/)", path, G_REGEX_RAW, 0);
}

/* As the symbolizer looks for it. */
static bool has_debug_file(const struct profile *profile, const char *build_id)
{
	for (char *const *dir = profile->view.debug_dirs; dir && *dir; dir++) {
		g_autofree char *path =
			g_strdup_printf("%s/.build-id/%.2s/%s.debug", *dir, build_id, build_id + 2);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return true;
	}
	return false;
}

static bool is_describable(const struct profile *profile, const struct profile_location *location)
{
	return location->link_address && !(location->link_address >> MODULE_BITS) &&
	       !(location->mapping >> (64 - MODULE_BITS)) &&
	       *profile_mapping_at(profile, location->mapping)->build_id;
}

static char *file_name(const struct profile *profile, uint32_t mapping)
{
	return g_path_get_basename(profile_mapping_at(profile, mapping)->path);
}

static void print_module(const struct marker *marker, uint32_t id)
{
	g_autofree char *base = file_name(marker->profile, id);
	g_autoptr(GString) name = g_string_new(NULL);

	text_append(name, base, strlen(base), ":{}");
	fprintf(marker->out, "{{{module:%u:%s:elf:%s}}}\n", id, name->str,
		profile_mapping_at(marker->profile, id)->build_id);
	fprintf(marker->out, "{{{mmap:0x%" PRIx64 ":0x%" PRIx64 ":load:%u:rx:0x0}}}\n",
		(uint64_t)id << MODULE_BITS, marker->modules[id].size, id);
}

static void print_modules(const struct marker *marker, bool all)
{
	const struct profile *profile = marker->profile;
	unsigned missing = 0;

	for (uint32_t id = 1; id < profile->locations->len; id++) {
		const struct profile_location *location = profile_location_at(profile, id);
		struct module *module = &marker->modules[location->mapping];

		if (is_describable(profile, location))
			module->size = MAX(module->size, (location->link_address | 0xfff) + 1);
	}
	fputs("\n{{{reset}}}\n", marker->out);
	for (uint32_t id = 1; id < profile->mappings->len; id++) {
		const struct profile_mapping *file = profile_mapping_at(profile, id);
		struct module *module = &marker->modules[id];

		if (!module->size)
			continue;
		print_module(marker, id);
		module->as_elements = all || !is_the_systems(file->path) ||
				      has_debug_file(profile, file->build_id);
		missing += !module->as_elements;
	}
	if (missing)
		fprintf(marker->out,
			"The frames of %u of these, the system's own, are text; see --debug-dir and --format markup-all\n",
			missing);
}

static char *place_of(const struct profile *profile, const struct profile_location *location)
{
	g_autofree char *file = file_name(profile, location->mapping);

	return g_strdup_printf("%s+0x%" PRIx64, file, location->offset);
}

static char *describe_line(const struct profile *profile, const struct profile_location *location,
			   const struct profile_line *line)
{
	g_autofree char *place = location->mapping ? place_of(profile, location) : NULL;
	GString *text = g_string_new(line->function);

	if (*line->file)
		g_string_append_printf(text, " %s:%u", line->file, line->number);
	if (place && !g_str_has_prefix(line->function, place))
		g_string_append_printf(text, " (%s)", place);
	return g_string_free(text, FALSE);
}

/* In the symbolizer's own layout, where #2.1 is inlined into #2. */
static void print_frame_as_text(const struct marker *marker, unsigned depth,
				const struct profile_location *location)
{
	for (uint32_t i = 0; i < location->line_count; i++) {
		uint32_t line = location->first_line + i;
		void **text = &marker->lines->pdata[line];
		bool inlined = i + 1 < location->line_count;
		int size = fprintf(marker->out, inlined ? "    #%u.%u " : "    #%u ", depth, i + 1);

		if (!*text)
			*text = describe_line(marker->profile, location,
					      profile_line_at(marker->profile, line));
		for (; size >= 0 && size < NUMBER_COLUMNS; size++)
			fputc(' ', marker->out);
		print_inert(*text, marker->out);
		fputc('\n', marker->out);
	}
}

/* A caller's address already lies inside its call, so every frame is a "pc". */
static void print_stack(const struct marker *marker, uint32_t stack)
{
	const struct profile *profile = marker->profile;

	for (uint32_t id = stack, depth = 0; id;
	     id = profile_node_at(profile, id)->parent, depth++) {
		const struct profile_location *location =
			profile_location_at(profile, profile_node_at(profile, id)->location);

		if (marker->modules[location->mapping].as_elements &&
		    is_describable(profile, location))
			fprintf(marker->out, "{{{bt:%u:0x%" PRIx64 ":pc}}}\n", depth,
				(uint64_t)location->mapping << MODULE_BITS |
					location->link_address);
		else
			print_frame_as_text(marker, depth, location);
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct profile_row *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight);
}

static void print_count(const struct marker *marker, const struct profile_row *row)
{
	if (marker->profile->metric == METRIC_CPU)
		fprintf(marker->out, "\n%u sample%s", row->samples, row->samples == 1 ? "" : "s");
	else
		fprintf(marker->out, "\n%" PRIu64 " microseconds", (row->weight + 500) / 1000);
}

static void print_group(const struct marker *marker, const struct profile_group *group)
{
	const GPtrArray *keys = marker->profile->group_keys;
	g_autoptr(GArray) rows = profile_rows_by_stack(group);

	g_array_sort(rows, compare_rows);
	for (size_t i = 0; i < rows->len; i++) {
		const struct profile_row *row = &g_array_index(rows, struct profile_row, i);

		print_count(marker, row);
		for (size_t j = 0; j < keys->len; j++)
			print_text(marker, "  %s=%s", (char *)keys->pdata[j], group->values[j]);
		fputc('\n', marker->out);
		print_stack(marker, row->stack);
	}
}

static bool mark_up(const struct profile *profile, bool all, FILE *out)
{
	g_autofree struct module *modules = g_new0(struct module, profile->mappings->len);
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	const struct marker marker = { profile, out, modules, lines };

	g_ptr_array_set_size(lines, profile->lines->len);
	if (!print_inert_heading(&marker))
		return false;
	print_modules(&marker, all);
	for (size_t i = 0; i < profile->groups->len; i++)
		print_group(&marker, profile_group_at(profile, i));
	return true;
}

bool write_markup(const struct profile *profile, FILE *out)
{
	return mark_up(profile, false, out);
}

bool write_markup_all(const struct profile *profile, FILE *out)
{
	return mark_up(profile, true, out);
}
