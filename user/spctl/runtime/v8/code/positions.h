/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Decodes the tables that lead from an offset in bytecode or instructions to a place in a script.
 */
#pragma once

#include <glib.h>

#include "runtime/v8/heap/layout.h"

#define V8_NO_POSITION (-1)
#define V8_NOT_INLINED (-1)

struct v8_place {
	int32_t position; /* in the script */
	int32_t inlining; /* the index of the inlined call that it is in */
};

/* It holds from @offset up to the next one's. */
struct v8_span {
	int32_t offset;
	struct v8_place place;
};

struct v8_place v8_unpack_place(uint64_t packed);

/* These return an array of struct v8_span, which is empty if @table is NULL or makes no sense. */
GArray *v8_decode_positions(const struct v8_layout *layout, GBytes *table);
/* Baseline code's @table only says how long each bytecode's instructions are. */
GArray *v8_decode_baseline(const struct v8_layout *layout, GBytes *table, GBytes *bytecode,
			   const GArray *of_bytecode);

struct v8_place v8_place_at(const GArray *spans, int64_t offset);
