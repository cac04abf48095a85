// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "fields.h"

#include "base/text.h"

struct field *field_new(struct pool *pool, enum field_kind kind)
{
	struct field *field = pool_new0(pool, struct field, 1);

	*field = (struct field){ pool, .kind = kind, .members = pool_list(pool, NULL) };
	return field;
}

struct field *field_add(struct field *parent, const char *key, enum field_kind kind,
			uint64_t number)
{
	struct field *field = field_new(parent->pool, kind);

	field->key = key ? pool_add(field->pool, text_safe(key), g_free) : NULL;
	field->number = number;
	g_ptr_array_add(parent->members, field);
	return field;
}

struct field *field_add_text(struct field *parent, const char *key, enum field_kind kind,
			     const char *text)
{
	struct field *field = field_add(parent, key, kind, 0);

	field->text = text ? pool_add(field->pool, text_safe(text), g_free) : NULL;
	return field;
}

/* Among the first @count members: the one with @other's key or, in a list, with its text. */
static struct field *find(const struct field *parent, size_t count, const struct field *other)
{
	for (size_t i = 0; i < count && (other->key || other->text); i++) {
		struct field *field = parent->members->pdata[i];

		if (other->key ? !strcmp(field->key, other->key)
			       : !g_strcmp0(field->text, other->text))
			return field;
	}
	return NULL;
}

static void add_value(struct field *sum, const struct field *more)
{
	if (sum->kind == FIELD_COUNT) {
		sum->number += more->number;
	} else if (sum->kind == FIELD_LAST) {
		sum->number = more->number;
	} else if (sum->kind == FIELD_ALL) {
		sum->number &= more->number;
	} else if (sum->kind == FIELD_EARLIEST) {
		if (strcmp(more->text, sum->text) < 0)
			sum->text = more->text;
	} else if (sum->number != more->number || g_strcmp0(sum->text, more->text) != 0) {
		sum->kind = FIELD_NULL;
	}
}

void field_add_up(struct field *sum, const struct field *more) /* NOLINT(misc-no-recursion) */
{
	size_t had = sum->members->len;

	for (size_t i = 0; i < more->members->len; i++) {
		const struct field *member = more->members->pdata[i];
		struct field *known = find(sum, had, member);

		if (known) {
			add_value(known, member);
		} else {
			known = field_add_text(sum, member->key, member->kind, member->text);
			known->number = member->number;
		}
		field_add_up(known, member);
	}
}

void field_write(struct json *json, const struct field *field) /* NOLINT(misc-no-recursion) */
{
	switch (field->kind) {
	case FIELD_OBJECT:
	case FIELD_LIST:
		(field->kind == FIELD_LIST ? json_begin_array : json_begin_object)(json,
										   field->key);
		for (size_t i = 0; i < field->members->len; i++)
			field_write(json, field->members->pdata[i]);
		(field->kind == FIELD_LIST ? json_end_array : json_end_object)(json);
		break;
	case FIELD_COUNT:
	case FIELD_NUMBER:
	case FIELD_LAST:
		json_number(json, field->key, field->number);
		break;
	case FIELD_FLAG:
	case FIELD_ALL:
		json_bool(json, field->key, field->number);
		break;
	case FIELD_TEXT:
	case FIELD_EARLIEST:
		json_text(json, field->key, field->text);
		break;
	default:
		json_literal(json, field->key, "null");
	}
}
