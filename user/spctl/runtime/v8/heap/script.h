/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A script's name and lines. */
#pragma once

#include "outline.h"
#include "runtime/v8/process.h"

struct v8_script {
	uint64_t key;
	uint64_t pointer; /* where it was last seen */
	int64_t length;
	char *path;
	int32_t line_offset;
	struct v8_outline *outline; /* NULL if its text is too long, or is not in reach */
};

/* NULL if it cannot be read now. */
const struct v8_script *v8_script_of(struct v8_process *process, const struct v8_object *object);
void v8_script_free(struct v8_script *script);

/* From 1, or 0 if it is not known. */
uint32_t v8_script_line(const struct v8_script *script, int32_t position);
