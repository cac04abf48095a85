/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a file says of the V8 in it, and what the module is to read for that. */
#pragma once

#include "runtime/v8/walk/builtins.h"
#include "runtime/v8/heap/function.h"

struct v8_build {
	struct interpreter_build base;
	struct v8_layout layout;
	struct v8_range builtins; /* in file offsets, since V8 maps them a second time */
};

struct interpreter_build *v8_examine(int fd);

bool v8_find_recipes(const struct interpreter_build *build, const struct sp_interpreter_site *site,
		     struct sp_recipes *recipes);

/* The results of those, innermost first. */
const struct v8_witness *v8_witnesses(const struct sp_interpreter *interpreter, size_t *count);
