// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "annotate/source_files.h"

#include "annotate/source_access.h"
#include "base/text.h"
#include "symbol/survey.h"

#define TAB_COLUMNS 8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define REMEDY "name the folder that has the right one with --source-dir or --source-map"

struct source_files {
	struct pool *pool;
	const struct profile *profile;
	struct source_options options;
	struct rights rights;
	struct survey **surveys; /* by mapping, as they are needed */
	GHashTable *known;	 /* struct source_file, by "MAPPING NAME" */
};

/* The search for one file. */
struct search {
	struct source_files *files;
	const char *md5;    /* "" if unknown */
	uint64_t built_ns;  /* or 0 */
	uint32_t last_line; /* among the frames' */

	GString *bytes; /* of the best so far */
	char *path;
	enum source_state state;
	const char *why; /* it is in doubt, or was refused */
};

struct source_files *source_files_new(struct pool *pool, const struct profile *profile,
				      const struct source_options *options)
{
	struct source_files *files = pool_new0(pool, struct source_files, 1);

	*files = (struct source_files){ pool, profile, *options,
					.rights = source_rights_of_user(options->owner) };
	files->surveys = pool_new0(pool, struct survey *, profile->mappings->len);
	files->known = pool_hash_table(pool, g_str_hash, g_str_equal, g_free, NULL);
	return files;
}

const char *source_state_name(enum source_state state)
{
	static const char *const names[] = { "verified", "unverified", "newer", "different",
					     "missing" };

	return names[state];
}

static struct symbol_build_id build_id_of(const struct profile_mapping *mapping)
{
	struct symbol_build_id id = { .size = strlen(mapping->build_id) / 2 };

	for (size_t i = 0; i < id.size; i++)
		id.bytes[i] = g_ascii_xdigit_value(mapping->build_id[2 * i]) << 4 |
			      g_ascii_xdigit_value(mapping->build_id[2 * i + 1]);
	return id;
}

static const char *raw_path(struct source_files *files, const char *safe)
{
	return pool_own(files->pool, g_string_free(text_unescape(safe), FALSE), g_free);
}

const struct survey *source_files_survey(struct source_files *files, uint32_t id)
{
	const struct profile *profile = files->profile;
	const struct profile_mapping *mapping = profile_mapping_at(profile, id);
	g_autoptr(symbol_batch) batch = NULL;
	struct elf_segment code = { mapping->offset, mapping->start,
				    mapping->limit - mapping->start };
	struct symbol_file file = { .segments = &code,
				    .segment_count = 1,
				    .rights = files->rights };

	if (files->surveys[id] || !id)
		return files->surveys[id];
	file.path = raw_path(files, mapping->path);
	file.id = build_id_of(mapping);
	batch = symbol_batch_new();
	for (uint32_t i = 1; i < profile->locations->len; i++)
		if (profile_location_at(profile, i)->mapping == id)
			symbol_batch_add(batch, profile_location_at(profile, i)->link_address, i);
	return files->surveys[id] = survey_file(
		       files->pool, &file, profile->start_epoch_ns + profile->duration_ns, batch);
}

static uint32_t find_last_line(const struct profile *profile, uint32_t mapping, const char *name)
{
	const char *file = profile_text(profile, name);
	uint32_t last = 0;

	for (uint32_t id = 1; id < profile->locations->len; id++) {
		const struct profile_location *at = profile_location_at(profile, id);

		for (uint32_t i = 0; at->mapping == mapping && i < at->line_count; i++)
			if (profile_line_at(profile, at->first_line + i)->file == file)
				last = MAX(last,
					   profile_line_at(profile, at->first_line + i)->number);
	}
	return last;
}

static uint32_t count_lines(const GString *bytes)
{
	uint32_t count = 0;

	for (size_t i = 0; i < bytes->len; i++)
		count += bytes->str[i] == '\n' || i + 1 == bytes->len;
	return count;
}

static enum source_state judge(const struct search *search, const struct source_text *text,
			       const char **why)
{
	const struct profile *profile = search->files->profile;

	if (*search->md5) {
		g_autofree char *md5 =
			g_compute_checksum_for_string(G_CHECKSUM_MD5, text->bytes->str, -1);

		*why = "is not the file that was compiled, since its checksum differs";
		return strcmp(md5, search->md5) ? SOURCE_DIFFERENT : SOURCE_VERIFIED;
	}
	*why = "is not the file that was compiled, since it is too short";
	if (count_lines(text->bytes) < search->last_line)
		return SOURCE_DIFFERENT;
	*why = "changed after the binary was built, so it may not be the file that was compiled";
	if (search->built_ns && text->changed_ns > search->built_ns)
		return SOURCE_NEWER;
	*why = "changed after the recording, so it may not be the file that ran";
	if (profile->start_epoch_ns &&
	    text->changed_ns > profile->start_epoch_ns + profile->duration_ns)
		return SOURCE_NEWER;
	return SOURCE_UNVERIFIED;
}

/* Takes @bytes, which may be NULL. */
static void keep(struct search *search, const char *path, GString *bytes, enum source_state state,
		 const char *why)
{
	if (search->bytes)
		g_string_free(search->bytes, TRUE);
	g_free(search->path);
	search->bytes = bytes;
	search->path = text_safe(path);
	search->state = state;
	search->why = why;
}

/* The first that is found counts, unless it is known to be wrong and a later one is not. */
static void try_path(struct search *search, const char *path, const char *folder)
{
	struct source_text text;
	enum source_state state;
	const char *why;

	if (search->state < SOURCE_DIFFERENT)
		return;
	text = source_read(path, folder, &search->files->rights);
	if (text.refusal && !search->path)
		keep(search, path, NULL, SOURCE_MISSING, text.refusal);
	if (!text.bytes)
		return;
	state = judge(search, &text, &why);
	if (state < search->state)
		keep(search, path, text.bytes, state, why);
	else
		g_string_free(text.bytes, TRUE);
}

/* OLD stands for whole folders: /src is no beginning of /srcs/a.c. */
static void try_map(struct search *search, const char *path, const char *map)
{
	const char *folder = strchr(map, '=') + 1;
	size_t length = folder - 1 - map;
	g_autofree char *mapped = NULL;

	while (length && map[length - 1] == '/')
		length--;
	if (strncmp(path, map, length) != 0 || path[length] != '/')
		return;
	mapped = g_build_filename(folder, path + length, NULL);
	try_path(search, mapped, folder);
}

/* The longest end of @path comes first. */
static void try_dir(struct search *search, const char *path, const char *folder)
{
	for (const char *end = path; end; end = strchr(end + 1, '/')) {
		g_autofree char *joined = g_build_filename(folder, end, NULL);

		try_path(search, joined, folder);
	}
}

static void try_servers(struct search *search, const struct profile_mapping *mapping,
			const char *path)
{
	struct symbol_build_id id = build_id_of(mapping);
	g_autofree char *fetched = symbol_fetch_source(&id, path);
	GString *bytes = fetched ? source_read_trusted(fetched).bytes : NULL;
	enum source_state state;
	const char *why = NULL;

	if (!bytes)
		return;
	/* Its time is that of the download, and says nothing. */
	state = judge(search, &(struct source_text){ .bytes = bytes }, &why);
	if (state < search->state)
		keep(search, fetched, bytes, state, why);
	else
		g_string_free(bytes, TRUE);
}

static char *show_line(const char *line, size_t size)
{
	GString *text = g_string_new(NULL);

	size -= size && line[size - 1] == '\r';
	for (const char *tab; (tab = memchr(line, '\t', size)); line = tab + 1) {
		size_t start = text->len;

		text_append(text, line, tab - line, "");
		g_string_append_printf(
			text, "%*s",
			(int)(TAB_COLUMNS - g_utf8_strlen(text->str + start, -1) % TAB_COLUMNS),
			"");
		size -= tab + 1 - line;
	}
	text_append(text, line, size, "");
	return g_string_free(text, FALSE);
}

static void split_lines(const char *text, GPtrArray *lines)
{
	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	while (*text) {
		size_t size = strcspn(text, "\n");

		g_ptr_array_add(lines, show_line(text, size));
		text += size + !!text[size];
	}
}

static char *describe_doubt(const struct search *search, const char *name)
{
	if (search->state < SOURCE_NEWER)
		return NULL;
	if (search->bytes)
		return g_strdup_printf("%s %s; " REMEDY, search->path, search->why);
	if (search->path)
		return g_strdup_printf("%s is not shown, since %s", search->path, search->why);
	return g_strdup_printf("%s was not found; name its folder with --source-dir or "
			       "--source-map, or set DEBUGINFOD_URLS",
			       name);
}

static void look_everywhere(struct search *search, uint32_t mapping, const char *name)
{
	struct source_files *files = search->files;
	const struct survey *survey = source_files_survey(files, mapping);
	const char *path = raw_path(files, name);
	const struct compiled_file *compiled =
		survey ? g_hash_table_lookup(survey->files, path) : NULL;

	path = compiled ? compiled->path : path;
	search->md5 = compiled ? compiled->md5 : "";
	search->built_ns = survey ? survey->built_ns : 0;
	search->last_line = find_last_line(files->profile, mapping, name);
	for (char *const *map = files->options.maps; map && *map; map++)
		try_map(search, path, *map);
	for (char *const *dir = files->options.dirs; dir && *dir; dir++)
		try_dir(search, path, *dir);
	try_path(search, path, NULL);
	if (search->state >= SOURCE_NEWER)
		try_servers(search, profile_mapping_at(files->profile, mapping), path);
}

const struct source_file *source_files_get(struct source_files *files, uint32_t mapping,
					   const char *name)
{
	g_autofree char *key = g_strdup_printf("%u %s", mapping, name);
	struct source_file *file = g_hash_table_lookup(files->known, key);
	struct search search = { files, .state = SOURCE_MISSING };

	if (file)
		return file;
	if (*name)
		look_everywhere(&search, mapping, name);
	file = pool_new0(files->pool, struct source_file, 1);
	file->path = profile_text(files->profile, search.bytes ? search.path : name);
	file->state = search.state;
	file->warning = pool_own(files->pool,
				 *name ? describe_doubt(&search, name)
				       : g_strdup("no source lines are known; build with -g, or "
						  "install its debug file"),
				 g_free);
	file->lines = pool_list(files->pool, g_free);
	if (search.bytes) {
		split_lines(search.bytes->str, file->lines);
		g_string_free(search.bytes, TRUE);
	}
	g_free(search.path);
	g_hash_table_insert(files->known, g_steal_pointer(&key), file);
	return file;
}
