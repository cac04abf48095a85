// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "translation.h"

#include "varint.h"

#define MAX_OPERANDS 6
#define MAX_OPERATIONS 8192

enum {
	LAST_INTERPRETED_FRAME = 1,
	LAST_JAVASCRIPT_FRAME = 3, /* these two are of builtins */
	BEGIN = 14,
	BEGIN_WITH_FEEDBACK,
	REPEAT = 44, /* so many of an earlier translation's operations, at the same places */
	OPCODES,     /* a byte from here on is a short REPEAT */
};

static const uint8_t operand_counts[OPCODES] = { 6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3,
						 3, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
						 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1 };

struct operation {
	uint8_t code;
	uint64_t operands[MAX_OPERANDS];
};

struct reader {
	struct v8_cursor own, earlier;
	uint64_t repeats;
	size_t behind; /* operations that the earlier translation has yet to pass */
};

static bool take(struct v8_cursor *cursor, struct operation *operation)
{
	if (cursor->next == cursor->end)
		return false;
	operation->code = *cursor->next++;
	if (operation->code >= OPCODES) {
		*operation = (struct operation){ REPEAT, { operation->code - OPCODES } };
		return true;
	}
	for (size_t i = 0; i < operand_counts[operation->code]; i++)
		if (!v8_take_varint(cursor, &operation->operands[i]))
			return false;
	return true;
}

static bool take_next(struct reader *reader, struct operation *operation)
{
	if (!reader->repeats) {
		if (!take(&reader->own, operation))
			return false;
		if (operation->code != REPEAT)
			return ++reader->behind;
		reader->repeats = operation->operands[0];
	}
	for (; reader->behind; reader->behind--)
		if (!take(&reader->earlier, operation))
			return false;
	return reader->repeats-- && take(&reader->earlier, operation);
}

static int32_t with_sign(uint64_t operand)
{
	return (int32_t)(operand & 1 ? -(operand >> 1) : operand >> 1);
}

size_t v8_decode_translation(const uint8_t *table, size_t size, size_t offset,
			     struct v8_translated_frame frames[V8_MAX_INLINED])
{
	struct operation operation = { 0 };
	struct reader reader = { .behind = 1 };
	size_t count = 0;
	uint64_t left;

	if (offset >= size)
		return 0;
	reader.own = (struct v8_cursor){ table + offset, table + size };
	if (!take(&reader.own, &operation) ||
	    (operation.code != BEGIN && operation.code != BEGIN_WITH_FEEDBACK) ||
	    operation.operands[0] > offset)
		return 0;
	reader.earlier =
		(struct v8_cursor){ table + offset - operation.operands[0], table + offset };
	left = operation.operands[2] >> 1;
	for (size_t i = 0; left && i < MAX_OPERATIONS && count < V8_MAX_INLINED; i++) {
		if (!take_next(&reader, &operation) || operation.code == BEGIN ||
		    operation.code == BEGIN_WITH_FEEDBACK)
			return 0;
		left -= operation.code <= LAST_JAVASCRIPT_FRAME;
		if (operation.code <= LAST_INTERPRETED_FRAME)
			frames[count++] =
				(struct v8_translated_frame){ with_sign(operation.operands[0]),
							      with_sign(operation.operands[1]) };
	}
	return left ? 0 : count;
}
