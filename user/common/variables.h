/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Labels from programs' own variables, as libstackpulse offers them to spctl. spctl says what each
 * file has. The library finds that in each process, registers it, and says which results hold.
 */
#pragma once

#include <stackpulse/stackpulse.h>

#include "common/host/recipe.h"

#define SP_MAX_KEYS 16
#define SP_KEY_RECIPES 2
/* The library adds this to the id of a recipe for a shared library's variable. */
#define SP_ID_OF_LIBRARY (1U << 31)

_Static_assert(SP_MAX_KEYS *SP_KEY_RECIPES <= STACKPULSE_MAX_RECIPES, "every key must fit");

struct sp_variable {
	uint64_t address; /* in the file, or in its TLS block */
	bool is_thread_local;
	unsigned int recipe_count;
	/* Their roots have only an offset, which is from the variable. */
	struct stackpulse_recipe recipes[SP_KEY_RECIPES];
};

/* What one file has. The client fills it in when it can. */
struct sp_file_variables {
	enum {
		SP_VARIABLES_ASKED,
		SP_VARIABLES_KNOWN,
		SP_VARIABLES_FAILED
	} state;
	uint32_t mistaken; /* a bit for each key whose variable it has, but not as written */
	uint32_t keys;	   /* a bit for each key that it defines */
	struct sp_variable *variables; /* by key */
	bool warned;
	/* NULL, or for an answer with no key that may be better for a later process, or later on.
	 */
	void (*reconsider)(struct sp_file_variables *variables, const struct stackpulse_file *file,
			   uint32_t pid);
	void (*release)(struct sp_file_variables *variables);
};

struct sp_variable_client {
	unsigned int key_count;
	/* About a file that process @pid has loaded. Its descriptor may be closed after the call.
	 */
	struct sp_file_variables *(*ask)(void *data, const struct stackpulse_file *file,
					 bool is_executable, uint32_t pid);
	/* Told once for each file why one of its keys will not be read, and the remedy. */
	void (*report)(void *data, const struct stackpulse_file *file, unsigned int key,
		       const char *problem);
	void *data;
};

/* Before any attach. @client must outlive the capture. */
void sp_capture_want_variables(struct stackpulse *capture, const struct sp_variable_client *client);
/* Call it between batches, once some file is no longer ASKED. It may ask about more. */
void sp_capture_variables_answered(struct stackpulse *capture);

/* Of the sample in hand. */
struct sp_results {
	const uint8_t *bytes; /* struct stackpulse_result, repeated; for sp_next_result() */
	size_t size;
	bool libraries_hold; /* or else a result with SP_ID_OF_LIBRARY may be anything */
	bool is_whole;	     /* the process has no variable for a key that has no result */
};

const struct sp_results *sp_sample_results(const struct stackpulse_sample *sample);
/* Reads what was on an absent page at that sample, where that can be known. */
struct sp_reader sp_sample_untouched(const struct stackpulse_sample *sample);

static inline size_t sp_result_size(const struct stackpulse_result *result)
{
	return sizeof(*result) + ((result->size + 7U) & ~7U);
}

/* The result at *@at, which then moves past it. NULL if no whole one is left. */
static inline const struct stackpulse_result *sp_next_result(const uint8_t *bytes, size_t size,
							     size_t *at)
{
	const struct stackpulse_result *result = (const void *)(bytes + *at);

	if (size - *at < sizeof(*result) || size - *at < sp_result_size(result))
		return NULL;
	*at += sp_result_size(result);
	return result;
}

/* The recipes of one process, with their roots. */
struct sp_recipes {
	struct stackpulse_recipe recipe[STACKPULSE_MAX_RECIPES];
	unsigned int count;
};

/* With no capture, for a @client that answers at once. Returns 0, -EACCES or -ESRCH. */
int sp_variables_inspect(uint32_t pid, const struct sp_variable_client *client,
			 struct sp_recipes *recipes);
