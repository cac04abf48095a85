// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/mirror.h"

#include "spool/decode/decode.h"

struct spool_mirror {
	struct decoder decoder;
	size_t text_bytes;
};

struct spool_mirror *mirror_new(void)
{
	struct spool_mirror *mirror = g_new0(struct spool_mirror, 1);

	mirror->decoder = (struct decoder){ .spool = spool_new(), .has_info = true };
	return mirror;
}

void mirror_free(struct spool_mirror *mirror)
{
	spool_free(mirror->decoder.spool);
	g_free(mirror);
}

void mirror_take(struct spool_mirror *mirror, enum chunk_kind kind,
		 const struct buffer streams[STREAM_COUNT])
{
	static const enum stream_kind defining[] = {
		STREAM_RECORDS, STREAM_FRAME_FILES,	 STREAM_FRAME_OFFSETS,
		STREAM_PATHS,	STREAM_PATH_FRAMES,	 STREAM_STRINGS,
		STREAM_NAMES,	STREAM_IDENTITY_STRINGS, STREAM_IDENTITIES,
	};
	struct cursor cursors[STREAM_COUNT];
	const char *problem = NULL;

	for (int i = 0; i < STREAM_COUNT; i++)
		cursors[i] = (struct cursor){ .problem = &problem };
	for (size_t i = 0; i < G_N_ELEMENTS(defining); i++) {
		cursors[defining[i]].next = streams[defining[i]].data;
		cursors[defining[i]].left = streams[defining[i]].size;
	}
	mirror->text_bytes += streams[STREAM_RECORDS].size + streams[STREAM_STRINGS].size +
			      streams[STREAM_IDENTITY_STRINGS].size;
	decode_chunk(&mirror->decoder, kind, cursors);
	g_array_set_size(mirror->decoder.spool->lifetimes, 0);
	g_assert_cmpstr(problem, ==, NULL);
}

size_t mirror_memory(const struct spool_mirror *mirror)
{
	const struct spool *spool = mirror->decoder.spool;

	return 2 * mirror->text_bytes + spool->nodes->len * sizeof(struct spool_node) +
	       spool->frames->len * sizeof(struct spool_frame) +
	       spool->lines->len * sizeof(struct symbol_line) +
	       spool->labels->len * sizeof(struct spool_label) +
	       spool->label_sets->len * sizeof(struct spool_label_set);
}

struct carried_file {
	uint32_t id;
	struct symbol_batch *names; /* NULL if the caller names it */
	bool lacks_names; /* they came too late for the mirror, so a report looks for them */
};

struct carrier {
	struct pool *pool;
	const struct spool *from;
	struct spool_writer *writer;
	mirror_file_finder *find_file;
	void *data;

	/* By the old ids; 0 until they are needed. */
	struct carried_file *files;
	uint32_t *frames, *nodes, *threads, *label_sets;
};

struct carrier *carrier_new(const struct spool_mirror *mirror, struct spool_writer *writer,
			    mirror_file_finder *find_file, void *data)
{
	const struct spool *from = mirror->decoder.spool;
	struct pool *pool = pool_new();
	struct carrier *carrier = pool_new0(pool, struct carrier, 1);

	*carrier = (struct carrier){
		.pool = pool,
		.from = from,
		.writer = writer,
		.find_file = find_file,
		.data = data,
		.files = pool_new0(pool, struct carried_file, from->files->len),
		.frames = pool_new0(pool, uint32_t, from->frames->len),
		.nodes = pool_new0(pool, uint32_t, from->nodes->len),
		.threads = pool_new0(pool, uint32_t, from->threads->len),
		.label_sets = pool_new0(pool, uint32_t, from->label_sets->len),
	};
	return carrier;
}

static struct carried_file *move_file(struct carrier *carrier, uint32_t id)
{
	struct carried_file *file = &carrier->files[id];

	if (!file->id)
		file->id = carrier->find_file(carrier->data, id);
	if (!file->id) {
		file->id = spool_add_file(carrier->writer, &spool_file_at(carrier->from, id)->file);
		file->names = pool_own(carrier->pool, symbol_batch_new(), symbol_batch_free);
	}
	return file;
}

static uint32_t move_frame(struct carrier *carrier, uint32_t id)
{
	const struct spool_frame *frame = spool_frame_at(carrier->from, id);
	struct carried_file *file = move_file(carrier, frame->file);
	uint32_t *moved = &carrier->frames[id];

	if (*moved)
		return *moved;
	if (!file->names)
		return *moved = spool_intern_frame(carrier->writer, file->id, frame->offset);
	*moved = spool_add_frame(carrier->writer, file->id, frame->offset);
	file->lacks_names |= spool_frame_awaits_name(carrier->from, id);
	symbol_batch_add(file->names, frame->offset, *moved);
	for (uint32_t i = 0; i < frame->line_count; i++)
		batch_append(file->names, file->names->queries->len - 1,
			     spool_line_at(carrier->from, frame->first_line + i));
	return *moved;
}

static uint32_t move_stack(struct carrier *carrier, uint32_t stack)
{
	g_autoptr(GArray) new_ones = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	uint32_t *nodes = carrier->nodes;

	for (uint32_t id = stack; id && !nodes[id]; id = spool_node_at(carrier->from, id)->parent)
		g_array_append_val(new_ones, id);
	for (size_t i = new_ones->len; i--;) {
		uint32_t id = g_array_index(new_ones, uint32_t, i);
		const struct spool_node *node = spool_node_at(carrier->from, id);

		nodes[id] = node->parent ? spool_intern_leaf(carrier->writer, nodes[node->parent],
							     move_frame(carrier, node->frame))
					 : spool_intern_stack(carrier->writer, node->root, NULL, 0);
	}
	return nodes[stack];
}

static uint32_t move_thread(struct carrier *carrier, uint32_t id)
{
	struct spool_thread thread = *spool_thread_at(carrier->from, id);

	thread.process =
		spool_add_process(carrier->writer, spool_process_at(carrier->from, thread.process));
	return spool_intern_thread(carrier->writer, &thread);
}

/* Its scopes stay behind, as they mean nothing without the old spool's spans. */
static uint32_t move_labels(struct carrier *carrier, uint32_t id)
{
	const struct spool_label_set *set = spool_label_set_at(carrier->from, id);

	return spool_intern_labels(carrier->writer, set->state,
				   set->count ? spool_label_at(carrier->from, set->first) : NULL,
				   set->count);
}

void carrier_move(struct carrier *carrier, struct spool_sample *sample)
{
	uint32_t *thread = &carrier->threads[sample->thread];
	uint32_t *labels = &carrier->label_sets[sample->labels];

	sample->thread = *thread = *thread ?: move_thread(carrier, sample->thread);
	sample->labels = *labels = *labels ?: move_labels(carrier, sample->labels);
	sample->stack = carrier->nodes[sample->stack] ?: move_stack(carrier, sample->stack);
}

bool carrier_finish(struct carrier *carrier, GError **error)
{
	bool sound = true;

	for (uint32_t id = 1; sound && id < carrier->from->files->len; id++) {
		const struct carried_file *file = &carrier->files[id];

		if (!file->names)
			continue;
		sound = file->lacks_names ||
			spool_write_batch(carrier->writer, file->id, file->names, error);
		spool_forget_file(carrier->writer, file->id);
	}
	pool_free(carrier->pool);
	return sound;
}
