/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The data that the page's script reads: a header in JSON (web/types.d.ts), and columns of
 * numbers (web/model/data.js).
 */
#pragma once

#include "base/buffer.h"
#include "base/json.h"
#include "format/comparison.h"
#include "profile/timeline.h"

/* In a diff, @profile is side A; otherwise @comparison is NULL. */
struct buffer page_encode(const struct profile *profile, const struct comparison *comparison);

/*
 * A sample, or a wait with one or both of its parts. Most columns have a number for each of these,
 * so that what the parts share is stored once. The others have one for each event.
 */
struct page_entry {
	uint32_t first, second; /* in the timeline; the same if there is one event */
};

#define page_entry_at(entries, i) (&g_array_index(entries, struct page_entry, i))

/* Its steps. Each adds columns to @data and members to @header, for all the sides' events. */
struct page_data {
	struct pool *pool;
	const struct profile *const *sides;
	size_t side_count;
	GArray *entries[2]; /* struct page_entry, by side, in time order */
	struct json *header;
	struct buffer sections;
};

void page_add_stacks(struct page_data *data);
void page_add_keys(struct page_data *data);
void page_add_spans(struct page_data *data);

/* All zeros is an empty column. */
struct page_column {
	struct buffer bytes;
	uint32_t count;
	uint64_t last;
};

static inline void column_add(struct page_column *column, uint64_t number)
{
	buffer_put_number(&column->bytes, number);
	column->count++;
}

/* For numbers that are near their neighbours. */
static inline void column_add_step(struct page_column *column, uint64_t number)
{
	buffer_put_difference(&column->bytes, number - column->last);
	column->last = number;
	column->count++;
}

/* Releases @column. */
void page_add_column(struct page_data *data, const char *name, struct page_column *column);

/* Strings, each once in a list of the header. They are borrowed. */
struct page_names {
	GPtrArray *list;
	GHashTable *indexes;
};

struct page_names page_names_new(struct pool *pool);
uint32_t page_name_index(struct page_names *names, const char *text);
