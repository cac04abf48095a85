/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gives JavaScript's frames their ids in the spool. */
#pragma once

#include "runtime/v8/code/code.h"
#include "runtime/frame_names.h"

struct v8_names {
	struct frame_names stored;
	struct memo by_offset;
	struct memo callers; /* see print_caller() */
};

void v8_names_init(struct v8_names *names, struct spool_writer *writer);
void v8_names_clear(struct v8_names *names);

/* These return 0 if the work is refused. */
uint32_t v8_frame_named(struct v8_names *names, struct v8_process *process, const char *name);
/* With no line. */
uint32_t v8_frame_of_function(struct v8_names *names, struct v8_process *process,
			      const struct v8_function *function);
uint32_t v8_frame_in_bytecode(struct v8_names *names, struct v8_process *process,
			      const struct v8_function *function, int32_t offset);
/* With the functions that are inlined there. Also 0 if its tables do not say which those are. */
uint32_t v8_frame_in_code(struct v8_names *names, struct v8_process *process,
			  const struct v8_code *code, uint32_t offset);
