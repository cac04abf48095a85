/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Interpreters' own frames, as libstackpulse offers them to spctl. spctl says which files are
 * interpreters, and how to read their frames. The library registers that for each process.
 */
#pragma once

#include "variables.h"

/* Where a live process has its interpreter. */
struct sp_interpreter_site {
	uint32_t tid;
	uint64_t bias;
	/* Both have the file's guard. The second has no access if the block was not found. */
	struct stackpulse_root globals, thread_locals;
};

struct sp_interpreter_client {
	/* Once for each file. Returns NULL if it is no interpreter, or else memory for free(). */
	void *(*examine)(int fd);
	/* False if it has not started yet. With no recipes, there is nothing to read. */
	bool (*find_recipes)(const void *build, const struct sp_interpreter_site *site,
			     struct sp_recipes *recipes);
};

/* Before any attach. @client must outlive the capture. */
void sp_capture_want_interpreters(struct stackpulse *capture,
				  const struct sp_interpreter_client *client);

/* Of the sample in hand. */
struct sp_interpreter {
	const void *build; /* what examine() gave; NULL if the process has none */
	const struct stackpulse_file *file;
	uint64_t bias;
	bool can_be_read;	/* by this source */
	const uint8_t *results; /* as in struct sp_results; NULL if there are no recipes */
	size_t results_size;
	const uint64_t *caller_sps; /* of the user frames */
	size_t caller_sp_count;
};

/* NULL if the process has none. */
const struct sp_interpreter *sp_sample_interpreter(const struct stackpulse_sample *sample);

/*
 * Gives the 32-bit word that the module read at @address with this stack. If it read none, it is
 * asked to for later stacks. Only a few words are watched: a process's first, and its latest.
 */
bool sp_sample_watch_word(const struct stackpulse_sample *sample, uint64_t address, uint32_t *word);

/* The results do not fit the sample's stack, so the recipes are to be found again. */
void sp_sample_doubt_interpreter(const struct stackpulse_sample *sample);
