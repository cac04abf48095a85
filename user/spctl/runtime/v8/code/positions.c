// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "positions.h"

#include "varint.h"

/* A function's entry has this offset, and a table's differences begin from it. */
#define ENTRY_OFFSET (-1)
#define PREFIXES 4 /* Wide and ExtraWide, and each again as a breakpoint */

static struct v8_cursor cursor_of(GBytes *table)
{
	size_t size = 0;
	const uint8_t *bytes = table ? g_bytes_get_data(table, &size) : NULL;

	return (struct v8_cursor){ bytes, size ? bytes + size : bytes };
}

static uint64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

struct v8_place v8_unpack_place(uint64_t packed)
{
	const bool is_external = packed & 1;

	return (struct v8_place){ is_external ? V8_NO_POSITION
					      : (int32_t)(packed >> 1 & 0x3fffffff) - 1,
				  (int32_t)(packed >> 31 & 0xffff) - 1 };
}

GArray *v8_decode_positions(const struct v8_layout *layout, GBytes *table)
{
	GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct v8_span));
	struct v8_cursor cursor = cursor_of(table);
	uint64_t packed = 0, step, change;
	int64_t offset = ENTRY_OFFSET;

	while (cursor.next != cursor.end) {
		if (!v8_take_varint(&cursor, &step) || !v8_take_varint(&cursor, &change) ||
		    step > INT32_MAX || offset > INT32_MAX / 2)
			return g_array_set_size(spans, 0);
		offset += (int64_t)(step >> layout->position_flags);
		packed += unzigzag(change);
		g_array_append_val(spans,
				   ((struct v8_span){ (int32_t)offset, v8_unpack_place(packed) }));
	}
	return spans;
}

/* 0 if there is no such bytecode. */
static size_t size_of_bytecode(const struct v8_layout *layout, struct v8_cursor code)
{
	if (*code.next >= PREFIXES)
		return layout->bytecode_sizes[0][*code.next];
	if (code.end - code.next < 2 || !layout->bytecode_sizes[0][code.next[1]])
		return 0;
	return 1 + layout->bytecode_sizes[1 + *code.next % 2][code.next[1]];
}

GArray *v8_decode_baseline(const struct v8_layout *layout, GBytes *table, GBytes *bytecode,
			   const GArray *of_bytecode)
{
	GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct v8_span));
	struct v8_cursor lengths = cursor_of(table), code = cursor_of(bytecode);
	struct v8_span span = { 0, v8_place_at(of_bytecode, ENTRY_OFFSET) };
	const uint8_t *first = code.next;
	uint64_t offset, length;

	if (!v8_take_varint(&lengths, &offset))
		return spans;
	g_array_append_val(spans, span);
	while (code.next != code.end) {
		const struct v8_place place = v8_place_at(of_bytecode, code.next - first);
		const size_t size = size_of_bytecode(layout, code);

		if (!size || size > (size_t)(code.end - code.next) || offset > INT32_MAX ||
		    !v8_take_varint(&lengths, &length) || length > INT32_MAX)
			return g_array_set_size(spans, 0);
		if (place.position != span.place.position) {
			span = (struct v8_span){ (int32_t)offset, place };
			g_array_append_val(spans, span);
		}
		code.next += size;
		offset += length;
	}
	return lengths.next == lengths.end ? spans : g_array_set_size(spans, 0);
}

struct v8_place v8_place_at(const GArray *spans, int64_t offset)
{
	size_t low = 0, high = spans->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (g_array_index(spans, struct v8_span, middle).offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? g_array_index(spans, struct v8_span, low - 1).place
		   : (struct v8_place){ V8_NO_POSITION, V8_NOT_INLINED };
}
