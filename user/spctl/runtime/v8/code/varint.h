/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The numbers of V8's tables: seven bits a byte, lowest first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct v8_cursor {
	const uint8_t *next, *end;
};

static inline bool v8_take_varint(struct v8_cursor *cursor, uint64_t *value)
{
	*value = 0;
	for (unsigned int shift = 0; shift < 64 && cursor->next != cursor->end; shift += 7) {
		*value |= (uint64_t)(*cursor->next & 0x7f) << shift;
		if (!(*cursor->next++ & 0x80))
			return true;
	}
	return false;
}
