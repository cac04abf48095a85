/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which labels a recording stores: --keep-labels and --drop-labels. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* All zeros passes everything. */
struct label_filter {
	GArray *keep; /* NULL for all keys */
	GArray *drop;
};

/* Each of @lists, which may be NULL, is keys between commas. False if one of them has no key. */
bool label_filter_parse(GArray **keys, char **lists);
void label_filter_clear(struct label_filter *filter);

bool label_filter_lists(const GArray *keys, const char *key, size_t size);

static inline bool label_filter_passes(const struct label_filter *filter, const char *key,
				       size_t size)
{
	return (!filter->keep || label_filter_lists(filter->keep, key, size)) &&
	       (!filter->drop || !label_filter_lists(filter->drop, key, size));
}
