// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Follows the recorded processes: their mappings, and the names of their threads. */
#include "perf.h"

#define MAX_TASKS 1000000
#define MAX_MAPPINGS 131072 /* of a process: twice what the kernel allows by default */
#define MAX_ALL_MAPPINGS 8000000
#define MAX_TEXT_BYTES (64u << 20)
#define TOO_MANY "it has too many processes or mappings; record fewer, or for less long"
#define MISC_HAS_BUILD_ID (1 << 14)
#define BUILD_ID_SIZE 20
#define COMM_SIZE 16

#define mapping_at(process, i) (&g_array_index((process)->mappings, struct perf_mapping, i))

struct perf_tasks {
	GHashTable *processes; /* by pid */
	GHashTable *comms;     /* by tid */
	GHashTable *texts;
	size_t text_bytes, mapping_count;
};

static void free_process(void *process)
{
	g_array_unref(((struct perf_process *)process)->mappings);
	g_free(process);
}

struct perf_tasks *perf_tasks_new(struct pool *pool)
{
	struct perf_tasks *tasks = pool_new0(pool, struct perf_tasks, 1);

	tasks->processes = pool_hash_table(pool, NULL, NULL, NULL, free_process);
	tasks->comms = pool_map(pool);
	tasks->texts = pool_hash_table(pool, g_str_hash, g_str_equal, g_free, NULL);
	return tasks;
}

static const char *intern(struct perf_tasks *tasks, struct bytes bytes)
{
	g_autofree char *text =
		g_strndup((const char *)bytes.next, strnlen((const char *)bytes.next, bytes.left));
	const char *known = g_hash_table_lookup(tasks->texts, text);

	if (known)
		return known;
	tasks->text_bytes += strlen(text) + sizeof(void *[4]);
	g_hash_table_add(tasks->texts, text);
	return g_steal_pointer(&text);
}

struct perf_process *perf_tasks_process(struct perf_reader *reader, uint32_t pid)
{
	GHashTable *processes = reader->tasks->processes;
	struct perf_process *process = g_hash_table_lookup(processes, GUINT_TO_POINTER(pid));

	if (process)
		return process;
	if (g_hash_table_size(processes) == MAX_TASKS) {
		import_complain(reader->job, TOO_MANY);
		return NULL;
	}
	process = g_new0(struct perf_process, 1);
	process->mappings = g_array_new(FALSE, FALSE, sizeof(struct perf_mapping));
	g_hash_table_insert(processes, GUINT_TO_POINTER(pid), process);
	return process;
}

static void forget_process(struct perf_tasks *tasks, uint32_t pid)
{
	const struct perf_process *process =
		g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));

	tasks->mapping_count -= process ? process->mappings->len : 0;
	g_hash_table_remove(tasks->processes, GUINT_TO_POINTER(pid));
}

const char *perf_tasks_comm(const struct perf_tasks *tasks, uint32_t tid)
{
	return g_hash_table_lookup(tasks->comms, GUINT_TO_POINTER(tid)) ?: tid ? "" : "swapper";
}

/* The first that ends above @address. */
static size_t search(const struct perf_process *process, uint64_t address)
{
	size_t low = 0, high = process->mappings->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (mapping_at(process, middle)->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct perf_mapping *perf_find_mapping(const struct perf_process *process, uint64_t address)
{
	size_t index = search(process, address);

	return index < process->mappings->len && mapping_at(process, index)->start <= address
		       ? mapping_at(process, index)
		       : NULL;
}

/* Unmapping is never reported, so a new mapping replaces what it overlaps. */
static void insert(struct perf_tasks *tasks, struct perf_process *process,
		   struct perf_mapping mapping)
{
	size_t first = search(process, mapping.start), after = first, count = 0;
	struct perf_mapping pieces[3];

	while (after < process->mappings->len && mapping_at(process, after)->start < mapping.end)
		after++;
	if (first < after && mapping_at(process, first)->start < mapping.start) {
		pieces[count] = *mapping_at(process, first);
		pieces[count++].end = mapping.start;
	}
	pieces[count++] = mapping;
	if (first < after && mapping_at(process, after - 1)->end > mapping.end) {
		pieces[count] = *mapping_at(process, after - 1);
		pieces[count].offset += mapping.end - pieces[count].start;
		pieces[count++].start = mapping.end;
	}
	if (first < after)
		g_array_remove_range(process->mappings, first, after - first);
	g_array_insert_vals(process->mappings, first, pieces, count);
	tasks->mapping_count += count - (after - first);
}

static void read_identity(const struct perf_record *record, struct bytes *body,
			  struct perf_file_key *key)
{
	struct bytes identity = bytes_take(body, 3, sizeof(uint64_t));

	bytes_take(body, 2, sizeof(uint32_t));
	if (record->misc & MISC_HAS_BUILD_ID && !identity.overrun) {
		key->id = symbol_build_id(identity.next + sizeof(uint32_t),
					  MIN(*identity.next, BUILD_ID_SIZE));
		return;
	}
	bytes_u64(&identity);
	key->inode = bytes_u64(&identity);
	key->generation = bytes_u64(&identity);
}

static bool is_generated(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/memfd:", "/anon_hugepage", "/dev/zero",
						"/SYSV" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(path, prefixes[i]))
			return true;
	return *path != '/' && strcmp(path, "[vdso]") != 0;
}

static void note_kernel(struct perf_reader *reader, const struct perf_file_key *key,
			uint64_t address)
{
	if (!g_str_has_prefix(key->path, PERF_KERNEL))
		return;
	perf_code_place_kernel(reader->code, key->path + strlen(PERF_KERNEL), address);
	if (key->id.size)
		g_hash_table_insert(reader->facts.build_ids, g_strdup(PERF_KERNEL),
				    g_memdup2(&key->id, sizeof(key->id)));
}

static bool apply_map(struct perf_reader *reader, const struct perf_record *record,
		      struct bytes *body)
{
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint32_t pid = (uint32_t)bytes_u64(body);
	struct perf_mapping mapping = { .start = bytes_u64(body), .time = record->time };
	struct perf_file_key key = { 0 };
	struct perf_process *process;

	mapping.end = mapping.start + bytes_u64(body);
	mapping.offset = bytes_u64(body);
	if (record->type == PERF_RECORD_MMAP2)
		read_identity(record, body, &key);
	key.path = intern(reader->tasks, *body);
	if (mode == PERF_RECORD_MISC_KERNEL)
		note_kernel(reader, &key, mapping.offset);
	if (mode != PERF_RECORD_MISC_USER || record->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    mapping.end <= mapping.start)
		return true;
	process = perf_tasks_process(reader, pid);
	if (!process)
		return false;
	if (!is_generated(key.path))
		mapping.file = perf_code_file(reader, &key, record->time);
	if (process->mappings->len >= MAX_MAPPINGS || (!mapping.file && !is_generated(key.path)))
		return import_refuse(reader->job, TOO_MANY);
	if (*key.path != '/')
		mapping.offset = 0;
	/* Exec maps the program before its loader. */
	if (!process->exe && mapping.file && *key.path == '/') {
		process->exe = key.path;
		process->id = 0;
	}
	insert(reader->tasks, process, mapping);
	return true;
}

static void apply_comm(struct perf_tasks *tasks, const struct perf_record *record,
		       struct bytes *body)
{
	uint32_t pid = bytes_u32(body), tid = bytes_u32(body);

	body->left = MIN(body->left, COMM_SIZE);
	g_hash_table_insert(tasks->comms, GUINT_TO_POINTER(tid), (void *)intern(tasks, *body));
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
		forget_process(tasks, pid);
}

static bool apply_fork(struct perf_reader *reader, const struct perf_record *record,
		       struct bytes *body)
{
	struct perf_tasks *tasks = reader->tasks;
	uint32_t pid = bytes_u32(body), parent_pid = bytes_u32(body);
	uint32_t tid = bytes_u32(body), parent_tid = bytes_u32(body);
	const struct perf_process *parent =
		g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(parent_pid));
	struct perf_process *child;

	g_hash_table_insert(tasks->comms, GUINT_TO_POINTER(tid),
			    (void *)perf_tasks_comm(tasks, parent_tid));
	if (pid == parent_pid)
		return true;
	forget_process(tasks, pid);
	/* Perf makes up such a fork for a process that was running already, and lists its mappings.
	 */
	if (!parent || record->misc & PERF_RECORD_MISC_FORK_EXEC || !record->time)
		return true;
	child = perf_tasks_process(reader, pid);
	if (!child)
		return false;
	child->exe = parent->exe;
	g_array_append_vals(child->mappings, parent->mappings->data, parent->mappings->len);
	tasks->mapping_count += parent->mappings->len;
	return true;
}

bool perf_tasks_apply(struct perf_reader *reader, const struct perf_record *record)
{
	struct perf_tasks *tasks = reader->tasks;
	struct bytes body = record->body;

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!apply_map(reader, record, &body))
			return false;
		break;
	case PERF_RECORD_COMM:
		apply_comm(tasks, record, &body);
		break;
	case PERF_RECORD_FORK:
		if (!apply_fork(reader, record, &body))
			return false;
		break;
	default:
		return true;
	}
	if (body.overrun)
		return import_refuse(reader->job,
				     "a record of a process is too short" IMPORT_DAMAGED);
	return (tasks->mapping_count <= MAX_ALL_MAPPINGS && tasks->text_bytes <= MAX_TEXT_BYTES &&
		g_hash_table_size(tasks->comms) <= MAX_TASKS) ||
	       import_refuse(reader->job, TOO_MANY);
}
