// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/names.h"

struct strings {
	GHashTable *ids;
	uint32_t highest_referenced;
};

static void put_string(struct buffer *streams, struct strings *strings, const char *string)
{
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(strings->ids, string));

	if (!id) {
		id = g_hash_table_size(strings->ids) + 1;
		g_hash_table_insert(strings->ids, (void *)string, GUINT_TO_POINTER(id));
		buffer_put_string(&streams[STREAM_STRINGS], string);
	}
	buffer_put_reference(&streams[STREAM_NAMES], id, &strings->highest_referenced);
}

void encode_names(struct buffer streams[STREAM_COUNT], uint32_t file, uint32_t last_frame,
		  const struct symbol_batch *batch)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
	struct buffer *names = &streams[STREAM_NAMES];
	struct strings strings = { ids, 0 };

	buffer_put_number(names, file);
	buffer_put_number(names, last_frame);
	for (size_t i = 0; i < batch->queries->len; i++) {
		const struct symbol_query *query = symbol_query(batch, i);

		if (!query->lines)
			continue;
		buffer_put_number(names, query->id);
		buffer_put_number(names, query->lines->len);
		for (size_t j = 0; j < query->lines->len; j++) {
			put_string(streams, &strings, symbol_line(query, j)->function);
			put_string(streams, &strings, symbol_line(query, j)->file);
			buffer_put_number(names, symbol_line(query, j)->number);
		}
	}
}
