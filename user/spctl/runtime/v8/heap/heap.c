// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "heap.h"

#include "common/host/tls.h"
#include "common/limits/quota.h"

#define READ_STEP (64 << 10)
#define SMALLEST_PAGE 4096
/* The maps of all types below it are read-only, and so never move. */
#define FIRST_RECEIVER_TYPE 290
#define MAX_TEXT 2048
#define MAX_STRING_PIECES 256

/* A string's type, and its fields. */
#define REPRESENTATION 7
#define ONE_BYTE 8
#define UNCACHED 16
#define STRING_LENGTH 12
#define STRING_FIRST 16
#define STRING_SECOND 24

enum {
	SEQUENTIAL = 0,
	CONCATENATED = 1,
	EXTERNAL = 2,
	SLICED = 3,
	THIN = 5,
};

bool v8_read(const struct v8_heap *heap, void *to, uint64_t from, size_t size)
{
	for (size_t done = 0; done < size; done += READ_STEP)
		if (!sp_work_allowed() || !sp_read_target(heap->tid, (char *)to + done, from + done,
							  MIN(size - done, READ_STEP)))
			return false;
	return true;
}

int32_t v8_type_of_map(struct v8_heap *heap, uint64_t map)
{
	const size_t place = map / V8_WORD % (V8_KNOWN_MAPS - 3);
	uint16_t type;

	if (!v8_is_pointer(map))
		return V8_NO_TYPE;
	if (heap->maps[place].address == map)
		return heap->maps[place].type;
	if (!v8_read(heap, &type, map - 1 + V8_MAP_TYPE, sizeof(type)))
		return V8_NO_TYPE;
	if (type < FIRST_RECEIVER_TYPE) {
		heap->maps[place].address = map;
		heap->maps[place].type = type;
	}
	return type;
}

int32_t v8_read_object(struct v8_heap *heap, uint64_t pointer, struct v8_object *object)
{
	const size_t in_page = SMALLEST_PAGE - (pointer - 1) % SMALLEST_PAGE;

	*object = (struct v8_object){ .pointer = pointer, .type = V8_NO_TYPE };
	/* A short object may end where its mapping does. */
	if (v8_is_pointer(pointer) &&
	    (v8_read(heap, object->bytes, pointer - 1, sizeof(object->bytes)) ||
	     (in_page < sizeof(object->bytes) &&
	      v8_read(heap, object->bytes, pointer - 1, in_page))))
		object->type = v8_type_of_map(heap, v8_word(object, 0));
	return object->type;
}

static bool read_part(const struct v8_heap *heap, const struct v8_object *object, void *to,
		      size_t offset, size_t size)
{
	if (offset + size > sizeof(object->bytes))
		return v8_read(heap, to, object->pointer - 1 + offset, size);
	memcpy(to, object->bytes + offset, size);
	return true;
}

GBytes *v8_read_bytes(struct v8_heap *heap, uint64_t pointer, size_t most)
{
	const struct v8_types *types = &heap->layout->types;
	g_autofree uint8_t *bytes = NULL;
	struct v8_object array;
	int32_t type = v8_read_object(heap, pointer, &array);
	size_t size = (uint32_t)v8_number(v8_word(&array, V8_ARRAY_LENGTH));

	if (v8_is_string(type) || (type != types->bytes && type != types->trusted_bytes) ||
	    !v8_is_number(v8_word(&array, V8_ARRAY_LENGTH)) || size > most)
		return NULL;
	bytes = g_malloc(size + 1);
	return read_part(heap, &array, bytes, V8_ARRAY_DATA, size)
		       ? g_bytes_new_take(g_steal_pointer(&bytes), size)
		       : NULL;
}

int64_t v8_string_length(struct v8_heap *heap, uint64_t pointer)
{
	struct v8_object string;

	return v8_is_string(v8_read_object(heap, pointer, &string))
		       ? (int64_t)v8_half(&string, STRING_LENGTH)
		       : -1;
}

static bool read_flat(const struct v8_heap *heap, const struct v8_object *string, size_t start,
		      gunichar2 *to, size_t length)
{
	const size_t width = string->type & ONE_BYTE ? 1 : 2;
	const uint8_t *narrow = (const uint8_t *)to;

	if ((string->type & REPRESENTATION) == SEQUENTIAL
		    ? !read_part(heap, string, to, STRING_FIRST + start * width, length * width)
		    : (string->type & UNCACHED) ||
			      !v8_read(heap, to, v8_word(string, STRING_SECOND) + start * width,
				       length * width))
		return false;
	while (width == 1 && length--)
		to[length] = narrow[length];
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): @pieces bounds it */
static bool read_range(struct v8_heap *heap, uint64_t pointer, size_t start, gunichar2 *to,
		       size_t length, unsigned int *pieces)
{
	struct v8_object string;
	uint64_t first, second;
	int64_t split;
	size_t part;

	if (!length)
		return true;
	if (++*pieces > MAX_STRING_PIECES ||
	    !v8_is_string(v8_read_object(heap, pointer, &string)) ||
	    start + length > v8_half(&string, STRING_LENGTH))
		return false;
	first = v8_word(&string, STRING_FIRST);
	second = v8_word(&string, STRING_SECOND);
	switch (string.type & REPRESENTATION) {
	case SEQUENTIAL:
	case EXTERNAL:
		return read_flat(heap, &string, start, to, length);
	case SLICED:
		return read_range(heap, first, start + (uint32_t)v8_number(second), to, length,
				  pieces);
	case THIN:
		return read_range(heap, first, start, to, length, pieces);
	case CONCATENATED:
		split = v8_string_length(heap, first);
		if (split < 0)
			return false;
		part = start < (size_t)split ? MIN(length, split - start) : 0;
		return read_range(heap, first, start, to, part, pieces) &&
		       read_range(heap, second, start + part - split, to + part, length - part,
				  pieces);
	default:
		return false;
	}
}

bool v8_read_string(struct v8_heap *heap, uint64_t pointer, gunichar2 *to, size_t length)
{
	return read_range(heap, pointer, 0, to, length, &(unsigned int){ 0 });
}

char *v8_to_utf8(const gunichar2 *units, size_t length)
{
	GString *text = g_string_sized_new(length);

	for (size_t i = 0; i < length; i++) {
		gunichar character = units[i];

		if (character >> 10 == 0xd800 >> 10 && i + 1 < length &&
		    units[i + 1] >> 10 == 0xdc00 >> 10)
			character = 0x10000 + ((character & 0x3ff) << 10 | (units[++i] & 0x3ff));
		g_string_append_unichar(text, character && g_unichar_validate(character) ? character
											 : 0xfffd);
	}
	return g_string_free(text, FALSE);
}

char *v8_read_text(struct v8_heap *heap, uint64_t pointer)
{
	const int64_t length = v8_string_length(heap, pointer);
	gunichar2 units[MAX_TEXT];

	return length >= 0 && v8_read_string(heap, pointer, units, MIN(length, MAX_TEXT))
		       ? v8_to_utf8(units, MIN(length, MAX_TEXT))
		       : NULL;
}
