/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Adds spans to a spool. A track is the spans of one thread. */
#pragma once

#include "spool/span_model.h"
#include "base/table.h"
#include "spool/writer.h"

/* Starts as zeros, but for @spool. */
struct span_writer {
	struct spool_writer *spool;
	struct buffer record;
	struct table locations;
	uint32_t location_count;
	uint32_t track_count;
};

void span_writer_release(struct span_writer *writer);

/* Equal locations get one id while the writer remembers them. */
uint32_t span_add_location(struct span_writer *writer, const struct span_location *location);
uint32_t span_add_track(struct span_writer *writer, uint32_t thread, uint32_t modes,
			uint64_t start_ns);

void span_add_state(struct span_writer *writer, uint32_t track, const struct span_state *state);

/* These add to what the track has. */
void span_add_totals(struct span_writer *writer, uint32_t track, const struct span_total *totals,
		     size_t count);
void span_add_log(struct span_writer *writer, uint32_t track, const struct span_record *records,
		  size_t count);
