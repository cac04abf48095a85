/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The spool's envelope: the file header, and compressed, checksummed chunks of streams. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <zstd.h>

#include "base/buffer.h"
#include "spool/layout.h"

struct chunk_writer {
	int fd;
	int failure; /* the first errno: nothing may follow a chunk that is only partly there */
	char *name;
	ZSTD_CCtx *zstd;
	struct buffer pending;
};

/* The file header goes out with the first chunk. */
void chunk_writer_init(struct chunk_writer *writer, int fd, const char *name);
void chunk_writer_release(struct chunk_writer *writer);

/* Writes the streams that are not empty, and empties them. */
bool chunk_write(struct chunk_writer *writer, enum chunk_kind kind,
		 struct buffer streams[STREAM_COUNT], GError **error);

/* One line with the cause, which is the errno @number, and the remedy. */
void spool_set_write_error(GError **error, const char *name, int number);

struct chunk {
	uint32_t kind;
	size_t file_size; /* with its header */
	struct buffer stored;
	uint8_t *body;
	size_t body_size;
};

enum chunk_status {
	CHUNK_READ,
	CHUNK_NO_MORE,
	CHUNK_CUT,
	CHUNK_DAMAGED,
};

/* Checks the file header, and returns its size, or 0. */
size_t chunk_read_file_header(FILE *file, const char *name, GError **error);

/* Fills all but the body, reusing @chunk's buffers. */
enum chunk_status chunk_read(FILE *file, struct chunk *chunk);

/* Fills the body. Returns NULL, or what is wrong. */
const char *chunk_expand(struct chunk *chunk);
void chunk_release(struct chunk *chunk);
