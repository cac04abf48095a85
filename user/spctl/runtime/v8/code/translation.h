/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Decodes how optimised code would be turned back into frames of the interpreter. In V8 13.6,
 * nothing else says what Maglev has inlined at a call.
 */
#pragma once

#include "runtime/v8/heap/layout.h"

#define V8_MAX_INLINED 64

struct v8_translated_frame {
	int32_t bytecode_offset;
	uint32_t literal; /* the index of its function among the code's literals */
};

static inline bool v8_knows_translations(const struct v8_layout *layout)
{
	return layout->major == 13;
}

/* The one at @offset in @table. Returns how many frames it has, outermost first, or 0. */
size_t v8_decode_translation(const uint8_t *table, size_t size, size_t offset,
			     struct v8_translated_frame frames[V8_MAX_INLINED]);
