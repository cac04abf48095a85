/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gives Python's frames their ids in the spool, and stores their names. */
#pragma once

#include "base/memo.h"
#include "process.h"

/* In place of an id: Python's own tracebacks would leave it out. */
#define PYTHON_FRAME_NOT_BEGUN UINT32_MAX

struct python_frames {
	struct spool_writer *writer;
	struct memo by_position, by_name;
	uint32_t file;		    /* in the spool; 0 while no name waits to be written */
	struct symbol_batch *names; /* of its frames */
};

void python_frames_init(struct python_frames *frames, struct spool_writer *writer);
void python_frames_clear(struct python_frames *frames);

/* Returns 0 if the work is refused. */
uint32_t python_frames_named(struct python_frames *frames, const char *function, const char *file,
			     uint32_t line);

/* Of a frame whose id is not remembered under @print. 0 if its code cannot be read. */
uint32_t python_frames_add(struct python_frames *frames, uint64_t print,
			   struct python_process *process, const struct python_layout *layout,
			   const struct stackpulse_node *node);

/* A pointer's low half is enough for its position, and before 3.11 is all of that. */
static inline uint64_t python_frame_print(uint64_t seed, const struct stackpulse_node *node)
{
	return hash_step(seed, seed, node->fingerprint, (uint32_t)node->words[PYTHON_POSITION]);
}

bool python_frames_write(struct python_frames *frames, GError **error);
void python_frames_next_spool(struct python_frames *frames, struct spool_writer *writer);
