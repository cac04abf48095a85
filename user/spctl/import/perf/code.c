// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the files that the recorded processes had mapped, and gives their addresses frames. */
#include <sys/resource.h>

#include "base/table.h"
#include "perf.h"

#define MAX_FILES 200000

struct perf_file {
	struct perf_file_key key;
	uint64_t mapped_at;
	struct import_binary *binary; /* NULL until it is used */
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
		g_ptr_array_add(code->files, g_memdup2(&(struct perf_file){ *key, time, NULL },
						       sizeof(struct perf_file)));
		*place = code->files->len;
	}
	return *place ? code->files->pdata[*place - 1] : NULL;
}

struct import_binary *perf_code_binary(struct perf_reader *reader, struct perf_file *file)
{
	const char *path = file->key.path;
	const struct symbol_build_id *id = &file->key.id;

	if (file->binary)
		return file->binary;
	if (!id->size)
		id = g_hash_table_lookup(reader->facts.build_ids, path) ?: id;
	file->binary = import_binary_new(
		reader->job, path, id,
		id->size ? import_binary_find(path, id)
			 : perf_open_unchanged(reader, &file->key,
					       file->mapped_at ?: reader->job->counters.time_ns));
	file->binary->why_unknown = "perf stored no build ID, and the file that ran is not here "
				    "unchanged; record with `perf record --buildid-mmap`";
	return file->binary;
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
		return import_binary_frame(perf_code_binary(reader, mapping->file),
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

bool perf_code_write_names(struct perf_reader *reader)
{
	const struct perf_code *code = reader->code;

	for (size_t i = 0; i < code->files->len; i++) {
		const struct perf_file *file = code->files->pdata[i];

		if (file->binary && !import_binary_write_names(file->binary))
			return false;
	}
	if (code->generated)
		import_note(reader->job,
			    "no names for generated code: nothing shows that a perf map is "
			    "of that run; use a jitdump and `perf inject --jit`");
	return !code->kernel || write_kernel_names(reader);
}
