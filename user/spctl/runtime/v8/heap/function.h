/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads a function from its SharedFunctionInfo, which all its closures have in common. */
#pragma once

#include "runtime/v8/code/positions.h"
#include "script.h"

/* What the module copied of a frame and its function, at the moment of the sample. */
struct v8_witness {
	uint64_t frame; /* its frame pointer */
	uint64_t closure, shared;
	uint64_t data, flags, script; /* fields of @shared */
	uint64_t script_id;
};

struct v8_function {
	uint64_t key;
	uint64_t serial;
	char *name;			/* "" for a builtin that has none */
	const struct v8_script *script; /* NULL for a builtin */
	int32_t start, end;		/* in that */
	GArray *spans;			/* of its bytecode */
	size_t bytecode_length;

	/* Where these were last seen, and when they were last looked for. */
	uint64_t shared, bytecode;
	uint64_t looked_ns;
	uint64_t anchor; /* see v8_anchor_witnessed() */
};

/* These return NULL if it cannot be read. The first is for whatever is at @shared now. */
struct v8_function *v8_function_at(struct v8_process *process, uint64_t shared);
struct v8_function *v8_function_witnessed(struct v8_process *process,
					  const struct v8_witness *witness);
void v8_function_free(struct v8_function *function);

bool v8_function_is_witnessed(const struct v8_process *process, const struct v8_function *function,
			      const struct v8_witness *witness);

/* Whether @bytecode is its own, at the time of the sample or since. */
bool v8_function_has_bytecode(struct v8_process *process, struct v8_function *function,
			      uint64_t bytecode);

/* 0 unless @position lies in it. */
uint32_t v8_function_line(const struct v8_function *function, int32_t position);

/* Follows a function's or baseline code's @data to its bytecode. */
bool v8_read_bytecode(struct v8_heap *heap, uint64_t data, struct v8_object *bytecode);
GArray *v8_read_bytecode_spans(struct v8_heap *heap, const struct v8_object *bytecode);
