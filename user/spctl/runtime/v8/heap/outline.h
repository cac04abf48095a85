/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What only a script's text tells: where its lines end, and which class each method is in. V8 works
 * out the first only on demand, and takes the second from the object that a method is called on.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct v8_outline {
	GArray *line_ends; /* positions, as uint32_t */
	GArray *members;   /* empty unless all brackets were matched */
	GPtrArray *classes;
	size_t memory;
};

/* NULL if the work is refused, or the outline would take more than @most bytes. */
struct v8_outline *v8_outline_new(const gunichar2 *text, size_t length, size_t most);
void v8_outline_free(struct v8_outline *outline);

/* From 0. */
uint32_t v8_outline_line(const struct v8_outline *outline, uint32_t position);

/* The class of the function whose parameters begin at @position, or NULL. */
const char *v8_outline_class(const struct v8_outline *outline, uint32_t position);
