/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The members of `spctl info --json`. Each knows how it adds up, for a file of several spools. */
#pragma once

#include "base/json.h"
#include "base/pool.h"

enum field_kind {
	FIELD_OBJECT,
	FIELD_LIST,  /* lists are joined, and hold each text once */
	FIELD_COUNT, /* counts add up */
	/* These three become null where two spools differ. */
	FIELD_NUMBER,
	FIELD_FLAG,
	FIELD_TEXT,
	FIELD_ALL,	/* a flag that holds if it does for each */
	FIELD_EARLIEST, /* the text that sorts first */
	FIELD_LAST,	/* the number of the last spool */
	FIELD_NULL,
};

struct field {
	struct pool *pool; /* owns it and its members */
	char *key;	   /* NULL in a list, and at the top */
	enum field_kind kind;
	uint64_t number;
	char *text;
	GPtrArray *members;
};

struct field *field_new(struct pool *pool, enum field_kind kind);

/* Both return the new member of @parent. Strings become safe text. */
struct field *field_add(struct field *parent, const char *key, enum field_kind kind,
			uint64_t number);
struct field *field_add_text(struct field *parent, const char *key, enum field_kind kind,
			     const char *text);

/* Adds the members of the object or list @more to those of @sum. */
void field_add_up(struct field *sum, const struct field *more);
void field_write(struct json *json, const struct field *field);
