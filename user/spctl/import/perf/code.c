// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the files that the recorded processes had mapped, and gives their addresses frames. */
#include <sys/resource.h>

#include "base/table.h"
#include "perf.h"

#define MAX_FILES 200000
#define REMEDY "; record with `perf record --buildid-mmap`"

struct perf_file {
	struct perf_file_key key;
	uint64_t mapped_at;
	struct import_binary *binary;	/* NULL until it is used */
	struct import_binary *replaced; /* likewise, for the mappings that were not of that one */
	uint64_t binary_since;		/* the time of day that divides them, or 0 */
	bool has_listed_id;
};

struct perf_code {
	GPtrArray *files;
	struct table places; /* in that array, plus one, by key */
	const char *kernel_symbol;
	uint64_t kernel_address;	      /* of that symbol */
	uint32_t kernel, generated, unmapped; /* in the spool; 0 until they are used */
};

struct perf_code *perf_code_new(struct pool *pool)
{
	struct perf_code *code = pool_new0(pool, struct perf_code, 1);
	struct rlimit files;

	/* Each binary with samples is held open. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	code->files = pool_list(pool, g_free);
	pool_own(pool, &code->places, table_release);
	return code;
}

struct perf_file *perf_code_file(struct perf_reader *reader, const struct perf_file_key *key,
				 uint64_t time)
{
	struct perf_code *code = reader->code;
	uint32_t *place = table_id(&code->places, key, sizeof(*key));

	if (!*place && code->files->len < MAX_FILES) {
		g_ptr_array_add(code->files,
				g_memdup2(&(struct perf_file){ .key = *key, .mapped_at = time },
					  sizeof(struct perf_file)));
		*place = code->files->len;
	}
	return *place ? code->files->pdata[*place - 1] : NULL;
}

static void open_binary(struct perf_reader *reader, struct perf_file *file)
{
	const char *path = file->key.path;
	const struct symbol_build_id *id = &file->key.id;
	const struct symbol_build_id *listed = g_hash_table_lookup(reader->facts.build_ids, path);

	file->has_listed_id = !id->size && listed && listed->size;
	if (file->has_listed_id) {
		id = listed;
		file->binary_since = perf_listed_id_since(reader, &file->key, id, file->mapped_at);
	}
	file->binary = import_binary_new(
		reader->job, path, id,
		id->size ? import_binary_find(path, id)
			 : perf_open_unchanged(reader, &file->key,
					       file->mapped_at ?: reader->job->counters.time_ns));
	file->binary->why_unknown =
		"perf stored no build ID, and the file that ran is not here unchanged" REMEDY;
}

struct import_binary *perf_code_binary(struct perf_reader *reader,
				       const struct perf_mapping *mapping)
{
	struct perf_file *file = mapping->file;

	if (!file->binary)
		open_binary(reader, file);
	if (!file->binary_since ||
	    (mapping->time && perf_epoch_ns(reader, mapping->time) >= file->binary_since))
		return file->binary;
	if (!file->replaced) {
		file->replaced = import_binary_new(reader->job, file->key.path,
						   &(struct symbol_build_id){ 0 }, -1);
		file->replaced->why_unknown =
			"it was replaced or changed while perf ran, so perf's "
			"build ID may be another file's" REMEDY;
	}
	return file->replaced;
}

void perf_code_place_kernel(struct perf_code *code, const char *symbol, uint64_t address)
{
	code->kernel_symbol = symbol;
	code->kernel_address = address;
}

static uint32_t fileless_frame(struct spool_writer *writer, uint32_t *file,
			       enum spool_file_kind kind, const char *name, uint64_t address)
{
	if (!*file)
		*file = spool_add_file(writer, &(struct spool_file){ .kind = kind, .path = name });
	return spool_intern_frame(writer, *file, address);
}

uint32_t perf_code_kernel_frame(struct perf_reader *reader, uint64_t address)
{
	return fileless_frame(reader->job->writer, &reader->code->kernel, SPOOL_FILE_KERNEL,
			      "[kernel]", address);
}

uint32_t perf_code_user_frame(struct perf_reader *reader, const struct perf_mapping *mapping,
			      uint64_t address)
{
	struct perf_code *code = reader->code;

	if (mapping && mapping->file)
		return import_binary_frame(perf_code_binary(reader, mapping),
					   address - mapping->start + mapping->offset);
	return fileless_frame(reader->job->writer, mapping ? &code->generated : &code->unmapped,
			      SPOOL_FILE_ANONYMOUS, mapping ? "[anon]" : "[unknown]", address);
}

static bool write_kernel_names(struct perf_reader *reader)
{
	struct import_job *job = reader->job;
	const struct perf_code *code = reader->code;
	g_autoptr(symbol_batch) batch = spool_frames_of(job->writer, code->kernel);
	const char *problem =
		perf_name_kernel(&reader->facts, code->kernel_symbol, code->kernel_address, batch);

	if (problem)
		import_note(job, "no names for [kernel]: %s", problem);
	return spool_write_batch(job->writer, code->kernel, batch, job->error);
}

/* Away from the machine that was recorded, this is the only sign that a file was replaced. */
static void note_shared_ids(struct perf_reader *reader)
{
	g_autoptr(GHashTable) first_by_path = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) noted = g_hash_table_new(NULL, NULL);
	const GPtrArray *files = reader->code->files;

	for (size_t i = 0; i < files->len; i++) {
		struct perf_file *file = files->pdata[i];
		const struct perf_file_key *key = &file->key;
		const struct perf_file *first = g_hash_table_lookup(first_by_path, key->path);

		if (!first) {
			if (file->binary && file->binary->file && file->has_listed_id)
				g_hash_table_insert(first_by_path, (void *)key->path, file);
		} else if ((first->key.inode != key->inode ||
			    (first->key.generation && key->generation &&
			     first->key.generation != key->generation)) &&
			   g_hash_table_add(noted, (void *)key->path)) {
			import_note(reader->job,
				    "names for %s may be wrong: several files ran under that path, "
				    "and perf stored one build ID" REMEDY,
				    key->path);
		}
	}
}

bool perf_code_write_names(struct perf_reader *reader)
{
	const struct perf_code *code = reader->code;

	for (size_t i = 0; i < code->files->len; i++) {
		const struct perf_file *file = code->files->pdata[i];

		if ((file->binary && !import_binary_write_names(file->binary)) ||
		    (file->replaced && !import_binary_write_names(file->replaced)))
			return false;
	}
	note_shared_ids(reader);
	if (code->generated)
		import_note(reader->job,
			    "no names for generated code: nothing shows that a perf map is "
			    "of that run; use a jitdump and `perf inject --jit`");
	return !code->kernel || write_kernel_names(reader);
}
