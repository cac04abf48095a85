/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gives a language's frames their ids in the spool, by their names, and stores those. */
#pragma once

#include "base/batch.h"
#include "base/memo.h"

struct runtime;
struct spool_writer;

struct frame_names {
	const struct runtime *runtime;
	struct spool_writer *writer;
	struct memo ids;
	uint32_t file;		    /* in the spool; 0 while no name waits to be written */
	struct symbol_batch *batch; /* of its frames */
};

void frame_names_init(struct frame_names *names, const struct runtime *runtime,
		      struct spool_writer *writer);
void frame_names_clear(struct frame_names *names);

/*
 * @lines are innermost first. @claim pays for them until they are written, and may be NULL for the
 * few names that spctl itself gives. Returns 0 if the work is refused.
 */
uint32_t frame_names_intern(struct frame_names *names, struct sp_claim *claim,
			    const struct symbol_line *lines, size_t count);

bool frame_names_write(struct frame_names *names, GError **error);
