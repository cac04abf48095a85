// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/code.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/limits/discard.h"
#include "common/private_api.h"
#include "symbol/symbol.h"
#include "variable/wanted.h"

/* Segments for which a file outlasts its last sample. */
#define MAX_IDLE 10
/* Segments after which a file that could not be named is tried again. */
#define RETRY_AFTER 60
/* Files whose names and rules would exceed this many addresses start afresh. */
#define MAX_ADDRESSES 100000
/* A program may soon run again, and its tables cost more to read than to keep. */
#define COPY_PATIENCE_US 2000000
#define HELD_PATIENCE_US 500000
#define MAX_WAITING_BYTES (32 << 20)

struct code_file {
	const struct code *code;
	const struct stackpulse_file *source;
	uint32_t id;	 /* 0 until it is in the present spool */
	uint32_t old_id; /* in the one before */
	struct timespec modified;
	struct elf_image *image;
	struct symbol_source opened; /* its binary's descriptor is borrowed */
	struct unwind_file *rules;
	struct name_cache *names; /* NULL until a segment has ended */
	unsigned int idle, failures;
	int64_t unmapped_us; /* since when; 0 while a target maps it */
	bool is_leaving;     /* its last names have been asked for */
};

struct code {
	struct spool_writer *writer;
	GHashTable *files;    /* a set; each is also its source's user data */
	size_t waiting_bytes; /* of the copies that wait for the namer to have rested */
	const char *suggested_set;
	uint32_t kernel;
	uint32_t unmapped;
};

static void free_file(void *data)
{
	struct code_file *file = data;

	sp_file_user_data(file->source)->data = NULL;
	g_clear_pointer(&file->names, name_cache_unref);
	unwind_file_free(file->rules);
	elf_image_close(file->image);
	if (file->opened.debug_fd >= 0)
		sp_discard_file(file->opened.debug_fd);
	if (file->opened.supplement_fd >= 0)
		sp_discard_file(file->opened.supplement_fd);
	g_free(file);
}

struct code *code_new(struct spool_writer *writer)
{
	struct code *code = g_new0(struct code, 1);

	code->writer = writer;
	code->files = g_hash_table_new_full(NULL, NULL, free_file, NULL);
	return code;
}

void code_free(struct code *code)
{
	g_hash_table_unref(code->files);
	g_free(code);
}

static uint32_t name_site(void *data, uint64_t offset)
{
	const struct code_file *file = data;

	return spool_intern_frame(file->code->writer, file->id, offset);
}

static struct timespec modification_time(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? (struct timespec){ 0 } : status.st_mtim;
}

static int open_debug_file(void *data)
{
	struct code_file *file = data;

	if (file->opened.debug_fd < 0)
		symbol_open_debug_file(&file->opened, file->image, -1);
	return file->opened.debug_fd;
}

/* A user's FUSE daemon is not asked. */
static bool differ(const char *path, const char *other)
{
	struct statx a, b;

	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &a) &&
	       !statx(AT_FDCWD, other, AT_STATX_DONT_SYNC, STATX_INO, &b) &&
	       (a.stx_dev_major != b.stx_dev_major || a.stx_dev_minor != b.stx_dev_minor ||
		a.stx_ino != b.stx_ino);
}

/* A container's debug files may be out of reach by the end, so they are opened at first sight. */
static void open_foreign_debug_file(struct code_file *file, uint32_t pid)
{
	g_autofree char *mounts = g_strdup_printf("/proc/%u/ns/mnt", pid);
	g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);
	int root_fd;

	if (!sp_work_allowed() || (!differ(mounts, "/proc/self/ns/mnt") && !differ(root, "/")))
		return;
	root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root_fd < 0)
		return;
	symbol_open_debug_file(&file->opened, file->image, root_fd);
	close(root_fd);
}

static G_GNUC_NO_INLINE struct code_file *
open_file(const struct code *code, const struct stackpulse_file *source, uint32_t pid)
{
	struct code_file *file = g_new0(struct code_file, 1);

	file->code = code;
	file->source = source;
	file->opened = (struct symbol_source){ .fd = source->fd,
					       .debug_fd = -1,
					       .supplement_fd = -1,
					       .path = source->path,
					       .rights = rights_of_process(pid) };
	rights_yield_to_owner(&file->opened.rights, source->fd);
	if (source->fd >= 0) {
		file->modified = modification_time(source->fd);
		file->image = elf_image_open(source->fd);
	}
	/* A file that is readable but not ELF holds generated code, as anonymous memory does. */
	if (source->anonymous || (source->fd >= 0 && !file->image))
		return file;
	if (file->image) {
		file->opened.id =
			symbol_build_id(file->image->build_id, file->image->build_id_size);
		open_foreign_debug_file(file, pid);
	}
	file->rules = unwind_file_new(&(struct unwind_source){ .image = file->image,
							       .debug_file = open_debug_file,
							       .name = name_site,
							       .data = file });
	file->rules->number = source->index;
	return file;
}

static G_GNUC_NO_INLINE uint32_t add_to_spool(struct spool_writer *writer,
					      const struct code_file *file)
{
	struct spool_file entry = { .kind = SPOOL_FILE_ELF,
				    .path = file->source->path,
				    .uid = file->opened.rights.uid,
				    .gid = file->opened.rights.gid };

	if (file->image) {
		entry.build_id = file->image->build_id;
		entry.build_id_size = file->image->build_id_size;
		entry.segments = file->image->segments;
		entry.segment_count = file->image->segment_count;
	}
	return spool_add_file(writer, &entry);
}

struct unwind_file *code_rules(struct code *code, const struct stackpulse_file *source,
			       uint32_t pid)
{
	struct code_file *file = sp_file_user_data(source)->data;

	if (G_UNLIKELY(!file)) {
		file = sp_file_user_data(source)->data = open_file(code, source, pid);
		g_hash_table_add(code->files, file);
		if (!code->suggested_set && file->image)
			code->suggested_set = wanted_suggest_set(source->fd);
	}
	if (G_UNLIKELY(!file->id) && file->rules)
		file->id = add_to_spool(code->writer, file);
	file->idle = 0;
	return file->rules;
}

const char *code_suggested_set(const struct code *code)
{
	return code->suggested_set;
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

static bool can_be_named(const struct code_file *file)
{
	return file->id && file->image && !was_overwritten(file);
}

static struct segment_file request_names(struct code_file *file, struct namer *namer)
{
	if (file->names && name_cache_has_failed(file->names) &&
	    (namer_blocks(namer) || ++file->failures % RETRY_AFTER == 0))
		g_clear_pointer(&file->names, name_cache_unref);
	if (!file->names)
		file->names = name_cache_new();
	return segment_file_new(file->code->writer, file->id, namer, file->names, &file->opened);
}

static bool is_due_to_go(struct code_file *file, int64_t now_us)
{
	const struct stackpulse_file *source = file->source;
	struct stat status;

	file->unmapped_us = source->unmapped ? file->unmapped_us ?: now_us : 0;
	if (!source->unmapped)
		return false;
	if (source->is_copy)
		return now_us > file->unmapped_us + COPY_PATIENCE_US;
	return !file->image || now_us > file->unmapped_us + HELD_PATIENCE_US ||
	       fstat(source->fd, &status) || !status.st_nlink;
}

/* Naming a few programs at a time would keep a CPU busy, and copies are in nobody's way. */
static bool can_wait(struct code *code, const struct code_file *file, const struct namer *namer)
{
	struct stat status;

	if (!file->source->is_copy || file->is_leaving || namer_is_rested(namer) ||
	    fstat(file->source->fd, &status))
		return false;
	code->waiting_bytes += status.st_size;
	return code->waiting_bytes <= MAX_WAITING_BYTES;
}

/* Sets *@stored once all of @file's names are in the spool. */
static bool store_names(struct code *code, struct code_file *file, struct namer *namer,
			bool *stored, GError **error)
{
	struct segment_file request;
	bool sound;

	*stored = false;
	if (can_wait(code, file, namer) ||
	    (file->names && name_cache_answered(file->names) < name_cache_requests(file->names)))
		return true;
	request = request_names(file, namer);
	namer_hurry(namer);
	file->is_leaving = true;
	*stored = segment_file_is_answered(&request);
	sound = segment_file_write(&request, code->writer, error);
	name_cache_unref(request.names);
	return sound;
}

bool code_release_ended(struct code *code, struct namer *namer, struct stackpulse *capture,
			GError **error)
{
	g_autoptr(GPtrArray) kept = g_ptr_array_sized_new(g_hash_table_size(code->files));
	int64_t now_us = g_get_monotonic_time();
	struct code_file *file;
	GHashTableIter files;

	code->waiting_bytes = 0;
	for (g_hash_table_iter_init(&files, code->files);
	     g_hash_table_iter_next(&files, NULL, (void **)&file);) {
		bool goes = is_due_to_go(file, now_us);

		file->is_leaving &= goes;
		if (goes && namer && can_be_named(file) &&
		    !store_names(code, file, namer, &goes, error))
			return false;
		if (!goes) {
			g_ptr_array_add(kept, (void *)file->source);
			continue;
		}
		if (file->id)
			spool_forget_file(code->writer, file->id);
		g_hash_table_iter_remove(&files);
	}
	stackpulse_release_files(capture, (const void *)kept->pdata, kept->len);
	return true;
}

/* Where looking up blocks, each file's names are safe on disk before the next file is read. */
static bool add_request(struct segment *segment, struct segment_file request,
			const struct namer *namer, GError **error)
{
	bool sound;

	if (!namer_blocks(namer)) {
		g_array_append_val(segment->files, request);
		return true;
	}
	sound = segment_file_write(&request, segment->writer, error);
	name_cache_unref(request.names);
	return sound;
}

bool code_request_names(struct code *code, struct segment *segment, struct namer *namer,
			GError **error)
{
	struct name_cache *kernel = namer_kernel(namer);
	struct code_file *file;
	GHashTableIter files;

	for (g_hash_table_iter_init(&files, code->files);
	     g_hash_table_iter_next(&files, NULL, (void **)&file);)
		if (can_be_named(file) &&
		    !add_request(segment, request_names(file, namer), namer, error))
			return false;
	if (code->kernel &&
	    !add_request(segment, segment_file_new(code->writer, code->kernel, namer, kernel, NULL),
			 namer, error))
		return false;
	namer_begin_segment(namer);
	return true;
}

void code_next_spool(struct code *code, struct spool_writer *writer)
{
	struct code_file *file;
	GHashTableIter files;
	size_t addresses = 0;

	*code = (struct code){ .writer = writer, .files = code->files };
	for (g_hash_table_iter_init(&files, code->files);
	     g_hash_table_iter_next(&files, NULL, (void **)&file);) {
		size_t own = file->names ? name_cache_requests(file->names) : 0;

		if (++file->idle > MAX_IDLE || addresses + own > MAX_ADDRESSES) {
			g_hash_table_iter_remove(&files);
			continue;
		}
		addresses += own;
		/* Its sites hold the old spool's frames. The tables behind them stay. */
		if (file->id)
			unwind_file_forget(file->rules);
		file->old_id = file->id;
		file->id = 0;
	}
}

uint32_t code_carry_file(struct code *code, uint32_t old_id)
{
	struct code_file *file;
	GHashTableIter files;

	for (g_hash_table_iter_init(&files, code->files);
	     g_hash_table_iter_next(&files, NULL, (void **)&file);) {
		if (file->old_id == old_id) {
			code_rules(code, file->source, 0);
			return file->id;
		}
	}
	return 0;
}
