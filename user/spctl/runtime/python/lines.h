/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* CPython's tables of lines. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Of the two-byte instruction at @index, in Python 3.@minor. 0 if the table gives none. */
uint32_t python_line_at(unsigned int minor, const uint8_t *table, size_t size, int32_t first_line,
			uint64_t index);
