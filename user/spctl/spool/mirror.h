/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the ids of a spool stand for, read back while it is written. With that, an event can be
 * carried into the next spool, long after its thread, its labels and even its code have gone.
 */
#pragma once

#include "spool/writer.h"

struct spool_mirror *mirror_new(void);
void mirror_free(struct spool_mirror *mirror);

/* For writer.c. */
void mirror_take(struct spool_mirror *mirror, enum chunk_kind kind,
		 const struct buffer streams[STREAM_COUNT]);

/* Roughly. */
size_t mirror_memory(const struct spool_mirror *mirror);

/* For the file @old_id: its id in the new spool if the caller will name it there, and else 0. */
typedef uint32_t mirror_file_finder(void *data, uint32_t old_id);

struct carrier *carrier_new(const struct spool_mirror *mirror, struct spool_writer *writer,
			    mirror_file_finder *find_file, void *data);

/* Turns the ids of @sample into the new spool's. */
void carrier_move(struct carrier *carrier, struct spool_sample *sample);

/* Writes the names that the mirror has for the other files, and frees @carrier. */
bool carrier_finish(struct carrier *carrier, GError **error);
