// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "incomplete.h"

#include <string.h>

#include "base/sort.h"
#include "base/table.h"

bool spool_is_from_perf(const struct spool *spool)
{
	return !strcmp(spool->info.source, "perf");
}

static const char *usual_advice(const struct spool *spool, uint32_t root)
{
	bool is_imported = !strcmp(spool->info.source, SPOOL_SOURCE_PERF_DATA);

	if (root == SPOOL_ROOT_STACK_SIZE && is_imported)
		return "deeper than perf's copy; use `perf record --call-graph dwarf,65528`";
	if (root == SPOOL_ROOT_FRAME_POINTERS && is_imported)
		return "`perf record -g` can skip callers unnoticed; use `--call-graph dwarf`";
	if (root == SPOOL_ROOT_FOREIGN_STACK && is_imported)
		return "the callers are on another stack, and perf copies one; use `perf record -g`";
	if (root == SPOOL_ROOT_FILE_UNREADABLE && is_imported)
		return "the binary that ran was not found; name its folder with --debug-dir, and import again";
	if (root == SPOOL_ROOT_STACK_SIZE && spool_is_from_perf(spool))
		return "deeper than the copy, which --source perf holds to 64 KiB; record through the module";
	if (root == SPOOL_ROOT_FOREIGN_STACK && spool_is_from_perf(spool))
		return "the callers are on another stack, and --source perf copies one; record through the module";
	return spool_roots[root].advice;
}

const char *spool_root_advice(const struct spool *spool, const GArray *endings, uint32_t root)
{
	const char *usual = usual_advice(spool, root), *commonest = NULL;

	for (size_t i = 0; i < endings->len; i++) {
		const struct spool_ending *ending = spool_ending_at(endings, i);

		if (ending->root == root && ending->advice == usual)
			return usual;
		if (ending->root == root && !commonest)
			commonest = ending->advice;
	}
	return commonest ?: usual;
}

/* What a stack shows of the code that it runs through. */
struct origin {
	uint32_t outermost_file;       /* 0 if it has no frame */
	uint32_t generated_file;       /* of its innermost generated frame, or 0 */
	const struct runtime *runtime; /* one whose own code is in it, or NULL */
};

struct origins {
	const struct spool *spool;
	const struct runtime **of_files, **of_processes;
	struct origin *of_nodes;
};

/* An interpreter's frames are put into a stack, and so are never where a walk ends. */
static const struct runtime *runtime_of_code(const char *path)
{
	const struct runtime *runtime = runtime_of_frames(path);

	return runtime && !runtime->interpreter ? runtime : runtime_of_file(path);
}

static struct origins *find_origins(struct pool *pool, const struct spool *spool)
{
	struct origins *origins = pool_new0(pool, struct origins, 1);

	origins->spool = spool;
	origins->of_files = pool_new0(pool, const struct runtime *, spool->files->len);
	origins->of_processes = pool_new0(pool, const struct runtime *, spool->processes->len);
	origins->of_nodes = pool_new0(pool, struct origin, spool->nodes->len);
	for (uint32_t id = 1; id < spool->files->len; id++)
		origins->of_files[id] = runtime_of_code(spool_file_at(spool, id)->file.path);
	for (uint32_t id = 1; id < spool->processes->len; id++)
		origins->of_processes[id] = runtime_of_file(spool_process_at(spool, id)->exe);

	for (uint32_t id = 1; id < spool->nodes->len; id++) {
		const struct spool_node *node = spool_node_at(spool, id);
		struct origin *origin = &origins->of_nodes[id];
		uint32_t file;

		if (!node->depth)
			continue;
		file = spool_frame_at(spool, node->frame)->file;
		*origin = origins->of_nodes[node->parent];
		origin->outermost_file = origin->outermost_file ?: file;
		origin->runtime = origins->of_files[file] ?: origin->runtime;
		if (spool_file_is_generated(&spool_file_at(spool, file)->file))
			origin->generated_file = file;
	}
	return origins;
}

/* NULL if the stack has nothing to do with one. */
static const struct runtime *runtime_of(const struct origins *origins, uint32_t thread,
					uint32_t stack)
{
	const struct origin *origin = &origins->of_nodes[stack];
	uint32_t process = spool_thread_at(origins->spool, thread)->process;

	if (origin->runtime || origins->of_processes[process])
		return origin->runtime ?: origins->of_processes[process];
	return origin->generated_file ? &runtime_jit : NULL;
}

/* Nobody rebuilds a runtime, but a library that one has loaded gets the usual advice. */
static const char *advise(const struct origins *origins, uint32_t thread, uint32_t stack)
{
	const struct spool *spool = origins->spool;
	const struct runtime *runtime = runtime_of(origins, thread, stack);
	uint32_t root = spool_node_at(spool, stack)->root;
	uint32_t file = origins->of_nodes[stack].outermost_file;
	bool is_cut = root == SPOOL_ROOT_NO_UNWIND_INFO || root == SPOOL_ROOT_BAD_UNWIND_INFO;

	if (runtime && root == SPOOL_ROOT_GUESSED)
		return runtime->if_guessed;
	if (runtime && is_cut &&
	    (origins->of_files[file] || spool_file_is_generated(&spool_file_at(spool, file)->file)))
		return runtime->if_cut;
	return usual_advice(spool, root);
}

/* By path, because one path can be several files: a rebuilt program, or each process's [anon]. */
static void count_ending(GArray *endings, struct table *places, const struct origins *origins,
			 const struct spool_sample *sample)
{
	const struct spool *spool = origins->spool;
	struct spool_ending ending = { .root = spool_node_at(spool, sample->stack)->root };
	uint32_t file = origins->of_nodes[sample->stack].outermost_file, *place;

	if (!spool_root_is_incomplete(ending.root))
		return;
	ending.path = g_string_chunk_insert_const(spool->strings,
						  spool_file_at(spool, file)->file.path ?: "");
	ending.advice = advise(origins, sample->thread, sample->stack);
	place = table_id(places, &ending, sizeof(ending));
	if (!*place)
		*place = g_array_append_val(endings, ending)->len;
	spool_ending_at(endings, *place - 1)->samples++;
}

static int compare_endings(const void *left, const void *right)
{
	const struct spool_ending *a = left, *b = right;

	if (a->root != b->root || a->samples != b->samples)
		return COMPARE(a->root, b->root) ?: COMPARE(b->samples, a->samples);
	return strcmp(a->path, b->path) ?: strcmp(a->advice, b->advice);
}

GArray *spool_endings(const struct spool *spool, enum codec_id codec)
{
	g_auto(table_t) places = { 0 };
	GArray *endings = g_array_new(FALSE, FALSE, sizeof(struct spool_ending));
	g_autoptr(pool_t) pool = pool_new();
	const struct origins *origins = find_origins(pool, spool);

	for (size_t i = 0; i < spool_count(spool, codec); i++)
		count_ending(endings, &places, origins, spool_event_at(spool, codec, i));
	g_array_sort(endings, compare_endings);
	return endings;
}

static void note_generator(const struct runtime **generators, const struct origins *origins,
			   const struct spool_sample *sample)
{
	const struct runtime **known = &generators[origins->of_nodes[sample->stack].generated_file];

	if (!*known || *known == &runtime_jit)
		*known = runtime_of(origins, sample->thread, sample->stack);
}

const struct runtime **spool_generators(const struct spool *spool)
{
	const struct runtime **generators = g_new0(const struct runtime *, spool->files->len);
	g_autoptr(pool_t) pool = pool_new();
	const struct origins *origins = find_origins(pool, spool);

	for (enum codec_id codec = 0; codec < CODEC_COUNT; codec++)
		for (size_t i = 0; i < spool_count(spool, codec); i++)
			note_generator(generators, origins, spool_event_at(spool, codec, i));
	/* Code that only calls other generated code has the same maker. */
	for (uint32_t id = spool->nodes->len; --id;) {
		uint32_t file = origins->of_nodes[id].generated_file;
		uint32_t caller =
			origins->of_nodes[spool_node_at(spool, id)->parent].generated_file;

		generators[caller] = generators[caller] ?: generators[file];
	}
	return generators;
}
