// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/chunk.h"

#include <endian.h>
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#define ZSTD_LEVEL 1
#define OWN_BLOCK_MIN 256 /* a shorter stream does not repay an entropy table of its own */
#define READ_STEP (1u << 20)

struct file_header {
	char magic[sizeof(SPOOL_MAGIC) - 1];
	uint16_t major;
	uint16_t minor;
};

struct chunk_header {
	uint32_t kind;
	uint32_t stored_size;
	uint32_t body_size;
	uint32_t checksum;
};

static uint32_t checksum(const struct chunk_header *header, const uint8_t *stored, size_t size)
{
	uLong sum = crc32_z(0, (const Bytef *)header, offsetof(struct chunk_header, checksum));

	return htole32(size ? crc32_z(sum, stored, size) : sum);
}

void chunk_writer_init(struct chunk_writer *writer, int fd, const char *name)
{
	struct file_header header = { SPOOL_MAGIC, htole16(SPOOL_MAJOR), htole16(SPOOL_MINOR) };

	*writer = (struct chunk_writer){ .fd = fd, .name = g_strdup(name) };
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		writer->failure = ENOMEM;
	buffer_put_raw(&writer->pending, &header, sizeof(header));
}

void chunk_writer_release(struct chunk_writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	buffer_release(&writer->pending);
	g_free(writer->name);
}

static void compress_piece(struct chunk_writer *writer, const void *bytes, size_t size,
			   ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = { bytes, size, 0 };
	size_t unfinished;

	do {
		size_t room = ZSTD_compressBound(size) + 4096;
		ZSTD_outBuffer out = { buffer_reserve(&writer->pending, room), room, 0 };

		unfinished = ZSTD_compressStream2(writer->zstd, &out, &in, directive);
		writer->pending.size += out.pos;
		if (ZSTD_isError(unfinished))
			writer->failure = ENOMEM;
	} while (unfinished && !writer->failure);
}

/* Returns the size of the body. */
static size_t compress_streams(struct chunk_writer *writer, struct buffer streams[STREAM_COUNT])
{
	struct buffer body = { 0 };
	size_t ends[STREAM_COUNT], done = 0;

	for (int kind = 0; kind < STREAM_COUNT; kind++) {
		if (streams[kind].size)
			buffer_put_item(&body, kind, &streams[kind]);
		ends[kind] = body.size;
	}
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	ZSTD_CCtx_setPledgedSrcSize(writer->zstd, body.size);
	for (int kind = 0; kind < STREAM_COUNT; kind++) {
		if (ends[kind] - done < OWN_BLOCK_MIN)
			continue;
		compress_piece(writer, body.data + done, ends[kind] - done, ZSTD_e_flush);
		done = ends[kind];
	}
	compress_piece(writer, body.size ? body.data + done : NULL, body.size - done, ZSTD_e_end);
	g_free(body.data);
	return body.size;
}

static void encode_chunk(struct chunk_writer *writer, enum chunk_kind kind,
			 struct buffer streams[STREAM_COUNT])
{
	struct buffer *pending = &writer->pending;
	struct chunk_header header = { htole32(kind), 0, 0, 0 };
	size_t start, body_size;

	buffer_put_raw(pending, &header, sizeof(header));
	start = pending->size;
	body_size = compress_streams(writer, streams);
	while ((pending->size - start) * SPOOL_EXPANSION_MAX < body_size)
		buffer_put_number(pending, 0);
	if (body_size > SPOOL_CHUNK_MAX)
		writer->failure = EOVERFLOW;
	header.stored_size = htole32(pending->size - start);
	header.body_size = htole32(body_size);
	header.checksum = checksum(&header, pending->data + start, pending->size - start);
	memcpy(pending->data + start - sizeof(header), &header, sizeof(header));
}

static void write_pending(struct chunk_writer *writer)
{
	const struct buffer *pending = &writer->pending;

	for (size_t done = 0; done < pending->size && !writer->failure;) {
		ssize_t written = write(writer->fd, pending->data + done, pending->size - done);

		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			writer->failure = errno;
	}
	writer->pending.size = 0;
}

bool chunk_write(struct chunk_writer *writer, enum chunk_kind kind,
		 struct buffer streams[STREAM_COUNT], GError **error)
{
	if (!writer->failure)
		encode_chunk(writer, kind, streams);
	write_pending(writer);
	for (int i = 0; i < STREAM_COUNT; i++)
		streams[i].size = 0;
	if (writer->failure)
		spool_set_write_error(error, writer->name, writer->failure);
	return !writer->failure;
}

void spool_set_write_error(GError **error, const char *name, int number)
{
	const char *remedy = "choose another place with -o";

	if (number == ENOSPC || number == EDQUOT)
		remedy = "free some space, or choose another place with -o";
	else if (number == EFBIG)
		remedy = "raise the limit on file size (ulimit -f)";
	g_set_error(error, SPOOL_ERROR, 0, "cannot write %s: %s; %s", name, g_strerror(number),
		    remedy);
}

size_t chunk_read_file_header(FILE *file, const char *name, GError **error)
{
	const char *remedy = "name a file written by `spctl record` or `spctl attach`";
	struct file_header header = { 0 };
	size_t size = fread(&header, 1, sizeof(header), file);

	if (ferror(file))
		g_set_error(error, SPOOL_ERROR, 0, "cannot read %s: %s; %s", name,
			    g_strerror(errno), remedy);
	else if (!size)
		g_set_error(error, SPOOL_ERROR, 0, "%s is empty; %s", name, remedy);
	else if (memcmp(header.magic, SPOOL_MAGIC, MIN(size, sizeof(header.magic))) != 0 ||
		 (size == sizeof(header) && !header.major))
		g_set_error(error, SPOOL_ERROR, 0, "%s is not a spool; %s", name, remedy);
	else if (le16toh(header.major) > SPOOL_MAJOR)
		g_set_error(error, SPOOL_ERROR, 0,
			    "%s has spool format %u, and this spctl reads format %u; upgrade spctl",
			    name, le16toh(header.major), SPOOL_MAJOR);
	else
		return size;
	return 0;
}

/* In steps, so that a damaged size takes no more memory than the file has bytes. */
static bool read_stored(FILE *file, struct buffer *stored, size_t size)
{
	for (stored->size = 0; stored->size < size;) {
		size_t step = MIN(size - stored->size, READ_STEP);

		if (fread(buffer_reserve(stored, step), 1, step, file) != step)
			return false;
		stored->size += step;
	}
	return true;
}

enum chunk_status chunk_read(FILE *file, struct chunk *chunk)
{
	struct chunk_header header;
	size_t size = fread(&header, 1, sizeof(header), file);

	if (!size)
		return CHUNK_NO_MORE;
	if (size < sizeof(header) ||
	    !read_stored(file, &chunk->stored, le32toh(header.stored_size)))
		return CHUNK_CUT;
	if (header.checksum != checksum(&header, chunk->stored.data, chunk->stored.size))
		return CHUNK_DAMAGED;
	chunk->kind = le32toh(header.kind);
	chunk->body_size = le32toh(header.body_size);
	chunk->file_size = sizeof(header) + chunk->stored.size;
	return CHUNK_READ;
}

const char *chunk_expand(struct chunk *chunk)
{
	const struct buffer *stored = &chunk->stored;
	size_t frame_size = ZSTD_findFrameCompressedSize(stored->data, stored->size);

	if (chunk->body_size > MIN(SPOOL_CHUNK_MAX, stored->size * SPOOL_EXPANSION_MAX))
		return "a chunk expands to more than the format allows";
	g_free(chunk->body);
	chunk->body = g_malloc(chunk->body_size + 1);
	if (ZSTD_isError(frame_size) || ZSTD_decompress(chunk->body, chunk->body_size, stored->data,
							frame_size) != chunk->body_size)
		return "a chunk does not decompress to its stated size";
	return NULL;
}

void chunk_release(struct chunk *chunk)
{
	buffer_release(&chunk->stored);
	g_free(chunk->body);
}
