// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "top/window.h"

#include "profile/build/build.h"

/* The window gets shorter where its spools would take more memory than this. */
#define MAX_BYTES (24 << 20)

struct slice {
	struct segment *segment;
	struct spool *spool;
	struct name_cache **names; /* by file */
	GArray *unanswered;	   /* ids of frames */
	size_t bytes;
};

struct window {
	GPtrArray *slices; /* oldest first */
	uint64_t length_ns;
};

static void clear_slice(void *data)
{
	struct slice *slice = data;

	segment_free(slice->segment);
	spool_free(slice->spool);
	g_free(slice->names);
	g_array_unref(slice->unanswered);
}

static void release_slice(void *slice)
{
	g_rc_box_release_full(slice, clear_slice);
}

struct window *window_new(uint64_t length_ns)
{
	struct window *window = g_new(struct window, 1);

	*window = (struct window){ g_ptr_array_new_with_free_func(release_slice), length_ns };
	return window;
}

void window_free(struct window *window)
{
	g_ptr_array_unref(window->slices);
	g_free(window);
}

struct window *window_copy(const struct window *window)
{
	struct window *copy = window_new(window->length_ns);

	for (size_t i = 0; i < window->slices->len; i++)
		g_ptr_array_add(copy->slices, g_rc_box_acquire(window->slices->pdata[i]));
	return copy;
}

/* Until their names come, all frames of a file go by this one. Returns its place among the lines.
 */
static uint32_t add_stand_in(struct spool *spool, uint32_t id)
{
	const struct spool_file *file = &spool_file_at(spool, id)->file;
	g_autofree char *base = g_path_get_basename(file->path);
	g_autofree char *name = g_strdup_printf(
		"[naming %s]", file->kind == SPOOL_FILE_KERNEL ? "the kernel" : base);
	struct symbol_line line = { .function = g_string_chunk_insert(spool->strings, name),
				    .file = "" };

	return g_array_append_val(spool->lines, line)->len - 1;
}

static void await_names(struct slice *slice)
{
	struct spool *spool = slice->spool;
	g_autofree uint32_t *stand_ins = g_new(uint32_t, spool->files->len);

	for (size_t i = 0; i < slice->segment->files->len; i++) {
		const struct segment_file *file = segment_file_at(slice->segment, i);

		slice->names[file->id] = file->names;
		stand_ins[file->id] = add_stand_in(spool, file->id);
	}
	for (uint32_t id = 1; id < spool->frames->len; id++) {
		struct spool_frame *frame = spool_frame_at(spool, id);

		if (!slice->names[frame->file])
			continue;
		frame->first_line = stand_ins[frame->file];
		frame->line_count = 1;
		g_array_append_val(slice->unanswered, id);
	}
}

static void take_names(struct slice *slice)
{
	for (size_t i = slice->unanswered->len; i--;) {
		uint32_t id = g_array_index(slice->unanswered, uint32_t, i);
		struct spool_frame *frame = spool_frame_at(slice->spool, id);
		const struct name_cache *file = slice->names[frame->file];
		const struct symbol_query *answer = name_cache_answer(file, frame->offset);

		if (!answer && !name_cache_has_failed(file))
			continue;
		frame->line_count = 0;
		if (answer)
			spool_keep_names(slice->spool, id, answer);
		g_array_remove_index_fast(slice->unanswered, i);
	}
}

/* Roughly, and without names, which are few beside the stacks. */
static size_t memory_of(const struct spool *spool)
{
	size_t bytes = spool_count(spool, CODEC_SAMPLES) * sizeof(struct spool_sample) +
		       spool_count(spool, CODEC_BLOCKS) * sizeof(struct spool_block) +
		       spool->nodes->len * sizeof(struct spool_node) +
		       spool->frames->len * sizeof(struct spool_frame);

	for (size_t i = 0; i < spool->labels->len; i++)
		bytes += sizeof(struct spool_label) + spool_label_at(spool, i)->key_size +
			 spool_label_at(spool, i)->value_size;
	for (size_t i = 1; i < spool->processes->len; i++)
		bytes += strlen(spool_process_at(spool, i)->cmdline) +
			 strlen(spool_process_at(spool, i)->exe);
	return bytes;
}

static void forget_old(struct window *window)
{
	uint64_t length_ns = 0;
	size_t bytes = 0, kept = 0;

	while (kept < window->slices->len && length_ns < window->length_ns && bytes < MAX_BYTES) {
		const struct slice *slice = window->slices->pdata[window->slices->len - ++kept];

		length_ns += slice->segment->end_epoch_ns - slice->segment->start_epoch_ns;
		bytes += slice->bytes;
	}
	g_ptr_array_remove_range(window->slices, 0, window->slices->len - kept);
}

bool window_add(struct window *window, struct segment *segment, int fd, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct spool *spool = spool_read(path, error);
	struct slice *slice;

	if (!spool) {
		segment_free(segment);
		return false;
	}
	slice = g_rc_box_new(struct slice);
	*slice = (struct slice){ segment, spool, g_new0(struct name_cache *, spool->files->len),
				 g_array_new(FALSE, FALSE, sizeof(uint32_t)), memory_of(spool) };
	await_names(slice);
	g_ptr_array_add(window->slices, slice);
	forget_old(window);
	return true;
}

struct profile *window_profile(struct window *window, const struct query *query, bool newest_only)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(pool_t) pool = pool_new();
	struct builder *builder = builder_new(pool, query);

	if (!window->slices->len)
		return NULL;
	for (size_t i = newest_only ? window->slices->len - 1 : 0; i < window->slices->len; i++) {
		struct slice *slice = window->slices->pdata[i];

		take_names(slice);
		builder_add(builder, slice->spool);
	}
	return builder_finish(builder, warnings);
}
