/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The codec of waits. */
#pragma once

#include "base/buffer.h"
#include "spool/layout.h"
#include "spool/wait_model.h"

struct cursor;
struct spool;

/* What carries over from one wait to the next. Starts as zeros. */
struct wait_coder {
	uint64_t end_ns;
	uint32_t thread, stack, labels, waker_thread, waker_labels; /* the highest of each */
};

void encode_wait(struct wait_coder *coder, struct buffer streams[STREAM_COUNT],
		 const struct spool_wait *wait);

/* The fields of their records. */
void encode_lifetime(struct buffer *record, const struct spool_lifetime *lifetime);
void decode_lifetime(struct spool *spool, struct cursor *record);
void encode_blind_spot(struct buffer *record, const struct spool_blind_spot *spot);
void decode_blind_spot(struct spool *spool, struct cursor *record);
