/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where one build of V8 keeps what. Offsets are in bytes, from an object's start or a frame
 * pointer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/host/elf_file.h"

#define V8_OLDEST_NODE 18
#define V8_WORD 8

/* These have not changed since then. */
enum {
	V8_FRAME_CONTEXT = -8, /* or, with the low bit clear, the kind of a frame that has none */
	V8_FRAME_FUNCTION = -16,
	V8_FRAME_BYTECODE = -32,
	V8_FRAME_BYTECODE_OFFSET = -40,

	V8_MAP_TYPE = 12,
	V8_ARRAY_LENGTH = 8,
	V8_ARRAY_DATA = 16,
	V8_SHARED_DATA = 8, /* its bytecode, or something that leads there */
	V8_SCRIPT_SOURCE = 8,
	V8_SCRIPT_NAME = 16,
	V8_SCRIPT_LINE_OFFSET = 24,
	V8_SCRIPT_ID = 64,
};

/* What a frame pointer points to. */
struct v8_frame_record {
	uint64_t caller_fp, return_address;
};

/* Instance types. */
struct v8_types {
	int32_t first_function, last_function;
	int32_t shared, shared_wrapper, scope, script, debug_info;
	int32_t bytecode, interpreter_data, code;
	int32_t bytes, trusted_bytes;
};

/* What a version does not have is 0. */
struct v8_layout {
	int32_t major, minor;
	struct v8_types types;

	int32_t function_shared;
	int32_t shared_name, shared_script;
	int32_t shared_flags; /* the function's number in its script is in the same word */
	int32_t scope_locals; /* the index of the first one's name */
	int32_t script_url;
	int32_t bytecode_positions, bytecode_start;
	int32_t position_flags; /* the low bits of each step in a table of positions */
	int32_t bytecode_register, offset_register;

	/* Before version 11 the instructions follow their Code. Since then they have an object. */
	bool has_streams;
	int32_t header_size; /* of that which they follow */
	int32_t code_data, code_positions, code_start, code_flags, code_size;
	int32_t baseline_kind, regexp_kind;
	/* Indexes into deoptimisation data. */
	int32_t deopt_literals, deopt_id, deopt_shared, deopt_inlinings;

	/* Of each bytecode, with operands of one, two and four bytes. All 0 if no symbol has them.
	 */
	uint8_t bytecode_sizes[3][256];
};

enum v8_support {
	V8_ABSENT,
	V8_SUPPORTED,
	V8_TOO_OLD,
	V8_COMPRESSED, /* as in Electron */
	V8_DIFFERENT,
};

enum v8_support v8_read_layout(struct sp_elf *elf, struct v8_layout *layout);

/* Takes longer, and may need the full symbol table. */
void v8_read_bytecode_sizes(struct sp_elf *elf, struct v8_layout *layout);
