// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/jit.h"

#include <sys/uio.h>

#include "record/jit_file.h"
#include "spans/spans.h"
#include "symbol/internal.h"

#define MAP_MEMORY (32 << 20)
/* Each holds two descriptors. */
#define MAX_OPEN 128
#define RECENT_PIDS 1024
/* More than this, and the cached sites are more likely dead code than live. */
#define MAX_SITES 200000
/* Segments for which a map outlasts its last sample. */
#define MAX_IDLE 3

struct jit_frame {
	uint64_t address;
	uint32_t id;
	char *name; /* a GRefString; NULL until a line covers the address */
};

struct jit {
	struct spool_writer *writer;
	uint32_t file_id; /* 0 until it is in the present spool */
	uint32_t pid;
	uint64_t image;
	GPtrArray *frames;

	/* The rest goes when it is closed. */
	struct jit_file file;
	struct spans *spans;
	uint64_t began_ns;
	size_t announced; /* how many of the methods that came through ITT the map has */
	struct jit_map *map;
	GTree *latest; /* the frame of each address */
	struct unwind_file *rules;
	uint64_t read_ns; /* the map had all its lines up to then */
	uint64_t sampled_ns;
	unsigned int idle;
	bool behind; /* the last round did not reach the map's end */
};

/* What is known of when a process's present program began. */
struct recent_pid {
	uint32_t pid;
	uint64_t image, began_ns, sampled_ns;
};

struct jits {
	struct spool_writer *writer;
	struct spans *spans;
	GPtrArray *all;
	GHashTable *open; /* by pid */
	struct recent_pid recent[RECENT_PIDS];
	struct recent_pid *sampled;
	struct jit *current; /* NULL until the sample's walk meets generated code */
};

static int compare_addresses(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void free_frame(void *data)
{
	struct jit_frame *frame = data;

	g_clear_pointer(&frame->name, g_ref_string_release);
	g_free(frame);
}

static uint32_t name_site(void *data, uint64_t address)
{
	struct jit *jit = data;
	struct jit_frame *frame = g_tree_lookup(jit->latest, &address);
	bool doubtful;
	char *name = jit_map_find(jit->map, address, &doubtful);

	/* The sample may be of either function, so it gets the one frame that is never named. */
	if (doubtful || jit->behind)
		return spool_intern_frame(jit->writer, jit->file_id, address);
	if (frame && !g_strcmp0(frame->name, name))
		return frame->id;

	frame = g_new(struct jit_frame, 1);
	*frame = (struct jit_frame){ address, spool_add_frame(jit->writer, jit->file_id, address),
				     name ? g_ref_string_acquire(name) : NULL };
	g_ptr_array_add(jit->frames, frame);
	g_tree_replace(jit->latest, &frame->address, frame);
	return frame->id;
}

/* A program that buffers its map, or writes it at exit, names code long after it first ran. */
static void name_earlier_frames(void *data, uint64_t start, uint64_t end, char *name)
{
	const struct jit *jit = data;

	for (GTreeNode *node = g_tree_lower_bound(jit->latest, &start); node;
	     node = g_tree_node_next(node)) {
		struct jit_frame *frame = g_tree_node_value(node);

		if (frame->address >= end)
			break;
		if (!frame->name)
			frame->name = g_ref_string_acquire(name);
	}
}

static ssize_t read_process(void *data, void *bytes, size_t size, uint64_t address)
{
	const struct jit *jit = data;

	return process_vm_readv((pid_t)jit->pid, &(struct iovec){ bytes, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0);
}

static void read_round(struct jit *jit)
{
	bool had_doubts = jit->behind || jit_map_has_reuse(jit->map);

	jit->read_ns = g_get_monotonic_time() * 1000;
	jit_map_begin_round(jit->map);
	jit->behind = !jit_file_read(&jit->file, jit->map);
	spans_feed_code(jit->spans, jit->pid, jit->began_ns, &jit->announced, jit->map);
	if (had_doubts || jit->behind || jit_map_has_reuse(jit->map) ||
	    jit->rules->count > MAX_SITES)
		unwind_file_forget(jit->rules);
}

static void read_the_rest(struct jit *jit)
{
	/* A bound, since the program may still be writing. */
	for (int i = 0; i < 32 && (!i || jit->behind); i++)
		read_round(jit);
}

static void note_refusal(const struct jit *jit)
{
	g_autofree char *note = NULL;

	if (!jit->file.refusal || !jit->file_id)
		return;
	note = g_strdup_printf("process %u's generated code has no names: its /tmp/%s %s", jit->pid,
			       jit->file.name, jit->file.refusal);
	spool_add_note(jit->writer, note);
}

static void close_jit(void *data)
{
	struct jit *jit = data;

	note_refusal(jit);
	jit_file_close(&jit->file);
	jit_map_free(jit->map);
	g_tree_unref(jit->latest);
	unwind_file_free(jit->rules);
}

static void free_jit(void *data)
{
	struct jit *jit = data;

	g_ptr_array_unref(jit->frames);
	g_free(jit);
}

struct jits *jits_new(struct spool_writer *writer, struct spans *spans)
{
	struct jits *jits = g_new0(struct jits, 1);

	jits->writer = writer;
	jits->spans = spans;
	jits->all = g_ptr_array_new_with_free_func(free_jit);
	jits->open = g_hash_table_new_full(NULL, NULL, NULL, close_jit);
	return jits;
}

void jits_free(struct jits *jits)
{
	GHashTableIter open;
	void *jit;

	/* The writer may be gone, and takes no more notes. */
	for (g_hash_table_iter_init(&open, jits->open); g_hash_table_iter_next(&open, NULL, &jit);)
		((struct jit *)jit)->file.refusal = NULL;
	g_hash_table_unref(jits->open);
	g_ptr_array_unref(jits->all);
	g_free(jits);
}

void jits_begin_sample(struct jits *jits, const struct stackpulse_sample *sample)
{
	const struct stackpulse_process *process = sample->process;
	struct recent_pid *recent = &jits->recent[process->pid % RECENT_PIDS];

	if (G_UNLIKELY(recent->image != process->image) && process->image) {
		recent->began_ns = recent->pid == process->pid ? recent->sampled_ns : 0;
		recent->pid = process->pid;
		recent->image = process->image;
		/* What the map says from now on is of the new program. */
		if (recent->began_ns)
			g_hash_table_remove(jits->open, GUINT_TO_POINTER(process->pid));
	}
	recent->sampled_ns = sample->record->header.time;
	jits->sampled = recent;
	jits->current = NULL;
}

static void close_idlest(struct jits *jits)
{
	struct jit *idlest = NULL, *jit;
	GHashTableIter open;

	for (g_hash_table_iter_init(&open, jits->open);
	     g_hash_table_iter_next(&open, NULL, (void **)&jit);)
		if (!idlest || jit->sampled_ns < idlest->sampled_ns)
			idlest = jit;
	if (!idlest)
		return;
	read_round(idlest);
	g_hash_table_remove(jits->open, GUINT_TO_POINTER(idlest->pid));
}

static struct jit *open_jit(struct jits *jits, const struct recent_pid *process)
{
	struct jit *jit = g_new(struct jit, 1);

	if (g_hash_table_size(jits->open) == MAX_OPEN)
		close_idlest(jits);
	*jit = (struct jit){
		.pid = process->pid,
		.image = process->image,
		.spans = jits->spans,
		.began_ns = process->began_ns,
		.frames = g_ptr_array_new_with_free_func(free_frame),
		.map = jit_map_new(MAP_MEMORY, name_earlier_frames, jit),
		.latest = g_tree_new(compare_addresses),
		.rules = unwind_file_new(&(struct unwind_source){
			.read = read_process, .name = name_site, .data = jit }),
	};
	jit_file_open(&jit->file, process->pid, process->began_ns, process->sampled_ns);
	g_ptr_array_add(jits->all, jit);
	g_hash_table_insert(jits->open, GUINT_TO_POINTER(process->pid), jit);
	return jit;
}

static void add_to_spool(struct jit *jit, struct spool_writer *writer)
{
	jit->writer = writer;
	jit->file_id = spool_add_file(
		writer, &(struct spool_file){ .kind = SPOOL_FILE_ANONYMOUS, .path = "[anon]" });
	jit->idle = 0;
}

struct unwind_file *jits_rules(struct jits *jits)
{
	const struct recent_pid *process = jits->sampled;
	struct jit *jit = jits->current;

	if (jit)
		return jit->rules;
	jit = g_hash_table_lookup(jits->open, GUINT_TO_POINTER(process->pid));
	if (!jit || jit->image != process->image)
		jit = open_jit(jits, process);
	if (!jit->file_id)
		add_to_spool(jit, jits->writer);
	jit->sampled_ns = process->sampled_ns;
	if (jit->sampled_ns > jit->read_ns)
		read_round(jit);
	jits->current = jit;
	return jit->rules;
}

static bool write_names(const struct jit *jit, GError **error)
{
	g_autoptr(symbol_batch) batch = symbol_batch_new();

	for (size_t i = 0; i < jit->frames->len; i++) {
		const struct jit_frame *frame = jit->frames->pdata[i];
		g_autofree char *function = NULL, *file = NULL;

		if (!frame->name)
			continue;
		jit_map_split_name(frame->name, &function, &file);
		symbol_batch_add(batch, frame->address, frame->id);
		batch_add_line(batch, batch->queries->len - 1, function, file, 0);
	}
	g_ptr_array_set_size(jit->frames, 0);
	return !batch->queries->len || spool_write_batch(jit->writer, jit->file_id, batch, error);
}

/* Its map stays, but its frames were the spool's. */
static void leave_spool(struct jit *jit)
{
	read_the_rest(jit);
	note_refusal(jit);
	g_tree_remove_all(jit->latest);
	unwind_file_forget(jit->rules);
}

bool jits_write_names(struct jits *jits, GError **error)
{
	GHashTableIter open;
	struct jit *jit;

	for (g_hash_table_iter_init(&open, jits->open);
	     g_hash_table_iter_next(&open, NULL, (void **)&jit);)
		if (jit->file_id)
			leave_spool(jit);
	for (size_t i = 0; i < jits->all->len; i++) {
		jit = jits->all->pdata[i];
		if (!write_names(jit, error))
			return false;
		jit->file_id = 0;
	}
	return true;
}

void jits_renew(struct jits *jits, struct spool_writer *writer)
{
	jits->writer = writer;
	for (size_t i = jits->all->len; i--;) {
		struct jit *jit = jits->all->pdata[i];
		void *pid = GUINT_TO_POINTER(jit->pid);
		bool is_open = g_hash_table_lookup(jits->open, pid) == jit;

		if (is_open && ++jit->idle <= MAX_IDLE)
			continue;
		if (is_open)
			g_hash_table_remove(jits->open, pid);
		g_ptr_array_remove_index_fast(jits->all, i);
	}
}
