/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The numbers of the stored format, which docs/reference/spool-format.md specifies. None of them
 * ever changes. */
#pragma once

#include <glib.h>

#define SPOOL_ERROR g_quark_from_static_string("spool")
/* Sets @error, and is false. */
#define spool_error(error, ...) (g_set_error(error, SPOOL_ERROR, 0, __VA_ARGS__), FALSE)

#define SPOOL_MAGIC "\x89SPOOL\r\n"
#define SPOOL_MAJOR 1
#define SPOOL_MINOR 4
#define SPOOL_OLDEST_MINOR 3

#define SPOOL_CHUNK_MAX (1u << 30)
#define SPOOL_EXPANSION_MAX 100 /* keeps a reader's memory in proportion to the file */
#define SPOOL_DEPTH_MAX (1u << 18)
#define SPOOL_LINES_MAX 1024
#define SPOOL_CLOCKS 256 /* times are predicted for each CPU number, modulo this */

/* In place of a descriptor: the writer's caller takes the bytes, and stores them. */
#define SPOOL_IN_MEMORY (-2)

enum chunk_kind {
	CHUNK_DATA = 1,
	CHUNK_NAMES = 2,
	CHUNK_END = 3,
};

enum stream_kind {
	STREAM_RECORDS = 1,
	STREAM_FRAME_FILES = 2,
	STREAM_FRAME_OFFSETS = 3,
	STREAM_PATHS = 4,
	STREAM_PATH_FRAMES = 5,
	STREAM_SAMPLE_CPUS = 6,
	STREAM_SAMPLE_TIMES = 7,
	STREAM_SAMPLE_THREADS = 8,
	STREAM_SAMPLE_STACKS = 9,
	STREAM_SAMPLE_LABELS = 10,
	STREAM_STRINGS = 11,
	STREAM_NAMES = 12,
	STREAM_WAIT_TIMES = 13,
	STREAM_WAIT_IDS = 14,
	STREAM_IDENTITY_STRINGS = 15,
	STREAM_IDENTITIES = 16,
	STREAM_CHECKPOINT = 17,
	STREAM_BASES = 18,
	STREAM_INFO_COPY = 19,
	STREAM_FILE_COPY = 20,
	STREAM_SAMPLE_WEIGHTS = 21,
	STREAM_BLOCKS = 22,
	STREAM_BLOCK_ENDS = 23,
	STREAM_WAIT_DETAILS = 24,
	STREAM_COUNT,
};

enum record_kind {
	RECORD_INFO = 1,
	RECORD_FILE = 2,
	RECORD_PROCESS = 3,
	RECORD_THREAD = 4,
	RECORD_LABELS = 5,
	RECORD_COUNTERS = 6,
	RECORD_NOTE = 7,
	RECORD_SPAN_LOCATION = 8,
	RECORD_TRACK = 9,
	RECORD_TRACK_STATE = 10,
	RECORD_SPAN_TOTALS = 11,
	RECORD_SPAN_LOG = 12,
	RECORD_UNSTORED = 13,
	RECORD_RESIDENT = 14,
	RECORD_LIFETIME = 15,
	RECORD_BLIND_SPOT = 16,
};
