// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The sets of one main or worker thread. JavaScript knows each by a number, from 1 up, which is
 * cheaper than an object with a finalizer and lets it free a set at once.
 */
#define NAPI_VERSION 8
#include <node_api.h>
#include <stdlib.h>

#include "stackpulse/labels.h"

struct place {
	struct stackpulse_labelset *set;
	uint32_t next_free;
};

struct table {
	struct place *places; /* the first stands for no labels */
	uint32_t count;
	uint32_t first_free;
};

static bool grow(struct table *table)
{
	uint32_t count = table->count ? 2 * table->count : 64;
	struct place *places = count ? realloc(table->places, count * sizeof(*places)) : NULL;

	if (!places)
		return false;
	for (uint32_t i = table->count; i < count; i++)
		places[i] = (struct place){ NULL, i + 1 < count ? i + 1 : 0 };
	table->first_free = table->count ? table->count : 1;
	table->places = places;
	table->count = count;
	return true;
}

/* Returns it as UTF-8, in memory that the caller frees. */
static char *text_at(napi_env env, napi_value array, uint32_t index, size_t *size)
{
	napi_value string;
	char *text;

	if (napi_get_element(env, array, index, &string) ||
	    napi_get_value_string_utf8(env, string, NULL, 0, size))
		return NULL;
	text = malloc(*size + 1);
	if (text)
		napi_get_value_string_utf8(env, string, text, *size + 1, size);
	return text;
}

static bool add_pairs(napi_env env, napi_value pairs, struct stackpulse_labelset *set)
{
	uint32_t length;
	bool is_added = !napi_get_array_length(env, pairs, &length);

	for (uint32_t i = 0; is_added && i < length; i += 2) {
		size_t key_size, value_size;
		char *key = text_at(env, pairs, i, &key_size);
		char *value = text_at(env, pairs, i + 1, &value_size);

		is_added = key && value &&
			   !stackpulse_labelset_set(set, key, key_size, value, value_size);
		free(key);
		free(value);
	}
	return is_added;
}

static struct table *begin_call(napi_env env, napi_callback_info call, napi_value *argument)
{
	size_t count = 1;
	void *table;

	napi_get_cb_info(env, call, &count, argument, NULL, &table);
	return table;
}

/* The place of a set that exists, or NULL. */
static struct place *place_of(napi_env env, const struct table *table, napi_value argument)
{
	uint32_t number;

	if (napi_get_value_uint32(env, argument, &number) || number >= table->count)
		return NULL;
	return table->places[number].set ? &table->places[number] : NULL;
}

/* extend(pairs): returns the number of a new set, with the shown labels and these. */
static napi_value extend(napi_env env, napi_callback_info call)
{
	napi_value pairs, number = NULL;
	struct table *table = begin_call(env, call, &pairs);
	struct stackpulse_labelset *set = stackpulse_labelset_clone();
	struct place *place;

	if (!set || !add_pairs(env, pairs, set) || !(table->first_free || grow(table)) ||
	    napi_create_uint32(env, table->first_free, &number)) {
		stackpulse_labelset_free(set);
		napi_throw_error(env, "ENOMEM", "stackpulse: no memory for labels");
		return NULL;
	}
	place = &table->places[table->first_free];
	table->first_free = place->next_free;
	place->set = set;
	return number;
}

/* show(number): makes that set the thread's. */
static napi_value show(napi_env env, napi_callback_info call)
{
	napi_value number;
	const struct table *table = begin_call(env, call, &number);
	const struct place *place = place_of(env, table, number);

	stackpulse_labelset_swap(place ? place->set : NULL);
	return NULL;
}

/* release(number): frees that set. */
static napi_value release(napi_env env, napi_callback_info call)
{
	napi_value number;
	struct table *table = begin_call(env, call, &number);
	struct place *place = place_of(env, table, number);

	if (place) {
		stackpulse_labelset_free(place->set);
		*place = (struct place){ NULL, table->first_free };
		table->first_free = (uint32_t)(place - table->places);
	}
	return NULL;
}

static void free_table(napi_env env, void *data, void *hint)
{
	struct table *table = data;

	for (uint32_t i = 0; i < table->count; i++)
		stackpulse_labelset_free(table->places[i].set);
	free(table->places);
	free(table);
}

/* The macro below defines it. */
int32_t node_api_module_get_api_version_v1(void);

NAPI_MODULE_INIT()
{
	struct table *table = calloc(1, sizeof(*table));
	const napi_property_descriptor functions[] = {
		{ .utf8name = "extend", .method = extend, .data = table },
		{ .utf8name = "show", .method = show, .data = table },
		{ .utf8name = "release", .method = release, .data = table },
	};

	if (!table || napi_set_instance_data(env, table, free_table, NULL)) {
		free(table);
		napi_throw_error(env, "ENOMEM", "stackpulse: no memory for labels");
		return NULL;
	}
	napi_define_properties(env, exports, sizeof(functions) / sizeof(*functions), functions);
	return exports;
}
