// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "sources.h"

#include "annotate/source_files.h"
#include "base/message.h"
#include "symbol/symbol.h"

#define CONTEXT_LINES 8
#define MAX_LINE_LETTERS 400 /* generated code may be all one line */

struct excerpt {
	const struct source_file *file;
	uint32_t id; /* from 1 */
	bool *shown; /* by line, from 0 */
};

struct page_sources {
	struct page_data *data;
	struct source_files *files[SIDES];
	GPtrArray *excerpts;
	GHashTable *excerpt_of_file;
	struct page_column excerpt; /* of each frame, or 0 */
};

struct page_sources *page_sources_new(struct page_data *data)
{
	struct page_sources *sources;

	if (!data->sides[0]->view.sources)
		return NULL;
	sources = pool_new0(data->pool, struct page_sources, 1);
	sources->data = data;
	for (size_t i = 0; i < data->side_count; i++)
		sources->files[i] =
			source_files_new(data->pool, data->sides[i], data->sides[i]->view.sources);
	sources->excerpts = pool_list(data->pool, NULL);
	sources->excerpt_of_file = pool_hash_table(data->pool, NULL, NULL, NULL, NULL);
	column_add(&sources->excerpt, 0);
	return sources;
}

static struct excerpt *excerpt_of(struct page_sources *sources, const struct source_file *file)
{
	struct excerpt *excerpt = g_hash_table_lookup(sources->excerpt_of_file, file);
	struct pool *pool = sources->data->pool;

	if (excerpt)
		return excerpt;
	excerpt = pool_new0(pool, struct excerpt, 1);
	g_ptr_array_add(sources->excerpts, excerpt);
	*excerpt = (struct excerpt){ file, sources->excerpts->len,
				     pool_new0(pool, bool, file->lines->len) };
	g_hash_table_insert(sources->excerpt_of_file, (void *)file, excerpt);
	return excerpt;
}

void page_sources_add_frame(struct page_sources *sources, const struct profile *side,
			    uint32_t mapping, const struct profile_line *line)
{
	struct source_files *files = sources->files[side != sources->data->sides[0]];
	uint64_t number = line->number;
	struct excerpt *excerpt;

	if (!*line->file || !number) {
		column_add(&sources->excerpt, 0);
		return;
	}
	excerpt = excerpt_of(sources, source_files_get(files, mapping, line->file));
	for (uint64_t i = number - MIN(number, CONTEXT_LINES + 1);
	     i < MIN(number + CONTEXT_LINES, excerpt->file->lines->len); i++)
		excerpt->shown[i] = true;
	column_add(&sources->excerpt, excerpt->id);
}

static void describe_line(struct json *header, uint32_t number, const char *text)
{
	g_autofree char *key = g_strdup_printf("%u", number);
	g_autofree char *cut = NULL;

	if (g_utf8_strlen(text, -1) > MAX_LINE_LETTERS)
		cut = g_strdup_printf(
			"%.*s…", (int)(g_utf8_offset_to_pointer(text, MAX_LINE_LETTERS) - text),
			text);
	json_text(header, key, cut ?: text);
}

static void describe_excerpt(struct json *header, const struct excerpt *excerpt)
{
	const struct source_file *file = excerpt->file;

	json_begin_object(header, NULL);
	json_text(header, "path", file->path);
	json_text(header, "warning", file->warning ?: "");
	json_begin_object(header, "lines");
	for (uint32_t i = 0; i < file->lines->len; i++)
		if (excerpt->shown[i])
			describe_line(header, i + 1, source_file_line(file, i + 1));
	json_end_object(header);
	json_end_object(header);
}

static void warn(const GPtrArray *excerpts)
{
	const char *problem = symbol_take_server_problem(), *doubt = NULL;
	g_autoptr(GHashTable) doubted = g_hash_table_new(g_str_hash, g_str_equal);
	unsigned found = 0;

	for (size_t i = 0; i < excerpts->len; i++) {
		const struct source_file *file = ((struct excerpt *)excerpts->pdata[i])->file;

		found += file->state != SOURCE_MISSING;
		if (file->warning && file->state != SOURCE_MISSING &&
		    g_hash_table_add(doubted, (void *)file->path))
			doubt = doubt ?: file->warning;
	}
	if (problem)
		msg_warn("%s", problem);
	if (doubt)
		msg_warn("%s", doubt);
	if (g_hash_table_size(doubted) > 1)
		msg_warn("%u source files are in doubt, and the page flags each",
			 g_hash_table_size(doubted));
	if (!excerpts->len)
		msg_warn("the page has no source, since no lines are known; build with -g");
	else if (!found)
		msg_warn("the page has no source: %s",
			 ((struct excerpt *)excerpts->pdata[0])->file->warning);
}

void page_sources_finish(struct page_sources *sources)
{
	struct json *header = sources->data->header;

	page_add_column(sources->data, "frame.source", &sources->excerpt);
	json_begin_array(header, "sources");
	for (size_t i = 0; i < sources->excerpts->len; i++)
		describe_excerpt(header, sources->excerpts->pdata[i]);
	json_end_array(header);
	warn(sources->excerpts);
}
