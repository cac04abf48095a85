/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads objects from a live V8's heap. Any of them may have moved, or be moving. */
#pragma once

#include <glib.h>
#include <string.h>

#include "layout.h"

#define V8_NO_TYPE (-1)
#define V8_OBJECT_SIZE 176
#define V8_KNOWN_MAPS 64

struct v8_heap {
	const struct v8_layout *layout;
	uint32_t tid;
	struct {
		uint64_t address;
		int32_t type;
	} maps[V8_KNOWN_MAPS];
};

/* The start of one, and perhaps what follows it. */
struct v8_object {
	uint64_t pointer; /* with its tag */
	int32_t type;
	uint8_t bytes[V8_OBJECT_SIZE];
};

static inline bool v8_is_pointer(uint64_t word)
{
	return (word & 7) == 1 && word >> 16 && !(word >> 56);
}

static inline bool v8_is_number(uint64_t word)
{
	return !(uint32_t)word;
}

static inline int32_t v8_number(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline uint64_t v8_word(const struct v8_object *object, size_t offset)
{
	uint64_t word;

	memcpy(&word, object->bytes + offset, sizeof(word));
	return word;
}

static inline uint32_t v8_half(const struct v8_object *object, size_t offset)
{
	return (uint32_t)v8_word(object, offset);
}

static inline uint64_t v8_element(const struct v8_object *array, size_t index)
{
	return v8_word(array, V8_ARRAY_DATA + index * V8_WORD);
}

static inline bool v8_is_string(int32_t type)
{
	return type >= 0 && type < 128;
}

/* False unless all was read, and the work allowed. */
bool v8_read(const struct v8_heap *heap, void *to, uint64_t from, size_t size);

/* These return the type, or V8_NO_TYPE. */
int32_t v8_type_of_map(struct v8_heap *heap, uint64_t map);
int32_t v8_read_object(struct v8_heap *heap, uint64_t pointer, struct v8_object *object);

/* The contents of a byte array of either kind. NULL if it is none, or longer than @most. */
GBytes *v8_read_bytes(struct v8_heap *heap, uint64_t pointer, size_t most);

/* -1 if it is no string. */
int64_t v8_string_length(struct v8_heap *heap, uint64_t pointer);
/* Its first @length UTF-16 units. */
bool v8_read_string(struct v8_heap *heap, uint64_t pointer, gunichar2 *to, size_t length);
/* As UTF-8, cut if it is very long. NULL if it is no string. */
char *v8_read_text(struct v8_heap *heap, uint64_t pointer);

/* What is not text becomes U+FFFD. */
char *v8_to_utf8(const gunichar2 *units, size_t length);
