/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Adds the contents of chunks to a spool in memory. Faults are left in the cursor. */
#pragma once

#include "cursor.h"
#include "scan.h"
#include "spool/checkpoint.h"
#include "spool/layout.h"
#include "spool/reader.h"

/* What carries over from one chunk to the next. */
struct decoder {
	struct spool *spool;
	bool has_info;
	uint64_t next_chunk; /* by the checkpoints' numbers */
	uint64_t placeholders;
	uint32_t highest_frame, highest_node, highest_thread, highest_labels;
	uint64_t clocks[SPOOL_CLOCKS];
	struct wait_coder waits;
	uint32_t doubted_blocks; /* those before have been through damage_doubt_blocks() */
};

/* @streams share @body's problem. */
void split_streams(struct cursor body, struct cursor streams[STREAM_COUNT]);
void decode_chunk(struct decoder *decoder, enum chunk_kind kind,
		  struct cursor streams[STREAM_COUNT]);
void decode_info(struct decoder *decoder, struct cursor *record);

/* The record stream, and the strings that names share with it. */
void decode_records(struct decoder *decoder, struct cursor *stream);
const char *decode_string(struct spool *spool, struct cursor *cursor);

void decode_resident(struct spool *spool, struct cursor *record);
void decode_span_location(struct spool *spool, struct cursor *record);
void decode_track(struct spool *spool, struct cursor *record);
void decode_track_state(struct spool *spool, struct cursor *record);
void decode_span_totals(struct spool *spool, struct cursor *record);
void decode_span_log(struct spool *spool, struct cursor *record);

GArray *damage_table(const struct spool *spool, enum spool_table table);
void damage_add_placeholders(struct spool *spool, enum spool_table table, size_t count);
bool damage_hides_location(const struct spool *spool, uint64_t location);

/*
 * Follows a lost chunk where there are no checkpoints. Only the ids from before it are certain, so
 * one placeholder of each kind takes the place of all later ones.
 */
void damage_lose_sync(struct decoder *decoder);

/* Spreads a chunk's samples and waits over the time since @earlier_ns, where its clocks are lost.
 */
void damage_estimate_times(struct spool *spool, uint32_t first_sample, uint32_t first_wait,
			   uint64_t earlier_ns);

/* Follows a lost chunk, which may have had the free of any block that is live. */
void damage_doubt_blocks(struct decoder *decoder);

/* After the last chunk: completes the placeholders and the counts, and words the warning. */
void damage_settle(struct spool *spool, const char *name);

struct assembly *assembly_new(enum spool_reach reach);

/* Returns false, and leaves it alone, if @piece begins another spool. The first never does. */
bool assembly_take(struct assembly *assembly, struct piece *piece);

/* Frees @assembly. @name is for messages. */
struct spool *assembly_finish(struct assembly *assembly, const char *name, GError **error);
