/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Text of so many pieces that a call to stdio for each would take most of the time. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

#define BULK_SIZE (1 << 16)
#define DIGITS_MAX 20

static inline void bulk_put(struct buffer *text, const char *piece)
{
	buffer_put_raw(text, piece, strlen(piece));
}

static inline void bulk_put_number(struct buffer *text, uint64_t number)
{
	uint8_t *start = buffer_reserve(text, DIGITS_MAX);
	size_t count = 1;

	for (uint64_t power = 10; count < DIGITS_MAX && power <= number; power *= 10)
		count++;
	for (size_t i = count; i--; number /= 10)
		start[i] = '0' + number % 10;
	text->size += count;
}

static inline void bulk_flush(struct buffer *text, FILE *out)
{
	if (text->size)
		fwrite(text->data, 1, text->size, out);
	text->size = 0;
}

static inline void bulk_flush_if_full(struct buffer *text, FILE *out)
{
	if (text->size >= BULK_SIZE)
		bulk_flush(text, out);
}
