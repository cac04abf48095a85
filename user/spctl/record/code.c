// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/code.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbol/symbol.h"

struct code_file {
	struct spool_writer *writer;
	const struct stackpulse_file *source;
	uint32_t id;
	struct timespec modified;
	struct elf_image *image;
	int debug_fd;
	struct unwind_file *rules;
};

struct code {
	struct spool_writer *writer;
	GPtrArray *files; /* by the library's index; NULL until a sample lands in one */
	uint32_t kernel;
	uint32_t unmapped;
};

static void free_file(void *data)
{
	struct code_file *file = data;

	if (!file)
		return;
	unwind_file_free(file->rules);
	elf_image_close(file->image);
	if (file->debug_fd >= 0)
		close(file->debug_fd);
	g_free(file);
}

struct code *code_new(struct spool_writer *writer)
{
	struct code *code = g_new0(struct code, 1);

	code->writer = writer;
	code->files = g_ptr_array_new_with_free_func(free_file);
	return code;
}

void code_free(struct code *code)
{
	g_ptr_array_unref(code->files);
	g_free(code);
}

static uint32_t name_site(void *data, uint64_t offset)
{
	const struct code_file *file = data;

	return spool_intern_frame(file->writer, file->id, offset);
}

static struct timespec modification_time(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? (struct timespec){ 0 } : status.st_mtim;
}

static int open_debug_file(void *data)
{
	struct code_file *file = data;

	if (file->debug_fd < 0)
		file->debug_fd = symbol_open_debug_file(file->image, -1, file->source->path);
	return file->debug_fd;
}

static bool differ(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) &&
	       (a.st_dev != b.st_dev || a.st_ino != b.st_ino);
}

/* A container's debug files may be out of reach by the end, so they are opened at first sight. */
static int open_foreign_debug_file(const struct code_file *file, uint32_t pid)
{
	g_autofree char *mounts = g_strdup_printf("/proc/%u/ns/mnt", pid);
	g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);
	int root_fd, fd;

	if (!differ(mounts, "/proc/self/ns/mnt") && !differ(root, "/"))
		return -1;
	root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root_fd < 0)
		return -1;
	fd = symbol_open_debug_file(file->image, root_fd, file->source->path);
	close(root_fd);
	return fd;
}

static struct code_file *open_file(struct spool_writer *writer,
				   const struct stackpulse_file *source, uint32_t pid)
{
	struct code_file *file = g_new0(struct code_file, 1);
	struct spool_file entry = { .kind = SPOOL_FILE_ELF, .path = source->path };

	file->writer = writer;
	file->source = source;
	file->debug_fd = -1;
	if (source->fd >= 0) {
		file->modified = modification_time(source->fd);
		file->image = elf_image_open(source->fd);
	}
	/* A file that is readable but not ELF holds generated code, as anonymous memory does. */
	if (source->anonymous || (source->fd >= 0 && !file->image))
		return file;
	if (file->image) {
		entry.build_id = file->image->build_id;
		entry.build_id_size = file->image->build_id_size;
		entry.segments = file->image->segments;
		entry.segment_count = file->image->segment_count;
		file->debug_fd = open_foreign_debug_file(file, pid);
	}
	file->id = spool_add_file(writer, &entry);
	file->rules = unwind_file_new(&(struct unwind_source){ .image = file->image,
							       .debug_file = open_debug_file,
							       .name = name_site,
							       .data = file });
	file->rules->number = source->index;
	return file;
}

struct unwind_file *code_rules(struct code *code, const struct stackpulse_file *file, uint32_t pid)
{
	struct code_file **slot;

	if (file->index >= code->files->len)
		g_ptr_array_set_size(code->files, file->index + 1);
	slot = (struct code_file **)&code->files->pdata[file->index];
	if (!*slot)
		*slot = open_file(code->writer, file, pid);
	return (*slot)->rules;
}

static uint32_t fileless_frame(struct code *code, uint32_t *id, enum spool_file_kind kind,
			       const char *name, uint64_t address)
{
	if (!*id)
		*id = spool_add_file(code->writer,
				     &(struct spool_file){ .kind = kind, .path = name });
	return spool_intern_frame(code->writer, *id, address);
}

uint32_t code_kernel_frame(struct code *code, uint64_t address)
{
	return fileless_frame(code, &code->kernel, SPOOL_FILE_KERNEL, "[kernel]", address);
}

uint32_t code_unmapped_frame(struct code *code, uint64_t address)
{
	return fileless_frame(code, &code->unmapped, SPOOL_FILE_ANONYMOUS, "[unknown]", address);
}

/* Holding a file open saves it from deletion, but not from being written over. */
static bool was_overwritten(const struct code_file *file)
{
	struct timespec now = modification_time(file->source->fd);

	return now.tv_sec != file->modified.tv_sec || now.tv_nsec != file->modified.tv_nsec;
}

bool code_write_names(struct code *code, GError **error)
{
	for (size_t i = 0; i < code->files->len; i++) {
		const struct code_file *file = code->files->pdata[i];

		if (file && file->image && !was_overwritten(file) &&
		    !spool_name_file(code->writer, file->id, file->source->fd, file->debug_fd,
				     error))
			return false;
	}
	return !code->kernel || spool_name_file(code->writer, code->kernel, -1, -1, error);
}
