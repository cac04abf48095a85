/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The codec of heap blocks. Nothing but their count carries over from one chunk to the next. */
#pragma once

#include "base/buffer.h"
#include "spool/block_model.h"
#include "spool/layout.h"

/* Starts as zeros. */
struct block_coder {
	uint64_t count;
	uint64_t time_ns, end_ns, ended; /* of the last in each stream */
};

/* Returns its number. */
uint64_t encode_block(struct block_coder *coder, struct buffer streams[STREAM_COUNT],
		      const struct spool_block *block);
void encode_block_end(struct block_coder *coder, struct buffer streams[STREAM_COUNT],
		      uint64_t number, uint64_t time_ns, enum spool_block_end how);

/* The objects that @block stands for, as a whole number that is right on average. */
uint64_t spool_block_objects(const struct spool_block *block);
