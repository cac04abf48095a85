/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gives Python's frames their ids in the spool, and stores their names. */
#pragma once

#include "process.h"
#include "runtime/frame_names.h"

/* In place of an id: Python's own tracebacks would leave it out. */
#define PYTHON_FRAME_NOT_BEGUN UINT32_MAX

/* The last frame at one depth. A framework's are the same in most samples. */
struct python_recent_frame {
	uint64_t code; /* its fingerprint, and its process's seed */
	uint32_t position;
	uint32_t id;
};

struct python_frames {
	struct frame_names names;
	struct memo by_position;
	struct python_recent_frame recent[STACKPULSE_MAX_NODES + 1];
};

void python_frames_init(struct python_frames *frames, struct spool_writer *writer);
void python_frames_clear(struct python_frames *frames);

/* Returns 0 if the work is refused. */
uint32_t python_frames_named(struct python_frames *frames, struct python_process *process,
			     const char *function, const char *file, uint32_t line);

static inline uint64_t python_frames_seed(const struct python_frames *frames,
					  const struct python_process *process)
{
	return frames->by_position.seed + process->base.image * GOLDEN_RATIO;
}

/* A pointer's low half is enough for its position, and before 3.11 is all of that. */
static inline bool python_frame_is_recent(const struct python_recent_frame *recent, uint64_t seed,
					  const struct stackpulse_node *node)
{
	return recent->code == (node->fingerprint ^ seed) &&
	       recent->position == (uint32_t)node->words[PYTHON_POSITION];
}

/* For one that is not @recent, and may become that. 0 if its code cannot be read. */
uint32_t python_frames_find(struct python_frames *frames, struct python_process *process,
			    const struct python_layout *layout, const struct stackpulse_node *node,
			    struct python_recent_frame *recent);

void python_frames_next_spool(struct python_frames *frames, struct spool_writer *writer);
