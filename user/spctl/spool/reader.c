// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/reader.h"

#include <errno.h>
#include <inttypes.h>

#include "spool/chunk.h"
#include "spool/decode.h"

static GArray *new_array(size_t element_size, unsigned length)
{
	return g_array_set_size(g_array_new(FALSE, TRUE, element_size), length);
}

static struct spool *spool_new(void)
{
	struct spool *spool = g_new0(struct spool, 1);

	spool->files = new_array(sizeof(struct spool_stored_file), 1);
	spool->frames = new_array(sizeof(struct spool_frame), 1);
	spool->nodes = new_array(sizeof(struct spool_node), 1);
	spool->processes = new_array(sizeof(struct spool_process), 1);
	spool->threads = new_array(sizeof(struct spool_thread), 1);
	spool->label_sets = new_array(sizeof(struct spool_label_set), 1);
	spool->span_locations = new_array(sizeof(struct span_location), 1);
	spool->tracks = new_array(sizeof(struct spool_track), 1);
	spool->lines = new_array(sizeof(struct symbol_line), 0);
	spool->labels = new_array(sizeof(struct spool_label), 0);
	spool->samples = new_array(sizeof(struct spool_sample), 0);
	spool->waits = new_array(sizeof(struct spool_wait), 0);
	spool->notes = g_ptr_array_new();
	spool->strings = g_string_chunk_new(1 << 16);
	spool->allocations = g_ptr_array_new_with_free_func(g_free);
	return spool;
}

void spool_free(struct spool *spool)
{
	GArray *arrays[] = { spool->files,   spool->frames,	    spool->nodes,  spool->processes,
			     spool->threads, spool->label_sets,	    spool->lines,  spool->labels,
			     spool->samples, spool->span_locations, spool->tracks, spool->waits };

	for (uint32_t id = 1; id < spool->tracks->len; id++) {
		g_array_unref(spool_track_at(spool, id)->totals);
		g_array_unref(spool_track_at(spool, id)->log);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_array_unref(arrays[i]);
	g_ptr_array_unref(spool->notes);
	g_string_chunk_free(spool->strings);
	g_ptr_array_unref(spool->allocations);
	g_free(spool->damage);
	g_free(spool);
}

/* Returns NULL, or what is impossible about @chunk. */
static const char *take_chunk(struct decoder *decoder, struct chunk *chunk)
{
	const char *problem;

	if (chunk->kind != CHUNK_DATA && chunk->kind != CHUNK_NAMES)
		return NULL;
	if (chunk->kind == CHUNK_NAMES)
		decoder->spool->name_bytes += chunk->file_size;
	problem = chunk_expand(chunk);
	if (!problem)
		decode_chunk(decoder, chunk->kind,
			     (struct cursor){ chunk->body, chunk->body_size, &problem });
	return problem;
}

static char *describe_damage(const struct spool *spool, const char *path, enum chunk_status status)
{
	if (status == CHUNK_DAMAGED)
		return g_strdup_printf("%s is damaged after byte %" PRIu64
				       "; only what comes before is shown",
				       path, spool->bytes);
	return g_strdup_printf("%s is cut short (still being written, or its recorder was killed); "
			       "it is shown up to its last whole chunk",
			       path);
}

static bool read_chunks(struct spool *spool, FILE *file, const char *path, bool whole,
			GError **error)
{
	struct decoder decoder = { .spool = spool };
	struct chunk chunk = { 0 };
	const char *problem = NULL;
	enum chunk_status status;
	bool ended = false;

	while ((status = chunk_read(file, &chunk)) == CHUNK_READ) {
		problem = take_chunk(&decoder, &chunk);
		if (problem)
			break;
		ended |= chunk.kind == CHUNK_END;
		spool->bytes += chunk.file_size;
		if (!whole && decoder.has_info)
			break;
	}
	if (status != CHUNK_NO_MORE || !ended)
		spool->damage = describe_damage(spool, path, status);
	spool->cut_short = spool->damage && status != CHUNK_DAMAGED;
	if (ferror(file))
		g_set_error(error, SPOOL_ERROR, 0, "cannot read %s: %s; check the disk it is on",
			    path, g_strerror(errno));
	else if (problem)
		g_set_error(error, SPOOL_ERROR, 0,
			    "%s is not a valid spool: %s, in the chunk at byte %" PRIu64
			    "; record it again",
			    path, problem, spool->bytes);
	else if (!decoder.has_info)
		g_set_error(error, SPOOL_ERROR, 0,
			    "%s is cut short or damaged before its first chunk ends; "
			    "copy or record it again",
			    path);
	chunk_release(&chunk);
	return !ferror(file) && !problem && decoder.has_info;
}

static struct spool *read_file(const char *path, bool whole, GError **error)
{
	g_autoptr(spool_t) spool = spool_new();
	FILE *file = fopen(path, "rbe");
	bool ok;

	if (!file) {
		const char *remedy =
			errno == EACCES
				? "recordings are private, so use sudo or change its owner"
				: "name a recording, or make one with `spctl record -- COMMAND`";

		g_set_error(error, SPOOL_ERROR, 0, "cannot open %s: %s; %s", path,
			    g_strerror(errno), remedy);
		return NULL;
	}
	spool->bytes = chunk_read_file_header(file, path, error);
	ok = spool->bytes && read_chunks(spool, file, path, whole, error);
	/* What follows damage counts too. A pipe has no end to seek. */
	if (ok && fseeko(file, 0, SEEK_END) == 0)
		spool->bytes = MAX(spool->bytes, (uint64_t)ftello(file));
	fclose(file);
	return ok ? g_steal_pointer(&spool) : NULL;
}

struct spool *spool_read(const char *path, GError **error)
{
	return read_file(path, true, error);
}

struct spool *spool_read_info(const char *path, GError **error)
{
	return read_file(path, false, error);
}
