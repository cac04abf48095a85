// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Names frames after the recording, where its recorder did not. */
#include "spool/reader.h"

static bool is_same_boot(const struct spool *spool)
{
	g_autofree char *boot_id = NULL;

	return g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot_id, NULL, NULL) &&
	       g_str_has_prefix(spool->info.boot_id, g_strchomp(boot_id));
}

/* Returns NULL, or why there are no names. */
static const char *look_up(const struct spool *spool, const struct spool_file *file,
			   struct symbol_batch *batch)
{
	struct symbol_build_id build_id = symbol_build_id(file->build_id, file->build_id_size);

	if (file->kind == SPOOL_FILE_KERNEL) {
		if (!is_same_boot(spool))
			return "its addresses hold only for the boot that was recorded";
		if (!symbol_name_kernel(batch, SYMBOL_KALLSYMS))
			return SYMBOL_KALLSYMS " hides its addresses; run this as root";
		return NULL;
	}
	if (!build_id.size)
		return "it has no build ID to recognise it by; link it with --build-id";
	if (!symbol_name_path(batch, file->path, &build_id))
		return "no readable file there has the recorded build ID; put that build back";
	return NULL;
}

static void keep_names(struct spool *spool, const struct symbol_query *query)
{
	struct spool_frame *frame = spool_frame_at(spool, query->id);

	frame->first_line = spool->lines->len;
	frame->line_count = query->lines ? query->lines->len : 0;
	for (uint32_t i = 0; i < frame->line_count; i++) {
		struct symbol_line line = *symbol_line(query, i);

		line.function = g_string_chunk_insert_const(spool->strings, line.function);
		line.file = g_string_chunk_insert_const(spool->strings, line.file);
		g_array_append_val(spool->lines, line);
	}
}

/* For each file, NULL or the frames that were never looked up. */
static struct symbol_batch **collect_batches(const struct spool *spool)
{
	struct symbol_batch **batches = g_new0(struct symbol_batch *, spool->files->len);

	for (uint32_t id = 1; id < spool->frames->len; id++) {
		const struct spool_frame *frame = spool_frame_at(spool, id);

		if (!spool_frame_awaits_name(spool, id))
			continue;
		if (!batches[frame->file])
			batches[frame->file] = symbol_batch_new();
		symbol_batch_add(batches[frame->file], frame->offset, id);
	}
	return batches;
}

bool spool_frame_awaits_name(const struct spool *spool, uint32_t id)
{
	const struct spool_stored_file *stored =
		spool_file_at(spool, spool_frame_at(spool, id)->file);

	return id > stored->named_through && stored->file.kind != SPOOL_FILE_ANONYMOUS;
}

GPtrArray *spool_resolve_names(struct spool *spool)
{
	GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
	g_autofree struct symbol_batch **batches = collect_batches(spool);

	for (uint32_t id = 1; id < spool->files->len; id++) {
		const struct spool_file *file = &spool_file_at(spool, id)->file;
		g_autoptr(symbol_batch) batch = batches[id];
		const char *problem;

		if (!batch)
			continue;
		problem = look_up(spool, file, batch);
		if (problem)
			g_ptr_array_add(warnings, g_strdup_printf("no names for %s: %s", file->path,
								  problem));
		for (size_t i = 0; i < batch->queries->len; i++)
			keep_names(spool, symbol_query(batch, i));
	}
	return warnings;
}
