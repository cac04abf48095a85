/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a file says of the CPython in it. */
#pragma once

#include "layout.h"
#include "runtime/runtime.h"

struct python_range {
	uint64_t start, size;
};

static inline bool python_range_has(struct python_range range, uint64_t address)
{
	return address - range.start < range.size;
}

/* Its addresses are the file's. Only @runtime is sure to be known. */
struct python_build {
	struct interpreter_build base;
	struct python_layout layout;
	struct python_range runtime;			 /* _PyRuntime */
	struct python_range evaluation, cold_evaluation; /* _PyEval_EvalFrameDefault */
	uint64_t prologue_size; /* of that, in which it links its records in */
	uint64_t code_type;
	uint64_t thread_locals_size;
};

struct interpreter_build *python_examine(int fd);
