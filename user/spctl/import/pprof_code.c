// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Turns pprof's locations into frames. Those without names are looked up by build ID. */
#include "import/pprof.h"

#include <string.h>

#include "import/binary.h"

#define MAX_MAPPINGS 10000
#define DANGLING "it is cut short, or refers to a location, function or mapping that it lacks"

struct region {
	const Pprof__Mapping *mapping; /* NULL for code in none */
	struct import_binary *binary;  /* NULL until it is used, and unless it is a file */
	uint32_t file;		       /* for the frames that the binary does not name */
	struct symbol_batch *names;    /* of those */
};

struct location {
	const Pprof__Location *stated;
	uint32_t frame; /* 0 until it is used */
};

static GHashTable *new_index(struct pprof_reader *reader)
{
	return pool_hash_table(reader->job->pool, g_int64_hash, g_int64_equal, NULL, NULL);
}

static struct region *add_region(struct pprof_reader *reader, const Pprof__Mapping *mapping)
{
	struct region *region = pool_new0(reader->job->pool, struct region, 1);

	region->mapping = mapping;
	g_ptr_array_add(reader->regions, region);
	return region;
}

void pprof_code_index(struct pprof_reader *reader)
{
	const Pprof__Profile *profile = reader->profile;
	struct pool *pool = reader->job->pool;
	struct location *locations = pool_new0(pool, struct location, profile->n_location);

	reader->mappings = new_index(reader);
	reader->locations = new_index(reader);
	reader->functions = new_index(reader);
	reader->regions = pool_list(pool, NULL);
	reader->stack = pool_array(pool, uint32_t, 0);
	add_region(reader, NULL);
	if (profile->n_mapping > MAX_MAPPINGS)
		reader->problem = "it has over 10,000 mappings";
	for (size_t i = 0; i < MIN(profile->n_mapping, MAX_MAPPINGS); i++)
		g_hash_table_insert(reader->mappings, &profile->mapping[i]->id,
				    add_region(reader, profile->mapping[i]));
	for (size_t i = 0; i < profile->n_function; i++)
		g_hash_table_insert(reader->functions, &profile->function[i]->id,
				    profile->function[i]);
	for (size_t i = 0; i < profile->n_location; i++) {
		locations[i].stated = profile->location[i];
		g_hash_table_insert(reader->locations, &profile->location[i]->id, &locations[i]);
	}
}

/* Go's own IDs are no hexadecimal, and count as none. */
static struct symbol_build_id parse_build_id(const char *hex)
{
	struct symbol_build_id id = { 0 };
	size_t length = strlen(hex);

	if (length % 2 || length > 2 * sizeof(id.bytes) ||
	    hex[strspn(hex, "0123456789abcdefABCDEF")])
		return id;
	for (; *hex; hex += 2)
		id.bytes[id.size++] =
			g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
	return id;
}

static bool is_kernel(const char *path)
{
	return g_str_has_prefix(path, "[kernel");
}

static void open_region(struct pprof_reader *reader, struct region *region)
{
	struct import_job *job = reader->job;
	const char *path = region->mapping ? pprof_text(reader, region->mapping->filename) : "";
	struct symbol_build_id id;

	region->names = pool_own(job->pool, symbol_batch_new(), symbol_batch_free);
	if (!*path || is_kernel(path) || !strcmp(path, "[anon]")) {
		region->file = spool_add_file(
			job->writer,
			&(struct spool_file){ .kind = is_kernel(path) ? SPOOL_FILE_KERNEL
								      : SPOOL_FILE_ANONYMOUS,
					      .path = *path ? path : "[unknown]" });
		return;
	}
	id = parse_build_id(pprof_text(reader, region->mapping->build_id));
	region->binary = import_binary_new(job, path, &id, import_binary_find(path, &id));
	region->binary->why_unknown = "the profile has neither those nor its build ID; "
				      "add them with `pprof -proto BINARY PROFILE`";
}

static void add_line(struct pprof_reader *reader, struct region *region, const Pprof__Line *line)
{
	const Pprof__Function *function =
		g_hash_table_lookup(reader->functions, &line->function_id);
	g_autofree char *name = NULL;

	if (!function) {
		reader->problem = DANGLING;
		return;
	}
	name = g_strdup(pprof_text(reader, function->name ?: function->system_name));
	/* Reports add that mark themselves. */
	if (region->mapping && is_kernel(pprof_text(reader, region->mapping->filename)) &&
	    g_str_has_suffix(name, "_[k]"))
		name[strlen(name) - strlen("_[k]")] = 0;
	batch_add_line(region->names, region->names->queries->len - 1, *name ? name : "[unknown]",
		       pprof_text(reader, function->filename), CLAMP(line->line, 0, UINT32_MAX));
}

static uint32_t add_frame(struct pprof_reader *reader, const Pprof__Location *location)
{
	struct region *region =
		location->mapping_id ? g_hash_table_lookup(reader->mappings, &location->mapping_id)
				     : reader->regions->pdata[0];
	uint64_t offset = location->address;
	uint32_t frame;

	if (!region || location->n_line > SPOOL_LINES_MAX) {
		reader->problem = region ? "a location has over 1,024 inlined functions" : DANGLING;
		return 0;
	}
	if (!region->names)
		open_region(reader, region);
	if (region->binary && offset)
		offset += region->mapping->file_offset - region->mapping->memory_start;
	if (region->binary && !location->n_line)
		return import_binary_frame(region->binary, offset);
	if (!region->file)
		region->file = import_binary_add_file(region->binary);
	frame = spool_add_frame(reader->job->writer, region->file, offset);
	symbol_batch_add(region->names, offset, frame);
	for (size_t i = 0; i < location->n_line; i++)
		add_line(reader, region, location->line[i]);
	return frame;
}

uint32_t pprof_code_stack(struct pprof_reader *reader, const Pprof__Sample *sample)
{
	g_array_set_size(reader->stack, 0);
	for (size_t i = 0; i < sample->n_location_id && !reader->problem; i++) {
		struct location *location =
			g_hash_table_lookup(reader->locations, &sample->location_id[i]);

		if (!location) {
			reader->problem = DANGLING;
			break;
		}
		if (!location->frame)
			location->frame = add_frame(reader, location->stated);
		g_array_append_val(reader->stack, location->frame);
	}
	return reader->problem ? 0
			       : spool_intern_stack(reader->job->writer, SPOOL_ROOT_COMPLETE,
						    (const uint32_t *)reader->stack->data,
						    reader->stack->len);
}

bool pprof_code_write_names(struct pprof_reader *reader)
{
	struct import_job *job = reader->job;

	for (size_t i = 0; i < reader->regions->len; i++) {
		struct region *region = reader->regions->pdata[i];

		if ((region->file &&
		     !spool_write_batch(job->writer, region->file, region->names, job->error)) ||
		    (region->binary && !import_binary_write_names(region->binary)))
			return false;
	}
	return true;
}
