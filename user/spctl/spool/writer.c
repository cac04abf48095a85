// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/writer.h"

#include "base/batch.h"
#include "base/nodes.h"
#include "base/table.h"
#include "spool/blocks.h"
#include "spool/checkpoint.h"
#include "spool/chunk.h"
#include "spool/mirror.h"
#include "spool/waits.h"

#define CACHE_BYTES (4u << 20)
#define CACHE_RECORDS 12000
#define MAX_NODE_SLOTS (1 << 20)
#define CACHE_STACKS 50000
/* Most stacks are whole. */
#define OTHER_ROOTS_SHARE 8
#define MIN_STALE_FRAMES 50000
#define RECENT_THREADS 256

struct written_frame {
	uint64_t offset;
	uint32_t id;
};

struct written_file {
	enum spool_file_kind kind;
	char *path;
	uint64_t last_offset;
	uint64_t based_in; /* the last chunk that was given that as a base */
	GArray *frames;	   /* struct written_frame */
};

/* Things of one kind, numbered in the order of their first appearance. */
struct interned {
	struct table table;
	uint32_t count;
	uint32_t highest_referenced;
};

struct recent_thread {
	uint32_t id;
	uint32_t process;
	uint32_t tid;
	uint64_t cgroup_id; /* 0 while its path is unknown */
	char comm[20];
};

struct spool_writer {
	struct chunk_writer out;
	struct buffer streams[STREAM_COUNT];
	struct buffer scratch;
	GHashTable *files; /* struct written_file, by id, until it is forgotten */
	uint32_t file_count;
	size_t stale_frames; /* of those in the table: nobody needs them to keep their ids */
	struct interned frames, processes, threads, labels;
	struct node_table nodes; /* a root has no parent, and its reason in place of a frame */
	uint32_t highest_node;
	struct table stack_caches[SPOOL_ROOT_COUNT]; /* spare a search for each frame */
	struct recent_thread recent_threads[RECENT_THREADS];
	uint64_t sample_ns, usual_weight;
	uint64_t clocks[SPOOL_CLOCKS];
	uint64_t clocks_based_in[SPOOL_CLOCKS];
	struct wait_coder waits;
	struct block_coder blocks;
	struct spool_mirror *mirror; /* or NULL */
	struct checkpoint_writer checkpoints;
	uint64_t samples, wait_count, span_locations, tracks;
	uint64_t unstored, flushed_unstored;
};

static struct buffer *begin_record(struct spool_writer *writer)
{
	writer->scratch.size = 0;
	return &writer->scratch;
}

static G_GNUC_NO_INLINE void end_record(struct spool_writer *writer, enum record_kind kind)
{
	buffer_put_item(&writer->streams[STREAM_RECORDS], kind, &writer->scratch);
}

/*
 * Like end_record(), unless an equal record is remembered. Request ids and short processes never
 * end, so a full table starts afresh, and what is still in use is written again under a new id.
 */
static uint32_t intern_record(struct spool_writer *writer, enum record_kind kind,
			      struct interned *known)
{
	uint32_t *id = table_id(&known->table, writer->scratch.data, writer->scratch.size);

	if (*id)
		return *id;
	*id = ++known->count;
	end_record(writer, kind);
	if (known->table.used > CACHE_RECORDS || known->table.keys.size > CACHE_BYTES)
		table_release(&known->table);
	return known->count;
}

static void add_info(struct spool_writer *writer, const struct spool_info *info)
{
	struct buffer *record = begin_record(writer);

	buffer_put_string(record, info->source);
	buffer_put_string(record, info->event);
	buffer_put_number(record, info->period);
	buffer_put_number(record, info->sample_ns);
	buffer_put_number(record, info->time_estimated);
	buffer_put_number(record, info->stack_size);
	buffer_put_string(record, info->host);
	buffer_put_string(record, info->boot_id);
	buffer_put_string(record, info->kernel);
	buffer_put_string(record, info->arch);
	buffer_put_string(record, info->command);
	buffer_put_number(record, info->start_ns);
	buffer_put_number(record, info->start_epoch_ns);
	buffer_put_string(record, info->unwind);
	buffer_put_number(record, info->off_cpu);
	buffer_put_number(record, info->tag_count);
	for (size_t i = 0; i < info->tag_count; i++) {
		buffer_put_string(record, info->tags[i].key);
		buffer_put_string(record, info->tags[i].value);
	}
	if (info->heap)
		buffer_put_number(record, info->heap);
	checkpoint_writer_init(&writer->checkpoints, record, info->start_ns);
	end_record(writer, RECORD_INFO);
}

static void free_written_file(void *data)
{
	struct written_file *file = data;

	g_free(file->path);
	g_array_unref(file->frames);
	g_free(file);
}

struct spool_writer *spool_writer_new(int fd, const char *name, const struct spool_info *info,
				      GError **error)
{
	struct spool_writer *writer = g_new0(struct spool_writer, 1);

	chunk_writer_init(&writer->out, fd, name);
	writer->files = g_hash_table_new_full(NULL, NULL, NULL, free_written_file);
	node_table_init(&writer->nodes, MAX_NODE_SLOTS);
	writer->sample_ns = info->sample_ns;
	writer->usual_weight = info->sample_ns ?: info->period;
	for (int i = 0; i < SPOOL_CLOCKS; i++)
		writer->clocks[i] = info->start_ns;
	add_info(writer, info);
	if (spool_flush(writer, NULL, error))
		return writer;
	spool_writer_free(writer);
	return NULL;
}

static struct written_file *written_file(struct spool_writer *writer, uint32_t id)
{
	struct written_file *file = g_hash_table_lookup(writer->files, GUINT_TO_POINTER(id));

	g_assert(file);
	return file;
}

void spool_writer_free(struct spool_writer *writer)
{
	if (!writer)
		return;
	chunk_writer_release(&writer->out);
	for (int i = 0; i < STREAM_COUNT; i++)
		buffer_release(&writer->streams[i]);
	buffer_release(&writer->scratch);
	checkpoint_writer_release(&writer->checkpoints);
	g_hash_table_unref(writer->files);
	table_release(&writer->frames.table);
	node_table_release(&writer->nodes);
	table_release(&writer->processes.table);
	table_release(&writer->threads.table);
	table_release(&writer->labels.table);
	for (int i = 0; i < SPOOL_ROOT_COUNT; i++)
		table_release(&writer->stack_caches[i]);
	g_free(writer);
}

uint32_t spool_add_file(struct spool_writer *writer, const struct spool_file *file)
{
	struct buffer *record = begin_record(writer);
	struct written_file written = {
		.kind = file->kind,
		.path = g_strdup(file->path),
		.frames = g_array_new(FALSE, FALSE, sizeof(struct written_frame)),
	};

	buffer_put_number(record, file->kind);
	buffer_put_string(record, file->path);
	buffer_put_bytes(record, file->build_id, file->build_id_size);
	buffer_put_number(record, file->segment_count);
	for (size_t i = 0; i < file->segment_count; i++) {
		buffer_put_number(record, file->segments[i].offset);
		buffer_put_number(record, file->segments[i].address);
		buffer_put_number(record, file->segments[i].size);
	}
	if (file->uid) {
		buffer_put_number(record, file->uid);
		buffer_put_number(record, file->gid);
	}
	end_record(writer, RECORD_FILE);
	g_hash_table_insert(writer->files, GUINT_TO_POINTER(++writer->file_count),
			    g_memdup2(&written, sizeof(written)));
	return writer->file_count;
}

static uint32_t *frame_slot(struct spool_writer *writer, uint32_t file, uint64_t offset)
{
	uint64_t key[] = { file, offset };

	return table_id(&writer->frames.table, key, sizeof(key));
}

/* Once most of the table is stale, it is made anew from the files that are left. */
static void note_stale_frames(struct spool_writer *writer, size_t count)
{
	const struct written_file *file;
	GHashTableIter files;
	void *id;

	writer->stale_frames += count;
	if (writer->stale_frames < MAX(MIN_STALE_FRAMES, writer->frames.table.used / 2))
		return;
	writer->stale_frames = 0;
	table_release(&writer->frames.table);
	for (g_hash_table_iter_init(&files, writer->files);
	     g_hash_table_iter_next(&files, &id, (void **)&file);) {
		const struct written_frame *frames = (const void *)file->frames->data;

		for (size_t i = 0; file->kind != SPOOL_FILE_ANONYMOUS && i < file->frames->len; i++)
			*frame_slot(writer, GPOINTER_TO_UINT(id), frames[i].offset) = frames[i].id;
	}
}

void spool_forget_file(struct spool_writer *writer, uint32_t id)
{
	const struct written_file *file = written_file(writer, id);
	size_t interned = file->kind == SPOOL_FILE_ANONYMOUS ? 0 : file->frames->len;

	g_hash_table_remove(writer->files, GUINT_TO_POINTER(id));
	note_stale_frames(writer, interned);
}

uint32_t spool_add_process(struct spool_writer *writer, const struct spool_process *process)
{
	struct buffer *record = begin_record(writer);

	buffer_put_number(record, process->pid);
	buffer_put_string(record, process->exe);
	buffer_put_string(record, process->cmdline);
	return intern_record(writer, RECORD_PROCESS, &writer->processes);
}

uint32_t spool_add_frame(struct spool_writer *writer, uint32_t file, uint64_t offset)
{
	struct written_file *owner = written_file(writer, file);
	struct written_frame frame = { offset, ++writer->frames.count };

	if (owner->based_in != writer->checkpoints.chunk)
		checkpoint_put_offset(writer->streams, file, owner->last_offset);
	owner->based_in = writer->checkpoints.chunk;
	buffer_put_number(&writer->streams[STREAM_FRAME_FILES], file);
	buffer_put_difference(&writer->streams[STREAM_FRAME_OFFSETS], offset - owner->last_offset);
	owner->last_offset = offset;
	g_array_append_val(owner->frames, frame);
	return frame.id;
}

uint32_t spool_intern_frame(struct spool_writer *writer, uint32_t file, uint64_t offset)
{
	uint32_t *slot = frame_slot(writer, file, offset), id;
	struct written_file *owner;

	if (*slot)
		return *slot;
	id = *slot = spool_add_frame(writer, file, offset);
	owner = written_file(writer, file);
	/* An address in no file gets no name, and a target can make up any number of them. */
	if (owner->kind == SPOOL_FILE_ANONYMOUS) {
		g_array_set_size(owner->frames, owner->frames->len - 1);
		note_stale_frames(writer, 1);
	}
	return id;
}

static G_GNUC_NO_INLINE uint32_t intern_thread(struct spool_writer *writer,
					       const struct spool_thread *thread)
{
	struct buffer *record = begin_record(writer);

	buffer_put_number(record, thread->process);
	buffer_put_number(record, thread->tid);
	buffer_put_string(record, thread->comm);
	buffer_put_string(record, thread->cgroup);
	return intern_record(writer, RECORD_THREAD, &writer->threads);
}

uint32_t spool_intern_thread(struct spool_writer *writer, const struct spool_thread *thread)
{
	struct recent_thread *recent = &writer->recent_threads[thread->tid % RECENT_THREADS];
	bool has_cgroup = thread->cgroup && *thread->cgroup;
	uint64_t cgroup_id = has_cgroup ? thread->cgroup_id : 0;

	if (has_cgroup && !cgroup_id)
		return intern_thread(writer, thread);
	if (recent->tid != thread->tid || recent->process != thread->process ||
	    recent->cgroup_id != cgroup_id || strcmp(recent->comm, thread->comm) != 0) {
		bool fits = g_strlcpy(recent->comm, thread->comm, sizeof(recent->comm)) <
			    sizeof(recent->comm);

		recent->id = intern_thread(writer, thread);
		recent->process = fits ? thread->process : 0;
		recent->tid = thread->tid;
		recent->cgroup_id = cgroup_id;
	}
	return recent->id;
}

static uint32_t intern_root(struct spool_writer *writer, enum spool_root root)
{
	struct buffer *paths = &writer->streams[STREAM_PATHS];
	uint32_t id = node_table_slot(&writer->nodes, 0, root)->id;

	if (id)
		return id;
	buffer_put_number(paths, 0);
	buffer_put_number(paths, root);
	buffer_put_number(paths, 0);
	return node_table_add(&writer->nodes, 0, root);
}

/* Writes the frames that lie beyond the longest known stack with the same beginning. */
static G_GNUC_NO_INLINE uint32_t add_path(struct spool_writer *writer, uint32_t node,
					  const uint32_t *frames, size_t count, uint32_t *nodes)
{
	buffer_put_number(&writer->streams[STREAM_PATHS], writer->nodes.count + 1 - node);
	buffer_put_number(&writer->streams[STREAM_PATHS], count);
	for (size_t i = 0; i < count; i++)
		buffer_put_reference(&writer->streams[STREAM_PATH_FRAMES], frames[i],
				     &writer->frames.highest_referenced);
	while (count--) {
		node = node_table_add(&writer->nodes, node, frames[count]);
		if (nodes)
			nodes[count] = node;
	}
	return node;
}

uint32_t spool_extend_stack(struct spool_writer *writer, uint32_t base_node, const uint32_t *frames,
			    size_t count, uint32_t *nodes)
{
	const struct node_table table = writer->nodes;
	uint32_t node = base_node;

	for (; count; count--) {
		uint32_t child = node_table_slot(&table, node, frames[count - 1])->id;

		if (!child)
			return add_path(writer, node, frames, count, nodes);
		node = child;
		if (nodes)
			nodes[count - 1] = node;
	}
	return node;
}

uint32_t spool_intern_leaf(struct spool_writer *writer, uint32_t parent, uint32_t frame)
{
	return node_table_slot(&writer->nodes, parent, frame)->id
		       ?: add_path(writer, parent, &frame, 1, NULL);
}

uint32_t spool_intern_stack(struct spool_writer *writer, enum spool_root root,
			    const uint32_t *frames, size_t count)
{
	struct table *cache;
	uint32_t *id;
	size_t share;

	if (!count)
		return intern_root(writer, root);
	if (count > SPOOL_DEPTH_MAX) {
		root = SPOOL_ROOT_STACK_SIZE;
		count = SPOOL_DEPTH_MAX;
	}
	cache = &writer->stack_caches[root];
	share = root == SPOOL_ROOT_COMPLETE ? 1 : OTHER_ROOTS_SHARE;
	if (cache->keys.size * share > CACHE_BYTES || cache->used * share > CACHE_STACKS)
		table_release(cache);
	id = table_id(cache, frames, count * sizeof(*frames));
	if (!*id)
		*id = spool_extend_stack(writer, intern_root(writer, root), frames, count, NULL);
	return *id;
}

uint32_t spool_node_count(const struct spool_writer *writer)
{
	return writer->nodes.count;
}

static void encode_labels(struct buffer *record, enum spool_label_state state,
			  const struct spool_label *labels, size_t count)
{
	size_t room = 2 * NUMBER_SIZE_MAX * (count + 1);
	uint8_t *next;

	for (size_t i = 0; i < count; i++)
		room += (size_t)labels[i].key_size + labels[i].value_size;
	next = encode_number(encode_number(buffer_reserve(record, room), state), count);
	for (size_t i = 0; i < count; i++) {
		next = encode_bytes(next, labels[i].key, labels[i].key_size);
		next = encode_bytes(next, labels[i].value, labels[i].value_size);
	}
	record->size = next - record->data;
}

uint32_t spool_intern_labels(struct spool_writer *writer, enum spool_label_state state,
			     const struct spool_label *labels, size_t count)
{
	encode_labels(begin_record(writer), state, labels, count);
	return intern_record(writer, RECORD_LABELS, &writer->labels);
}

uint32_t spool_add_labels(struct spool_writer *writer, const struct spool_label *labels,
			  size_t count)
{
	encode_labels(begin_record(writer), SPOOL_LABELS_READ, labels, count);
	end_record(writer, RECORD_LABELS);
	return ++writer->labels.count;
}

void spool_add_sample(struct spool_writer *writer, const struct spool_sample *sample)
{
	uint64_t *clock = &writer->clocks[sample->cpu % SPOOL_CLOCKS];
	uint64_t *based_in = &writer->clocks_based_in[sample->cpu % SPOOL_CLOCKS];
	struct buffer *streams = writer->streams;

	if (G_UNLIKELY(*based_in != writer->checkpoints.chunk)) {
		checkpoint_put_clock(&writer->checkpoints, streams, sample->cpu, *clock);
		*based_in = writer->checkpoints.chunk;
	}
	writer->samples++;
	buffer_put_number(&streams[STREAM_SAMPLE_CPUS], sample->cpu);
	buffer_put_difference(&streams[STREAM_SAMPLE_TIMES],
			      sample->time_ns - *clock - writer->sample_ns);
	*clock = sample->time_ns;
	buffer_put_reference(&streams[STREAM_SAMPLE_THREADS], sample->thread,
			     &writer->threads.highest_referenced);
	buffer_put_reference(&streams[STREAM_SAMPLE_STACKS], sample->stack, &writer->highest_node);
	buffer_put_reference(&streams[STREAM_SAMPLE_LABELS], sample->labels,
			     &writer->labels.highest_referenced);
}

void spool_add_weighted_sample(struct spool_writer *writer, const struct spool_sample *sample,
			       uint64_t weight)
{
	spool_add_sample(writer, sample);
	buffer_put_difference(&writer->streams[STREAM_SAMPLE_WEIGHTS],
			      weight - writer->usual_weight);
}

void spool_add_wait(struct spool_writer *writer, const struct spool_wait *wait)
{
	writer->wait_count++;
	encode_wait(&writer->waits, writer->streams, wait);
}

uint64_t spool_add_block(struct spool_writer *writer, const struct spool_block *block)
{
	return encode_block(&writer->blocks, writer->streams, block);
}

void spool_end_block(struct spool_writer *writer, uint64_t number, uint64_t time_ns,
		     enum spool_block_end how)
{
	encode_block_end(&writer->blocks, writer->streams, number, time_ns, how);
}

void spool_add_lifetime(struct spool_writer *writer, const struct spool_lifetime *lifetime)
{
	encode_lifetime(begin_record(writer), lifetime);
	end_record(writer, RECORD_LIFETIME);
}

void spool_add_blind_spot(struct spool_writer *writer, const struct spool_blind_spot *spot)
{
	encode_blind_spot(begin_record(writer), spot);
	end_record(writer, RECORD_BLIND_SPOT);
}

void spool_add_resident(struct spool_writer *writer, const struct spool_resident *resident)
{
	struct buffer *record = begin_record(writer);

	buffer_put_number(record, resident->time_ns);
	buffer_put_number(record, resident->anonymous);
	buffer_put_number(record, resident->shared);
	end_record(writer, RECORD_RESIDENT);
}

void spool_set_mirror(struct spool_writer *writer, struct spool_mirror *mirror)
{
	writer->mirror = mirror;
}

void spool_add_record(struct spool_writer *writer, enum record_kind kind,
		      const struct buffer *record)
{
	writer->span_locations += kind == RECORD_SPAN_LOCATION;
	writer->tracks += kind == RECORD_TRACK;
	buffer_put_item(&writer->streams[STREAM_RECORDS], kind, record);
}

void spool_add_note(struct spool_writer *writer, const char *text)
{
	buffer_put_string(begin_record(writer), text);
	end_record(writer, RECORD_NOTE);
}

void spool_count_unstored(struct spool_writer *writer, uint64_t samples)
{
	buffer_put_number(begin_record(writer), writer->unstored += samples);
	end_record(writer, RECORD_UNSTORED);
}

static void add_counters(struct spool_writer *writer, const struct spool_counters *counters)
{
	struct buffer *record = begin_record(writer);

	for (size_t i = 0; i < SPOOL_COUNTERS_STORED; i++)
		buffer_put_number(record, ((const uint64_t *)counters)[i]);
	end_record(writer, RECORD_COUNTERS);
}

static bool write_chunk(struct spool_writer *writer, enum chunk_kind kind, GError **error)
{
	const struct checkpoint next = {
		.samples = writer->samples,
		.waits = writer->wait_count,
		.defined = { [TABLE_FILES] = writer->file_count,
			     [TABLE_FRAMES] = writer->frames.count,
			     [TABLE_NODES] = writer->nodes.count,
			     [TABLE_PROCESSES] = writer->processes.count,
			     [TABLE_THREADS] = writer->threads.count,
			     [TABLE_LABEL_SETS] = writer->labels.count,
			     [TABLE_SPAN_LOCATIONS] = writer->span_locations,
			     [TABLE_TRACKS] = writer->tracks },
		.highest_frame = writer->frames.highest_referenced,
		.highest_thread = writer->threads.highest_referenced,
		.highest_node = writer->highest_node,
		.highest_labels = writer->labels.highest_referenced,
		.wait_coder = writer->waits,
	};

	if (writer->mirror)
		mirror_take(writer->mirror, kind, writer->streams);
	checkpoint_put(&writer->checkpoints, kind, writer->streams, &next);
	writer->flushed_unstored = writer->unstored;
	return chunk_write(&writer->out, kind, writer->streams, error);
}

struct buffer *spool_unwritten(struct spool_writer *writer)
{
	return &writer->out.pending;
}

uint64_t spool_flushed_samples(const struct spool_writer *writer)
{
	return writer->checkpoints.start.samples + writer->flushed_unstored;
}

bool spool_flush(struct spool_writer *writer, const struct spool_counters *counters, GError **error)
{
	if (counters)
		add_counters(writer, counters);
	for (int i = 0; i < STREAM_COUNT; i++)
		if (writer->streams[i].size)
			return write_chunk(writer, CHUNK_DATA, error);
	return true;
}

struct symbol_batch *spool_frames_of(struct spool_writer *writer, uint32_t file)
{
	const GArray *frames = written_file(writer, file)->frames;
	struct symbol_batch *batch = symbol_batch_new();

	for (size_t i = 0; i < frames->len; i++) {
		struct written_frame *frame = &g_array_index(frames, struct written_frame, i);

		symbol_batch_add(batch, frame->offset, frame->id);
	}
	return batch;
}

bool spool_write_batch(struct spool_writer *writer, uint32_t file, const struct symbol_batch *batch,
		       GError **error)
{
	if (batch->problem) {
		g_autofree char *note =
			g_strdup_printf("names may be missing for %s: %s",
					written_file(writer, file)->path, batch->problem);

		spool_add_note(writer, note);
	}
	/* Names may only refer to frames that are in the file already. */
	if (!spool_flush(writer, NULL, error))
		return false;
	if (!written_file(writer, file)->frames->len && !batch->queries->len)
		return true;
	checkpoint_put_file(writer->streams, written_file(writer, file)->kind,
			    written_file(writer, file)->path);
	encode_names(writer->streams, file, writer->frames.count, batch);
	return write_chunk(writer, CHUNK_NAMES, error);
}

bool spool_finish(struct spool_writer *writer, GError **error)
{
	return spool_flush(writer, NULL, error) && write_chunk(writer, CHUNK_END, error);
}
