// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "import/binary.h"

#include <string.h>

#include "common/host/fd.h"

static void free_binary(struct import_binary *binary)
{
	unwind_file_free(binary->rules);
	elf_image_close(binary->image);
	sp_close(binary->source.fd);
	sp_close(binary->source.debug_fd);
	sp_close(binary->source.supplement_fd);
	g_free(binary);
}

struct import_binary *import_binary_new(struct import_job *job, const char *path,
					const struct symbol_build_id *id, int fd)
{
	struct import_binary *binary = g_new0(struct import_binary, 1);

	binary->job = job;
	binary->source = (struct symbol_source){
		.fd = fd, .debug_fd = -1, .supplement_fd = -1, .path = path, .id = *id
	};
	binary->image = fd >= 0 ? elf_image_open(fd) : NULL;
	if (binary->image)
		binary->source.id =
			symbol_build_id(binary->image->build_id, binary->image->build_id_size);
	rights_yield_to_owner(&binary->source.rights, fd);
	return pool_own(job->pool, binary, free_binary);
}

char *import_cache_path(const struct symbol_build_id *id, const char *name)
{
	g_autofree char *hex = symbol_build_id_text(id);

	return g_strdup_printf("%s/.debug/.build-id/%.2s/%s/%s", g_get_home_dir(), hex,
			       hex + (id->size ? 2 : 0), name);
}

int import_binary_find(const char *path, const struct symbol_build_id *id)
{
	g_autofree char *cached = import_cache_path(id, strcmp(path, "[vdso]") ? "elf" : "vdso");
	int fd;

	if (!id->size)
		return -1;
	fd = symbol_open_binary(path, id);
	return fd >= 0 ? fd : symbol_open_binary(cached, id);
}

uint32_t import_binary_add_file(const struct import_binary *binary)
{
	const struct symbol_source *source = &binary->source;
	struct spool_file file = { .kind = SPOOL_FILE_ELF,
				   .path = source->path,
				   .build_id = source->id.bytes,
				   .build_id_size = source->id.size,
				   .uid = source->rights.uid,
				   .gid = source->rights.gid };

	if (binary->image) {
		file.segments = binary->image->segments;
		file.segment_count = binary->image->segment_count;
	}
	return spool_add_file(binary->job->writer, &file);
}

uint32_t import_binary_frame(struct import_binary *binary, uint64_t offset)
{
	if (!binary->file)
		binary->file = import_binary_add_file(binary);
	return spool_intern_frame(binary->job->writer, binary->file, offset);
}

static uint32_t name_site(void *binary, uint64_t offset)
{
	return import_binary_frame(binary, offset);
}

static int open_debug_file(void *data)
{
	struct import_binary *binary = data;

	if (binary->source.debug_fd < 0)
		symbol_open_debug_file(&binary->source, binary->image, -1);
	return binary->source.debug_fd;
}

struct unwind_file *import_binary_rules(struct import_binary *binary)
{
	if (!binary->rules)
		binary->rules =
			unwind_file_new(&(struct unwind_source){ .image = binary->image,
								 .debug_file = open_debug_file,
								 .name = name_site,
								 .data = binary });
	return binary->rules;
}

bool import_binary_write_names(struct import_binary *binary)
{
	struct import_job *job = binary->job;
	g_autoptr(symbol_batch) batch = NULL;

	if (!binary->file)
		return true;
	batch = spool_frames_of(job->writer, binary->file);
	if (!binary->image && !binary->source.id.size) {
		import_note(job, "no names for %s: %s", binary->source.path, binary->why_unknown);
	} else if (!binary->image || !symbol_name_fds(batch, &binary->source)) {
		job->summary->missing_binaries++;
		return true;
	}
	return spool_write_batch(job->writer, binary->file, batch, job->error);
}
