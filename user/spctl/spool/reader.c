// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "spool/decode/decode.h"
#include "spool/decode/scan.h"
#include "spool/layout.h"

#define REMEDY \
	"name a file written by `spctl record` or `spctl attach`, or a perf.data, pprof or folded file"

struct spool_reader {
	char *path;
	struct scanner scanner;
	struct piece piece; /* the first that no spool has taken */
};

struct spool *spool_new(void)
{
	struct pool *pool = pool_new();
	struct spool *spool = pool_new0(pool, struct spool, 1);

	spool->pool = pool;
	spool->files = pool_array(pool, struct spool_stored_file, 1);
	spool->frames = pool_array(pool, struct spool_frame, 1);
	spool->nodes = pool_array(pool, struct spool_node, 1);
	spool->processes = pool_array(pool, struct spool_process, 1);
	spool->threads = pool_array(pool, struct spool_thread, 1);
	spool->label_sets = pool_array(pool, struct spool_label_set, 1);
	spool->span_locations = pool_array(pool, struct span_location, 1);
	spool->tracks = pool_array(pool, struct spool_track, 1);
	spool->lines = pool_array(pool, struct symbol_line, 0);
	spool->labels = pool_array(pool, struct spool_label, 0);
	for (enum codec_id id = 0; id < CODEC_COUNT; id++)
		spool->events[id] = pool_own(pool, g_array_new(FALSE, TRUE, event_codecs[id]->size),
					     g_array_unref);
	spool->extra_weights = pool_array(pool, uint64_t, 0);
	spool->lifetimes = pool_array(pool, struct spool_lifetime, 0);
	spool->blind_spots = pool_array(pool, struct spool_blind_spot, 0);
	spool->residents = pool_array(pool, struct spool_resident, 0);
	spool->notes = pool_list(pool, NULL);
	spool->strings = pool_strings(pool);
	return spool;
}

void spool_free(struct spool *spool)
{
	g_free(spool->damage);
	pool_free(spool->pool);
}

/* Its first bytes may be damaged too, so any sound chunk near them will do. */
static bool check_beginning(struct spool_reader *reader, GError **error)
{
	const struct scanner *scanner = &reader->scanner;

	if (scanner->failure)
		return spool_error(error, "cannot read %s: %s; " REMEDY, reader->path,
				   g_strerror(scanner->failure));
	if (reader->piece.type == PIECE_NONE)
		return spool_error(error, "%s is empty; " REMEDY, reader->path);
	if (reader->piece.type == PIECE_DAMAGE && !scanner->found_sound)
		return spool_error(error, "%s is not a spool; " REMEDY, reader->path);
	return true;
}

static struct spool_reader *begin_reading(const char *name, int fd, uint64_t offset,
					  struct buffer *head, GError **error)
{
	g_autoptr(spool_reader_t) reader = g_new0(struct spool_reader, 1);

	reader->path = g_strdup(name);
	scanner_init(&reader->scanner, fd, offset);
	if (head) {
		reader->scanner.window = *head;
		*head = (struct buffer){ 0 };
	}
	scanner_next(&reader->scanner, &reader->piece);
	return check_beginning(reader, error) ? g_steal_pointer(&reader) : NULL;
}

struct spool_reader *spool_reader_new(const char *name, int fd, struct buffer *head, GError **error)
{
	return begin_reading(name, fd, 0, head, error);
}

struct spool_reader *spool_reader_open(const char *path, uint64_t offset, GError **error)
{
	int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);

	if (fd < 0) {
		const char *remedy =
			errno == EACCES
				? "recordings are private, so use sudo or change its owner"
				: "name a recording, or make one with `spctl record -- COMMAND`";

		g_set_error(error, SPOOL_ERROR, 0, "cannot open %s: %s; %s", path,
			    g_strerror(errno), remedy);
		return NULL;
	}
	return begin_reading(path, fd, offset, NULL, error);
}

void spool_reader_close(struct spool_reader *reader)
{
	scanner_release(&reader->scanner);
	g_free(reader->piece.body);
	g_free(reader->path);
	g_free(reader);
}

bool spool_reader_has_more(const struct spool_reader *reader)
{
	return reader->piece.type != PIECE_NONE;
}

uint64_t spool_reader_offset(const struct spool_reader *reader)
{
	return reader->piece.offset;
}

struct spool *spool_reader_next(struct spool_reader *reader, enum spool_reach reach, GError **error)
{
	uint64_t offset = spool_reader_offset(reader);
	struct assembly *assembly = assembly_new(reach);
	g_autofree char *name = NULL;
	g_autoptr(spool_t) spool = NULL;

	while (spool_reader_has_more(reader) && assembly_take(assembly, &reader->piece))
		scanner_next(&reader->scanner, &reader->piece);
	name = offset || spool_reader_has_more(reader)
		       ? g_strdup_printf("the spool at byte %" PRIu64 " of %s", offset,
					 reader->path)
		       : g_strdup(reader->path);
	spool = assembly_finish(assembly, name, reader->scanner.failure ? NULL : error);
	if (reader->scanner.failure) {
		g_set_error(error, SPOOL_ERROR, 0, "cannot read %s: %s; check the disk it is on",
			    reader->path, g_strerror(reader->scanner.failure));
		return NULL;
	}
	/* Nobody writes to one that another follows. */
	if (spool && spool_reader_has_more(reader))
		spool->cut_short = false;
	return g_steal_pointer(&spool);
}

struct spool *spool_read(const char *path, GError **error)
{
	g_autoptr(spool_reader_t) reader = spool_reader_open(path, 0, error);

	return reader ? spool_reader_next(reader, SPOOL_WHOLE, error) : NULL;
}
