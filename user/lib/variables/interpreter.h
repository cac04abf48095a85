/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the interpreter among a process's files, and gives the module the recipes for its frames.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct sp_process;
struct sp_processes;
struct sp_sample;
struct stackpulse_mapping;

#define SP_WATCHED_WORDS 4

struct sp_watched_word {
	uint64_t address;
	uint32_t id; /* of its recipe; 0 if there is none */
};

/* Of one image, as far as the replay has come. All zeros is a new image. */
struct sp_process_interpreter {
	uint64_t address; /* in its loaded code; 0 if it has none */
	uint64_t looked_at;
	unsigned int rechecks;
	bool is_due;
	bool is_starting; /* so it is worth asking again and again */
	struct sp_watched_word watched[SP_WATCHED_WORDS];
};

/* These follow the replay. Each returns whether sp_interpreter_register() is now due. */
bool sp_interpreter_on_map(struct sp_processes *processes, struct sp_process *process,
			   const struct stackpulse_mapping *mapping);
bool sp_interpreter_on_fork(struct sp_process *child, const struct sp_process *parent,
			    uint64_t time);
bool sp_interpreter_on_scan(struct sp_processes *processes, struct sp_process *process);
/* For a process that has one. Describes that in @sample. */
bool sp_interpreter_on_sample(struct sp_processes *processes, struct sp_process *process,
			      struct sp_sample *sample);

/* Returns -EAGAIN to be called again later, and -ESRCH if the process is gone. */
int sp_interpreter_register(struct sp_processes *processes, struct sp_process *process);
