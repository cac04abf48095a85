// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/label_filter.h"

#include <string.h>

struct key {
	char *text;
	size_t size;
};

static void clear_key(void *key)
{
	g_free(((struct key *)key)->text);
}

static bool add_keys(GArray *keys, const char *list)
{
	g_auto(GStrv) words = g_strsplit(list, ",", -1);
	unsigned int before = keys->len;

	for (char **word = words; *word; word++) {
		struct key key = { .size = strlen(g_strstrip(*word)) };

		if (!key.size)
			continue;
		key.text = g_strdup(*word);
		g_array_append_val(keys, key);
	}
	return keys->len > before;
}

bool label_filter_parse(GArray **keys, char **lists)
{
	if (!lists)
		return true;
	*keys = g_array_new(FALSE, FALSE, sizeof(struct key));
	g_array_set_clear_func(*keys, clear_key);
	for (; *lists; lists++)
		if (!add_keys(*keys, *lists))
			return false;
	return true;
}

void label_filter_clear(struct label_filter *filter)
{
	g_clear_pointer(&filter->keep, g_array_unref);
	g_clear_pointer(&filter->drop, g_array_unref);
}

bool label_filter_lists(const GArray *keys, const char *key, size_t size)
{
	for (unsigned int i = 0; i < keys->len; i++) {
		const struct key *listed = &g_array_index(keys, struct key, i);

		if (listed->size == size && !memcmp(listed->text, key, size))
			return true;
	}
	return false;
}
