// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/incomplete.h"

#include <string.h>

#include "spool/reasons.h"

bool spool_is_from_perf(const struct spool *spool)
{
	return !strcmp(spool->info.source, "perf");
}

const char *spool_root_advice(const struct spool *spool, uint32_t root)
{
	if (root == SPOOL_ROOT_STACK_SIZE && spool_is_from_perf(spool))
		return "deeper than the copy, which --source perf holds to 64 KiB; record through the module";
	return spool_roots[root].advice;
}

static const char *advise(const struct spool *spool, uint32_t root, const struct spool_file *file)
{
	if (root == SPOOL_ROOT_NO_UNWIND_INFO && file->kind == SPOOL_FILE_ANONYMOUS)
		return "generated code has no CFI; have its runtime keep frame pointers";
	return spool_root_advice(spool, root);
}

/* For each node, the file of its stack's outermost frame, or 0. */
static uint32_t *outermost_files(const struct spool *spool)
{
	uint32_t *files = g_new0(uint32_t, spool->nodes->len);

	for (uint32_t id = 1; id < spool->nodes->len; id++) {
		const struct spool_node *node = spool_node_at(spool, id);

		files[id] = node->depth == 1 ? spool_frame_at(spool, node->frame)->file
					     : files[node->parent];
	}
	return files;
}

static guint hash_ending(const void *key)
{
	const struct spool_ending *ending = key;

	return g_str_hash(ending->path) + ending->root;
}

/* By path, because one path can be several files: a rebuilt program, or each process's [anon]. */
static gboolean is_same_ending(const void *left, const void *right)
{
	const struct spool_ending *a = left, *b = right;

	return a->root == b->root && !strcmp(a->path, b->path);
}

static void count_ending(GHashTable *counts, const struct spool *spool, uint32_t root,
			 const struct spool_file *file)
{
	struct spool_ending first = { root, file->path ? file->path : "", 1,
				      advise(spool, root, file) };
	struct spool_ending *known = g_hash_table_lookup(counts, &first);

	if (known)
		known->samples++;
	else
		g_hash_table_add(counts, g_memdup2(&first, sizeof(first)));
}

static void append_ending(void *ending, G_GNUC_UNUSED void *value, void *endings)
{
	g_array_append_vals(endings, ending, 1);
}

static int compare_endings(const void *left, const void *right)
{
	const struct spool_ending *a = left, *b = right;

	if (a->root != b->root)
		return a->root < b->root ? -1 : 1;
	if (a->samples != b->samples)
		return a->samples > b->samples ? -1 : 1;
	return strcmp(a->path, b->path);
}

GArray *spool_endings(const struct spool *spool)
{
	g_autoptr(GHashTable) counts =
		g_hash_table_new_full(hash_ending, is_same_ending, g_free, NULL);
	GArray *endings = g_array_new(FALSE, FALSE, sizeof(struct spool_ending));
	g_autofree uint32_t *files = outermost_files(spool);

	for (size_t i = 0; i < spool->samples->len; i++) {
		uint32_t stack = spool_sample_at(spool, i)->stack;
		uint32_t root = spool_node_at(spool, stack)->root;

		if (spool_root_is_incomplete(root))
			count_ending(counts, spool, root,
				     &spool_file_at(spool, files[stack])->file);
	}
	g_hash_table_foreach(counts, append_ending, endings);
	g_array_sort(endings, compare_endings);
	return endings;
}
