/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* V8's builtins and interpreter: generated when it was built, and in its binary without any CFI. */
#pragma once

#include "runtime/runtime.h"

#define V8_BUILTIN_PREFIX "Builtins_"

struct v8_range {
	uint64_t start, size;
};

static inline bool v8_range_holds(struct v8_range range, uint64_t address)
{
	return address - range.start < range.size;
}

/* In addresses, and empty if they were not found. */
struct v8_range v8_find_builtins(const struct elf_image *image);

extern const struct runtime_tables v8_builtin_tables;
