// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "lines.h"

#define NO_LINE_IN_PAIR (-128)

/* From 3.11 on, an entry begins with a byte that has this bit, its kind and its length. */
#define ENTRY_START 0x80
enum entry_kind {
	FIRST_WITH_STEP = 10, /* this and the next two move on by 0, 1 and 2 lines */
	WITHOUT_COLUMNS = 13,
	LONG_FORM = 14,
	WITHOUT_LINE = 15,
};

static uint32_t known(int64_t line)
{
	return line > 0 && line <= INT32_MAX ? line : 0;
}

/* Each pair leads on to the start of another line. */
static uint32_t in_starts(const uint8_t *table, size_t size, int64_t line, uint64_t offset)
{
	uint64_t start = 0;

	for (size_t i = 0; i + 1 < size && (start += table[i]) <= offset; i += 2)
		line += (int8_t)table[i + 1];
	return known(line);
}

/* Each pair is a range of instructions, and how far its line is from the last. */
static uint32_t in_ranges(const uint8_t *table, size_t size, int64_t line, uint64_t offset)
{
	uint64_t end = 0;

	for (size_t i = 0; i + 1 < size; i += 2) {
		int step = table[i + 1] - (table[i + 1] > INT8_MAX ? 256 : 0);

		line += step == NO_LINE_IN_PAIR ? 0 : step;
		end += table[i];
		if (offset < end)
			return step == NO_LINE_IN_PAIR ? 0 : known(line);
	}
	return 0;
}

/* Six bits a byte, the lowest first, and the sign in the lowest of all. */
static int64_t signed_number(const uint8_t *next, const uint8_t *end)
{
	uint64_t number = 0;

	for (unsigned int shift = 0; next < end && shift < 36; shift += 6) {
		number |= (uint64_t)(*next & 0x3f) << shift;
		if (!(*next++ & 0x40))
			break;
	}
	return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

static uint32_t in_entries(const uint8_t *table, size_t size, int64_t line, uint64_t index)
{
	uint64_t end = 0;

	for (size_t i = 0; i < size; i++) {
		unsigned int kind = table[i] >> 3 & 0xf;

		if (!(table[i] & ENTRY_START))
			continue;
		if (kind == WITHOUT_COLUMNS || kind == LONG_FORM)
			line += signed_number(table + i + 1, table + size);
		else if (kind >= FIRST_WITH_STEP && kind < WITHOUT_COLUMNS)
			line += kind - FIRST_WITH_STEP;
		end += (table[i] & 7) + 1;
		if (index < end)
			return kind == WITHOUT_LINE ? 0 : known(line);
	}
	return 0;
}

uint32_t python_line_at(unsigned int minor, const uint8_t *table, size_t size, int32_t first_line,
			uint64_t index)
{
	if (minor >= 11)
		return in_entries(table, size, first_line, index);
	return (minor == 10 ? in_ranges : in_starts)(table, size, first_line, 2 * index);
}
