/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A file or a pipe, with its gzip undone, in which a reader can look ahead. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/buffer.h"

typedef struct import_input {
	char *name; /* for messages */
	int fd;
	bool is_regular;
	uint64_t written_epoch_ns; /* of a pipe, when it was opened */
	uint64_t created_epoch_ns; /* 0 if unknown */
	struct buffer window;
	size_t used;	 /* of the window */
	uint64_t offset; /* of the next byte */
	bool at_end;
	char *problem; /* why it ended early, or NULL */

	bool is_gzip, in_member;
	z_stream inflater;
	struct buffer packed;
} import_input_t;

uint64_t import_ns_of(struct statx_timestamp time);

/* "-" is standard input. Returns NULL and sets errno if it cannot be opened. */
struct import_input *import_input_open(const char *path);
void import_input_close(struct import_input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(import_input_t, import_input_close)

/* The next bytes, until the next call. There are at least *@size, but at the end. Sets *@size. */
const uint8_t *import_input_peek(struct import_input *input, size_t *size);
/* Takes exactly @size bytes, or returns NULL. */
const uint8_t *import_input_take(struct import_input *input, size_t size);
bool import_input_skip(struct import_input *input, uint64_t size);

/* Before anything is taken. The second copies what cannot seek to a temporary file. */
void import_input_undo_gzip(struct import_input *input);
bool import_input_make_regular(struct import_input *input);
