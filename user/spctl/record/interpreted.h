/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Has a runtime merge its language's frames into a native stack, or notes why it cannot. */
#pragma once

#include "record/runtimes.h"
#include "spool/model.h"
#include "unwind/walk.h"

#define INTERPRETED_NATIVE_FRAMES (STACKPULSE_MAX_USER_FRAMES + UNWIND_MAX_FRAMES)

struct interpreted {
	const struct recording_runtime *runtimes;
	char *advice;  /* about the first interpreter whose frames could not be read; or NULL */
	bool is_noted; /* in the present spool */

	/* For the sample at hand. The module's frames go before those that the copy gives. */
	uint32_t holder; /* as in struct merged_stack */
	uint32_t native[INTERPRETED_NATIVE_FRAMES];
	uint64_t addresses[INTERPRETED_NATIVE_FRAMES];
	uint64_t sps[INTERPRETED_NATIVE_FRAMES];
	uint64_t fps[INTERPRETED_NATIVE_FRAMES];
};

/* Whether @sample has an interpreter that can be read. */
bool interpreted_begin(struct interpreted *interpreted, const struct stackpulse_sample *sample,
		       struct spool_writer *writer);

/* Where the walk of its copy is to leave what the merging needs. */
struct unwind_trail interpreted_trail(struct interpreted *interpreted,
				      const struct stackpulse_sample *sample);

/* Turns the @count frames in @native into all of the user's @frames. Returns the new root. */
enum spool_root interpreted_merge(struct interpreted *interpreted,
				  const struct stackpulse_sample *sample, enum spool_root root,
				  uint32_t *frames, size_t *count);
