/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Pieces of JSON, for outputs with too many values to hold in memory as json-c's objects. */
#pragma once

#include "format/bulk.h"

/* Each writes @before, which is JSON's own punctuation or a member's name, and then a value. */
void put_number(FILE *out, const char *before, uint64_t number);

/* @number divided by ten to the @digits, exactly. */
void put_decimal(FILE *out, const char *before, uint64_t number, int digits);

/* @text must be safe text, which has no control characters. */
void put_text(FILE *out, const char *before, const char *text);
void bulk_put_text(struct buffer *json, const char *text);
