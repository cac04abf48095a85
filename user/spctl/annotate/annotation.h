/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One function's weight, by its lines and instructions. Strings are the profile's. */
#pragma once

#include "annotate/source_files.h"

struct weights {
	uint64_t total; /* with what it calls */
	uint64_t self;
};

static inline void weights_add(struct weights *sum, struct weights more)
{
	sum->total += more.total;
	sum->self += more.self;
}

struct place {
	const char *function;
	const char *file; /* "" if unknown */
	uint32_t number;  /* 0 if unknown */
};

/* An instruction, or else an address or a line that has frames and whose code is unknown. */
struct spot {
	uint64_t address;   /* 0 if there is no machine code */
	const char *text;   /* NULL unless it is an instruction */
	const char *callee; /* of a call or a jump to another function; or NULL */
	struct place place; /* in the function itself */
	struct place inner; /* the innermost code that is inlined there; no function if none is */
	struct weights weights;
};

/* What of the function lies in one build and one source file. */
struct section {
	uint32_t mapping;
	bool in_kernel;
	const char *file;
	const struct source_file *source;
	const char *why_no_code; /* NULL if its spots are instructions, or it has no machine code */
	GPtrArray *spots;	 /* by line, then by address */
	struct weights weights;
};

struct annotation {
	const struct profile *profile;
	struct source_files *files;
	const char *function;
	GPtrArray *sections;
	struct weights weights;
	struct spot **spot_of; /* by location; NULL for those outside the function */
};

#define section_at(annotation, i) ((struct section *)(annotation)->sections->pdata[i])
#define spot_at(section, i) ((struct spot *)(section)->spots->pdata[i])

/* @function is the name as shown. All weights are 0 at first. */
struct annotation *annotation_new(struct pool *pool, const struct profile *profile,
				  const char *function, struct source_files *files);

/*
 * Sets the weights to those of @group. An event counts once, at the function's innermost frame, so
 * the spots add up to the function's total.
 */
void annotation_weigh(struct annotation *annotation, const struct profile_group *group);
