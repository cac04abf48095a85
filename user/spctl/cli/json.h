/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Builds the JSON that commands print. Strings become safe text. */
#pragma once

#include <json.h>
#include <stdint.h>

json_object *json_text(const char *string);

/* Returns @member. */
json_object *json_add(json_object *object, const char *key, json_object *member);
void json_add_text(json_object *object, const char *key, const char *string);
void json_add_count(json_object *object, const char *key, uint64_t count);

void json_print(json_object *root);
