/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads the fields of perf's structures. Past the end, each is zero, and @overrun tells of it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct bytes {
	const uint8_t *next;
	size_t left;
	bool overrun;
};

/* @count things of @size bytes. */
static inline struct bytes bytes_take(struct bytes *bytes, uint64_t count, size_t size)
{
	struct bytes part = { bytes->next, 0, false };

	if (count > bytes->left / size) {
		bytes->left = 0;
		part.overrun = bytes->overrun = true;
		return part;
	}
	part.left = count * size;
	bytes->next += part.left;
	bytes->left -= part.left;
	return part;
}

static inline void bytes_copy(struct bytes *bytes, void *to, size_t size)
{
	struct bytes part = bytes_take(bytes, 1, size);

	if (part.overrun)
		memset(to, 0, size);
	else
		memcpy(to, part.next, size);
}

static inline uint64_t bytes_u64(struct bytes *bytes)
{
	uint64_t value;

	bytes_copy(bytes, &value, sizeof(value));
	return value;
}

static inline uint32_t bytes_u32(struct bytes *bytes)
{
	uint32_t value;

	bytes_copy(bytes, &value, sizeof(value));
	return value;
}

/* A copy of them, up to the first NUL. */
static inline char *bytes_text(struct bytes bytes)
{
	return g_strndup((const char *)bytes.next, bytes.left);
}

/* One that follows its size. */
static inline char *bytes_sized_text(struct bytes *bytes)
{
	uint32_t size = bytes_u32(bytes);

	return bytes_text(bytes_take(bytes, size, 1));
}
