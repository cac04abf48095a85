// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "frame_names.h"

#include "common/limits/quota.h"
#include "runtime.h"
#include "spool/writer.h"

#define NAME_OVERHEAD 128

void frame_names_init(struct frame_names *names, const struct runtime *runtime,
		      struct spool_writer *writer)
{
	*names = (struct frame_names){ .runtime = runtime, .writer = writer };
	memo_init(&names->ids);
}

void frame_names_clear(struct frame_names *names)
{
	memo_release(&names->ids);
	g_clear_pointer(&names->batch, symbol_batch_free);
}

uint32_t frame_names_intern(struct frame_names *names, struct sp_claim *claim,
			    const struct symbol_line *lines, size_t count)
{
	struct memo *memo = &names->ids;
	uint64_t print = 0;
	size_t size = 0;
	uint32_t id;

	for (const struct symbol_line *line = lines; line < lines + count; line++) {
		print = memo_print(memo, print + line->number, line->file, strlen(line->file));
		print = memo_print(memo, print, line->function, strlen(line->function));
		size += NAME_OVERHEAD + strlen(line->function) + strlen(line->file);
	}
	id = memo_recall(memo, print);
	if (id || (claim && !sp_work_take_address()))
		return id;
	if (claim && !sp_claim_grow(claim, size))
		return sp_work_refuse();
	if (!names->file) {
		names->file = spool_add_file(
			names->writer, &(struct spool_file){ .kind = SPOOL_FILE_ANONYMOUS,
							     .path = names->runtime->frames_file });
		names->batch = symbol_batch_new();
	}
	id = spool_add_frame(names->writer, names->file, 0);
	symbol_batch_add(names->batch, 0, id);
	for (const struct symbol_line *line = lines; line < lines + count; line++)
		batch_add_line(names->batch, names->batch->queries->len - 1, line->function,
			       line->file, line->number);
	memo_note(memo, print, id);
	return id;
}

bool frame_names_write(struct frame_names *names, GError **error)
{
	g_autoptr(symbol_batch) batch = g_steal_pointer(&names->batch);
	uint32_t file = names->file;
	bool written;

	if (!file)
		return true;
	names->file = 0;
	written = spool_write_batch(names->writer, file, batch, error);
	spool_forget_file(names->writer, file);
	return written;
}
