// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The order in which a table's rows are sent. */
#include "format/export/series.h"
#include "push/position.h"
#include "push/request.h"

#include "base/sort.h"

/* Rows belong together if it gives the same pointer for them. */
typedef const void *(*class_fn)(struct series_table *table, const struct series_row *row);

static const void *set_of(G_GNUC_UNUSED struct series_table *table, const struct series_row *row)
{
	return row->labels;
}

static const void *first_labels(struct series_table *table, GBytes *set, size_t most)
{
	g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(struct profile_label));
	size_t count;
	const struct profile_label *labels = series_labels(set, &count);

	for (size_t i = 0; i < MIN(count, most); i++)
		if (!series_is_id(labels[i].key))
			g_array_append_val(kept, labels[i]);
	return series_intern(table, kept);
}

static const void *series_of(struct series_table *table, const struct series_row *row)
{
	return first_labels(table, row->labels, SIZE_MAX);
}

static const void *metric_of(G_GNUC_UNUSED struct series_table *table, const struct series_row *row)
{
	return metric_of_kind(row->kind);
}

static const void *pprof_of(G_GNUC_UNUSED struct series_table *table, const struct series_row *row)
{
	return GUINT_TO_POINTER(request_kinds_with(row->kind));
}

static const void *service_of(struct series_table *table, const struct series_row *row)
{
	return first_labels(table, row->labels, SERIES_OWN_LABELS);
}

struct row_class {
	uint64_t samples;
	GArray *rows;
};

static int compare_classes(const void *left, const void *right)
{
	return COMPARE((*(struct row_class *const *)left)->samples,
		       (*(struct row_class *const *)right)->samples);
}

/* The class with the most samples comes first. */
static void sort_by_class(struct series_table *table, class_fn class_of)
{
	g_autoptr(pool_t) pool = pool_new();
	GPtrArray *classes = pool_list(pool, g_free);
	GHashTable *known = pool_map(pool);

	for (size_t i = 0; i < table->rows->len; i++) {
		const struct series_row *row = series_row_at(table, i);
		const void *key = class_of(table, row);
		struct row_class *class = g_hash_table_lookup(known, key);

		if (!class) {
			class = g_new0(struct row_class, 1);
			class->rows = pool_array(pool, struct series_row, 0);
			g_ptr_array_add(classes, class);
			g_hash_table_insert(known, (void *)key, class);
		}
		class->samples += row->samples;
		g_array_append_vals(class->rows, row, 1);
	}
	g_ptr_array_sort(classes, compare_classes);
	g_array_set_size(table->rows, 0);
	for (size_t i = classes->len; i--;) {
		const GArray *rows = ((struct row_class *)classes->pdata[i])->rows;

		g_array_append_vals(table->rows, rows->data, rows->len);
	}
}

void order_rows(struct series_table *table)
{
	/* Each sort keeps the order of the earlier ones within its classes. */
	static const class_fn classes[] = { set_of, series_of, metric_of, pprof_of, service_of };

	for (size_t i = 0; table->rows->len && i < G_N_ELEMENTS(classes); i++)
		sort_by_class(table, classes[i]);
}
