// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* One line for each distinct stack, as flame graph tools read them. */
#include <inttypes.h>
#include <string.h>

#include "format/format.h"
#include "profile/text.h"

struct folded_line {
	char *text;
	uint64_t samples;
};

static void append_field(GString *line, const char *text, char separator)
{
	if (strchr(text, ';'))
		text_append(line, text, strlen(text), ";");
	else
		g_string_append(line, text);
	g_string_append_c(line, separator);
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(((const struct folded_line *)left)->text,
		      ((const struct folded_line *)right)->text);
}

static void clear_line(void *element)
{
	g_free(((struct folded_line *)element)->text);
}

static GArray *fold_group(const struct profile *profile, const struct profile_group *group)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(struct folded_line));
	g_autoptr(GArray) rows = profile_rows_by_stack(group);
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	g_autoptr(GString) text = g_string_new(NULL);

	g_array_set_clear_func(lines, clear_line);
	for (size_t i = 0; i < rows->len; i++) {
		const struct profile_row *row = &g_array_index(rows, struct profile_row, i);
		struct folded_line line = { .samples = row->samples };

		profile_functions(profile, row->stack, functions);
		g_string_truncate(text, 0);
		for (size_t j = functions->len; j--;)
			append_field(text, functions->pdata[j], j ? ';' : ' ');
		line.text = g_strdup(text->str);
		g_array_append_val(lines, line);
	}
	g_array_sort(lines, compare_lines);
	return lines;
}

static void write_group(const struct profile *profile, const struct profile_group *group, FILE *out)
{
	g_autoptr(GArray) array = fold_group(profile, group);
	const struct folded_line *lines = (struct folded_line *)array->data;
	g_autoptr(GString) prefix = g_string_new(NULL);
	uint64_t samples = 0;

	for (size_t i = 0; i < profile->group_keys->len; i++) {
		append_field(prefix, profile->group_keys->pdata[i], '=');
		append_field(prefix, group->values[i], ';');
	}
	for (size_t i = 0; i < array->len; i++) {
		samples += lines[i].samples;
		if (i + 1 < array->len && !compare_lines(&lines[i], &lines[i + 1]))
			continue;
		fprintf(out, "%s%s%" PRIu64 "\n", prefix->str, lines[i].text, samples);
		samples = 0;
	}
}

bool write_folded(const struct profile *profile, FILE *out)
{
	for (size_t i = 0; i < profile->groups->len; i++)
		write_group(profile, profile_group_at(profile, i), out);
	return true;
}
