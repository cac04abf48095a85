/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Appends to a spool. Only the calls that take a GError touch the file. */
#pragma once

#include <glib.h>

#include "base/buffer.h"
#include "spool/block_model.h"
#include "spool/layout.h"
#include "spool/model.h"
#include "spool/wait_model.h"

struct spool_mirror;
struct spool_writer;
struct symbol_batch;

/* Writes the header and @info at once. Borrows @fd; @name is for messages. */
struct spool_writer *spool_writer_new(int fd, const char *name, const struct spool_info *info,
				      GError **error);
void spool_writer_free(struct spool_writer *writer);

uint32_t spool_add_file(struct spool_writer *writer, const struct spool_file *file);

/* Frees what is kept for a file that gets no more frames or names. */
void spool_forget_file(struct spool_writer *writer, uint32_t id);

/* Equal processes, threads or label sets get one id while the writer remembers them. Ids last. */
uint32_t spool_add_process(struct spool_writer *writer, const struct spool_process *process);

/* A caller's @offset lies inside its call instruction, so every frame is looked up as it is. */
uint32_t spool_intern_frame(struct spool_writer *writer, uint32_t file, uint64_t offset);

/* A new id at each call, for generated code: one address holds different functions over time. */
uint32_t spool_add_frame(struct spool_writer *writer, uint32_t file, uint64_t offset);

/* These four run for every sample. @frames is leaf first, and may be empty. */
uint32_t spool_intern_thread(struct spool_writer *writer, const struct spool_thread *thread);
uint32_t spool_intern_stack(struct spool_writer *writer, enum spool_root root,
			    const uint32_t *frames, size_t count);
uint32_t spool_intern_labels(struct spool_writer *writer, enum spool_label_state state,
			     const struct spool_label *labels, size_t count);
/* For a whole set that the caller knows to be new. Equal sets may have two ids. */
uint32_t spool_add_labels(struct spool_writer *writer, const struct spool_label *labels,
			  size_t count);
void spool_add_sample(struct spool_writer *writer, const struct spool_sample *sample);
/* For one that may stand for more or less than the period. A spool uses only one of the two calls.
 */
void spool_add_weighted_sample(struct spool_writer *writer, const struct spool_sample *sample,
			       uint64_t weight);
void spool_add_wait(struct spool_writer *writer, const struct spool_wait *wait);
void spool_add_lifetime(struct spool_writer *writer, const struct spool_lifetime *lifetime);
void spool_add_blind_spot(struct spool_writer *writer, const struct spool_blind_spot *spot);
/* The first returns the block's number. */
uint64_t spool_add_block(struct spool_writer *writer, const struct spool_block *block);
void spool_end_block(struct spool_writer *writer, uint64_t number, uint64_t time_ns,
		     enum spool_block_end how);
void spool_add_resident(struct spool_writer *writer, const struct spool_resident *resident);

/* Has @mirror take in every chunk from now on. Call it before anything is added. */
void spool_set_mirror(struct spool_writer *writer, struct spool_mirror *mirror);

/*
 * Interns @frames, leaf first, on top of @base_node, and returns the innermost node. nodes[i]
 * becomes the node of frames[i], unless @nodes is NULL. spool_intern_stack() with no frames gives a
 * root's node. The caller keeps the whole stack within SPOOL_DEPTH_MAX.
 */
uint32_t spool_extend_stack(struct spool_writer *writer, uint32_t base_node, const uint32_t *frames,
			    size_t count, uint32_t *nodes);
/* The same for one frame. */
uint32_t spool_intern_leaf(struct spool_writer *writer, uint32_t parent, uint32_t frame);

/* How many there are in the spool's tree of stacks. */
uint32_t spool_node_count(const struct spool_writer *writer);

/* For span_writer.c, which encodes its own. */
void spool_add_record(struct spool_writer *writer, enum record_kind kind,
		      const struct buffer *record);

/* A warning from the recording, for `spctl info` to repeat. */
void spool_add_note(struct spool_writer *writer, const char *text);

/* Counts @samples of an earlier spool as lost, since the disk had no room for them. */
void spool_count_unstored(struct spool_writer *writer, uint64_t samples);

/* Under SPOOL_IN_MEMORY, the chunks that the caller has not yet taken out of it. */
struct buffer *spool_unwritten(struct spool_writer *writer);

/* Those in all the chunks so far, with the unstored ones that they count. */
uint64_t spool_flushed_samples(const struct spool_writer *writer);

/* Ends a chunk: all that was added so far now survives a crash. */
bool spool_flush(struct spool_writer *writer, const struct spool_counters *counters,
		 GError **error);

/* A new batch with a query for each of @file's frames. */
struct symbol_batch *spool_frames_of(struct spool_writer *writer, uint32_t file);

/* Stores the caller's names for frames of @file, of any kind. A query's id is its frame's. */
bool spool_write_batch(struct spool_writer *writer, uint32_t file, const struct symbol_batch *batch,
		       GError **error);

/* Marks the spool as whole. */
bool spool_finish(struct spool_writer *writer, GError **error);

/* For writer.c. @batch holds all of @file's frames up to the id @last_frame. */
void encode_names(struct buffer streams[STREAM_COUNT], uint32_t file, uint32_t last_frame,
		  const struct symbol_batch *batch);
