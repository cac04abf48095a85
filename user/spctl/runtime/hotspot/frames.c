// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "frames.h"

#include "base/batch.h"
#include "runtime/runtime.h"
#include "spool/writer.h"

#define NAME_OVERHEAD 128
#define ESTIMATE_SUFFIX " [estimate]"

struct line {
	const char *function, *file;
	uint32_t number;
};

void jvm_frames_init(struct jvm_frames *frames, struct spool_writer *writer)
{
	*frames = (struct jvm_frames){ .writer = writer, .spool = frames->spool + 1 };
	memo_init(&frames->by_name);
}

void jvm_frames_clear(struct jvm_frames *frames)
{
	memo_release(&frames->by_name);
	g_clear_pointer(&frames->names, symbol_batch_free);
}

/* @claim, which may be NULL, pays for the names until they are written. */
static uint32_t intern(struct jvm_frames *frames, struct sp_claim *claim, const struct line *lines,
		       size_t count)
{
	struct memo *memo = &frames->by_name;
	uint64_t print = 0;
	size_t size = 0;
	uint32_t id;

	for (const struct line *line = lines; line < lines + count; line++) {
		print = memo_print(memo, print + line->number, line->function,
				   strlen(line->function));
		print = memo_print(memo, print, line->file, strlen(line->file));
		size += NAME_OVERHEAD + strlen(line->function) + strlen(line->file);
	}
	id = memo_recall(memo, print);
	if (id)
		return id;
	if (claim && !sp_claim_grow(claim, size))
		return sp_work_refuse();
	if (!frames->file) {
		frames->file =
			spool_add_file(frames->writer,
				       &(struct spool_file){ .kind = SPOOL_FILE_ANONYMOUS,
							     .path = runtime_hotspot.frames_file });
		frames->names = symbol_batch_new();
	}
	id = spool_add_frame(frames->writer, frames->file, 0);
	symbol_batch_add(frames->names, 0, id);
	for (const struct line *line = lines; line < lines + count; line++)
		batch_add_line(frames->names, frames->names->queries->len - 1, line->function,
			       line->file, line->number);
	memo_note(memo, print, id);
	return id;
}

static G_GNUC_NO_INLINE uint32_t name_site(struct jvm_frames *frames, struct jvm *jvm,
					   const struct jvm_site *site)
{
	g_autoptr(GPtrArray) estimates = g_ptr_array_new_with_free_func(g_free);
	struct line lines[JVM_MAX_INLINED] = { { site->name, "", 0 } };

	for (size_t i = 0; i < site->place_count; i++) {
		const struct jvm_place *place = &site->places[i];

		lines[i] = (struct line){ place->method->name, place->method->file, place->line };
		/* In the name, so that no view can show it as certain. */
		if (site->is_estimate && i + 1 < site->place_count) {
			g_ptr_array_add(estimates,
					g_strconcat(place->method->name, ESTIMATE_SUFFIX, NULL));
			lines[i].function = estimates->pdata[i];
		}
	}
	return intern(frames, &jvm->names_claim, lines, MAX(site->place_count, 1));
}

uint32_t jvm_frames_of_site(struct jvm_frames *frames, struct jvm *jvm, struct jvm_site *site)
{
	if (G_UNLIKELY(site->spool != frames->spool || !site->frame)) {
		site->frame = name_site(frames, jvm, site);
		site->spool = frames->spool;
	}
	return site->frame;
}

uint32_t jvm_frames_marker(struct jvm_frames *frames, const char *name)
{
	return intern(frames, NULL, &(struct line){ name, "", 0 }, 1);
}

bool jvm_frames_write(struct jvm_frames *frames, GError **error)
{
	g_autoptr(symbol_batch) names = g_steal_pointer(&frames->names);
	uint32_t file = frames->file;
	bool written;

	if (!file)
		return true;
	frames->file = 0;
	written = spool_write_batch(frames->writer, file, names, error);
	spool_forget_file(frames->writer, file);
	return written;
}

void jvm_frames_next_spool(struct jvm_frames *frames, struct spool_writer *writer)
{
	jvm_frames_clear(frames);
	jvm_frames_init(frames, writer);
}
