// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Generated code. Each program image has its own, named by a jitdump, a perf map or ITT. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/batch.h"
#include "common/limits/helper.h"
#include "process.h"
#include "runtime/runtime.h"
#include "sites.h"
#include "spans/clock.h"
#include "spans/spans.h"
#include "spool/writer.h"
#include "unwind/walk.h"

#define INDEX_MEMORY (32 << 20)
/* In records. Parsing more at once would keep the rings waiting. */
#define ROUND_BUDGET 200000
/* For all programs together, at the end of a spool. */
#define CLOSING_BUDGET 10000000
/* And for those that have ended, while sampling goes on. */
#define ENDING_BUDGET 1000000
/* Each holds up to five descriptors. */
#define MAX_OPEN 128
#define RECENT_PIDS 1024
/* More than this, and the cached rules are more likely of dead code than live. */
#define MAX_RULES 200000
#define MAX_REGIONS 1024
#define MAX_MEASURINGS 16
/* Segments for which a program outlasts its last sample. */
#define MAX_IDLE 3
/* A record is written after its time, but clocks are converted with some error. */
#define CLOCK_ERROR_NS 100000000

/* A mapping of generated code, which is a file in the spool. */
struct region {
	uint64_t start, end;
	uint32_t file;
	struct symbol_batch *names;
};

struct jit {
	struct jits *jits;
	uint64_t image;
	struct jit_process process;
	struct sp_quota quota; /* for the work that no sample of it calls for */
	struct jit_program program;
	struct jit_sites *sites;
	struct unwind_file *rules;
	const struct runtime *runtime; /* NULL while none is known */
	int methods_fd;		       /* those that came through ITT, as a perf map; or -1 */
	size_t method_count;
	uint64_t began_ns, sampled_ns;
	uint64_t read_ns; /* the logs had all their records up to then */
	unsigned int idle;
	bool has_ended;

	/* Of the present spool. */
	GPtrArray *regions;
	GHashTable *regions_by_frame;

	/* Of the address at hand. */
	const struct stackpulse_mapping *mapping;
	uint32_t frame;
};

/* What is known of when a process's present program began. */
struct recent_pid {
	uint32_t pid;
	uint64_t image, began_ns, sampled_ns;
};

struct jits {
	struct spool_writer *writer;
	struct spans *spans;
	struct span_clock clock;
	GHashTable *open; /* by pid */
	GPtrArray *named; /* the regions whose names are ready to be written */
	struct recent_pid recent[RECENT_PIDS];

	/* Of the sample at hand. */
	const struct stackpulse_process *process;
	struct recent_pid *sampled;
	struct jit *current; /* NULL until its walk meets generated code */
};

static void free_region(void *data)
{
	struct region *region = data;

	symbol_batch_free(region->names);
	g_free(region);
}

/* A mapping that has grown, or been split by mprotect(), stays one region. */
static struct region *region_of(struct jit *jit, const struct stackpulse_mapping *mapping)
{
	struct elf_segment extent = { mapping->start, mapping->start,
				      mapping->end - mapping->start };
	bool is_last = jit->regions->len == MAX_REGIONS - 1;
	struct region *region;

	for (size_t i = 0; i < jit->regions->len; i++) {
		region = jit->regions->pdata[i];
		if (region->start < mapping->end && mapping->start < region->end)
			return region;
	}
	region = g_new(struct region, 1);
	*region = (struct region){
		.start = is_last ? 0 : mapping->start,
		.end = is_last ? UINT64_MAX : mapping->end,
		.file = spool_add_file(jit->jits->writer,
				       &(struct spool_file){ .kind = SPOOL_FILE_ANONYMOUS,
							     .path = "[anon]",
							     .segments = &extent,
							     .segment_count = !is_last }),
		.names = symbol_batch_new(),
	};
	g_ptr_array_add(jit->regions, region);
	return region;
}

static uint32_t new_frame(void *data, uint64_t address)
{
	struct jit *jit = data;
	struct region *region = region_of(jit, jit->mapping);
	uint32_t id = spool_add_frame(jit->jits->writer, region->file, address);

	g_hash_table_insert(jit->regions_by_frame, GUINT_TO_POINTER(id), region);
	return id;
}

static uint32_t name_site(void *data, G_GNUC_UNUSED uint64_t address)
{
	return ((const struct jit *)data)->frame;
}

static ssize_t read_memory(void *data, void *bytes, size_t size, uint64_t address)
{
	return sp_helper_pread(((const struct jit *)data)->process.memory, bytes, size,
			       (off_t)address);
}

static bool read_code(void *data, void *bytes, size_t size, uint64_t address)
{
	return read_memory(data, bytes, size, address) == (ssize_t)size;
}

static uint64_t read_clock(void *data)
{
	struct span_clock *clock = &((const struct jit *)data)->jits->clock;

	span_clock_update(clock);
	return clock->latest.ns;
}

static uint64_t convert_stamp(void *data, uint64_t stamp, bool in_ticks)
{
	const struct jit *jit = data;
	uint64_t time_ns = in_ticks ? span_clock_time(&jit->jits->clock, stamp)
				    : stamp - jit->process.clock_offset_ns;

	if (time_ns > jit->read_ns + CLOCK_ERROR_NS ||
	    time_ns + CLOCK_ERROR_NS < jit->process.started_ns)
		return 0;
	return time_ns;
}

static void open_log(struct jit *jit, enum jit_source source, int fd)
{
	if (fd < 0)
		return;
	jit_log_free(jit->program.logs[source]);
	jit->program.logs[source] =
		jit_log_new(fd, source == JIT_SOURCE_DUMP ? &jit_dump : &jit_perf_map, INDEX_MEMORY,
			    convert_stamp, jit);
}

/* A runtime maps its jitdump as code, so that profilers see it. */
static void examine_mappings(struct jit *jit, const struct stackpulse_process *process)
{
	const struct stackpulse_mapping *mapping;

	for (uint64_t address = 0; !jit->program.logs[JIT_SOURCE_DUMP] &&
				   (mapping = stackpulse_next_mapping(process, address));
	     address = mapping->end) {
		const struct stackpulse_file *file = mapping->file;

		if (file->fd >= 0 && jit_process_is_dump(&jit->process, file->path))
			open_log(jit, JIT_SOURCE_DUMP, fcntl(file->fd, F_DUPFD_CLOEXEC, 0));
		if (!jit->runtime && !file->anonymous)
			jit->runtime = runtime_of_file(file->path);
	}
}

static void take_methods(struct jit *jit)
{
	g_autoptr(GString) lines = g_string_new(NULL);

	spans_feed_code(jit->jits->spans, jit->process.pid, jit->began_ns, &jit->method_count,
			lines);
	if (lines->len && jit->methods_fd < 0) {
		jit->methods_fd = memfd_create("methods", MFD_CLOEXEC);
		open_log(jit, JIT_SOURCE_ITT, jit->methods_fd);
	}
	if (lines->len && write(jit->methods_fd, lines->str, lines->len) < 0)
		spool_add_note(jit->jits->writer, "no memory was left for names from ITT");
}

static void watch_map(struct jit *jit)
{
	struct jit_program *program = &jit->program;

	open_log(jit, JIT_SOURCE_MAP, jit_process_open_map(&jit->process));
	if (jit->runtime && jit->runtime->map_promptness != JIT_MAP_SEEMS_PROMPT)
		program->map_promptness = jit->runtime->map_promptness;
	else if (program->logs[JIT_SOURCE_MAP] && program->map_promptness == JIT_MAP_SEEMS_PROMPT &&
		 jit_process_holds_map(&jit->process))
		program->map_promptness = JIT_MAP_MAY_LAG;
}

static bool measure_logs(const struct jit *jit)
{
	bool has_changed = false;

	for (size_t i = 0; i < JIT_SOURCE_COUNT; i++)
		has_changed |= jit->program.logs[i] && jit_log_measure(jit->program.logs[i]);
	return has_changed;
}

static void read_round(struct jit *jit, int64_t *budget)
{
	int attempts = MAX_MEASURINGS;

	watch_map(jit);
	take_methods(jit);
	/* The time dates new lines, so it is taken between two equal sizes. Any step may be
	 * delayed. */
	measure_logs(jit);
	do
		jit->read_ns = read_clock(jit);
	while (measure_logs(jit) && --attempts);
	jit_sites_begin_round(jit->sites, jit->read_ns, budget);
}

static G_GNUC_PRINTF(2, 3) void note(const struct jit *jit, const char *format, ...)
{
	g_autoptr(GString) text = g_string_new(NULL);
	va_list arguments;

	g_string_printf(text, "process %u's ", jit->process.pid);
	va_start(arguments, format);
	g_string_append_vprintf(text, format, arguments);
	va_end(arguments);
	spool_add_note(jit->jits->writer, text->str);
}

static void note_losses(const struct jit *jit, struct jit_losses losses)
{
	if (jit->process.refusal && !jit->program.logs[JIT_SOURCE_MAP])
		note(jit, "generated code has no names: its /tmp/%s %s", jit->process.map_name,
		     jit->process.refusal);
	if (losses.in_doubt)
		note(jit,
		     "generated code has no name at %" PRIu64
		     " of its addresses, which passed from one function to another at an unknown time",
		     losses.in_doubt);
	if (losses.not_looked_up)
		note(jit,
		     "generated code has no name at %" PRIu64
		     " of its addresses, since there was no time to read all the names; record for longer",
		     losses.not_looked_up);
	for (size_t i = 0; i < JIT_SOURCE_COUNT; i++) {
		const struct jit_log *log = jit->program.logs[i];
		const struct jit_log_state *state = log ? jit_log_state(log) : NULL;

		if (state && state->damaged)
			note(jit, "%s is damaged, and was read only up to there", state->title);
		if (state && state->forgotten)
			note(jit, "%s is so long that its first %" PRIu64 " names were dropped",
			     state->title, state->forgotten);
	}
}

static void add_name(void *data, uint32_t id, uint64_t address, const struct jit_name *name)
{
	const struct jit *jit = data;
	const struct region *region =
		g_hash_table_lookup(jit->regions_by_frame, GUINT_TO_POINTER(id));

	symbol_batch_add(region->names, address, id);
	batch_add_line(region->names, region->names->queries->len - 1, name->function, name->file,
		       name->line);
}

/* What it has read stays, but its frames were the spool's. */
static void leave_spool(struct jit *jit)
{
	if (!jit->regions->len && !jit_sites_are_full(jit->sites))
		return;
	note_losses(jit, jit_sites_take_frames(jit->sites, add_name, jit));
	g_hash_table_remove_all(jit->regions_by_frame);
	while (jit->regions->len)
		g_ptr_array_add(jit->jits->named, g_ptr_array_steal_index_fast(jit->regions, 0));
}

static void free_jit(void *data)
{
	struct jit *jit = data;

	for (size_t i = 0; i < JIT_SOURCE_COUNT; i++)
		jit_log_free(jit->program.logs[i]);
	jit_sites_free(jit->sites);
	jit_process_close(&jit->process);
	unwind_file_free(jit->rules);
	g_hash_table_unref(jit->regions_by_frame);
	g_ptr_array_unref(jit->regions);
	g_free(jit);
}

/* Reads the logs a last time, unless @budget is NULL. */
static void conclude(struct jit *jit, int64_t *budget)
{
	struct sp_work work;

	sp_work_begin(&work, jit->quota.account ? &jit->quota : NULL);
	if (budget && jit->regions->len)
		read_round(jit, budget);
	leave_spool(jit);
	sp_work_end(&work);
}

static void close_jit(struct jits *jits, struct jit *jit, int64_t *budget)
{
	conclude(jit, budget);
	g_hash_table_remove(jits->open, GUINT_TO_POINTER(jit->process.pid));
}

static void *create(struct spool_writer *writer, struct spans *spans)
{
	struct jits *jits = g_new0(struct jits, 1);

	jits->writer = writer;
	jits->spans = spans;
	span_clock_init_counter(&jits->clock);
	jits->open = g_hash_table_new_full(NULL, NULL, NULL, free_jit);
	jits->named = g_ptr_array_new_with_free_func(free_region);
	return jits;
}

static void destroy(void *recorder)
{
	struct jits *jits = recorder;

	g_hash_table_unref(jits->open);
	g_ptr_array_unref(jits->named);
	g_free(jits);
}

static uint32_t begin_sample(void *recorder, const struct stackpulse_sample *sample)
{
	struct jits *jits = recorder;
	const struct stackpulse_process *process = sample->process;
	struct recent_pid *recent = &jits->recent[process->pid % RECENT_PIDS];

	if (G_UNLIKELY(recent->image != process->image) && process->image) {
		struct jit *jit = g_hash_table_lookup(jits->open, GUINT_TO_POINTER(process->pid));

		recent->began_ns = recent->pid == process->pid ? recent->sampled_ns : 0;
		recent->pid = process->pid;
		recent->image = process->image;
		/* What the map says from now on is of the new program. */
		if (jit && jit->image != process->image)
			close_jit(jits, jit, NULL);
	}
	recent->sampled_ns = sample->record->header.time;
	jits->process = process;
	jits->sampled = recent;
	jits->current = NULL;
	return 0;
}

static size_t count_of_user(const GList *all, const struct jit *jit)
{
	size_t count = 0;

	for (; all; all = all->next)
		count += ((const struct jit *)all->data)->quota.account == jit->quota.account;
	return count;
}

/* Of the user who has the most. */
static void close_idlest(struct jits *jits)
{
	g_autoptr(GList) all = g_hash_table_get_values(jits->open);
	struct jit *idlest = NULL;
	size_t most = 0;

	for (const GList *link = all; link; link = link->next) {
		struct jit *jit = link->data;
		size_t count = count_of_user(all, jit);

		if (!idlest || count > most ||
		    (count == most && jit->sampled_ns < idlest->sampled_ns)) {
			idlest = jit;
			most = count;
		}
	}
	if (idlest)
		close_jit(jits, idlest, &(int64_t){ ROUND_BUDGET });
}

/* NULL if the work is refused. */
static struct jit *open_jit(struct jits *jits, const struct recent_pid *process)
{
	struct jit *jit = g_new(struct jit, 1);

	if (g_hash_table_size(jits->open) == MAX_OPEN)
		close_idlest(jits);
	*jit = (struct jit){
		.jits = jits,
		.image = process->image,
		.quota = { .account = sp_work_account(), .pid = process->pid },
		.program = { .map_promptness = JIT_MAP_SEEMS_PROMPT,
			     .read_code = read_code,
			     .read_clock = read_clock,
			     .new_frame = new_frame,
			     .data = jit },
		.sites = jit_sites_new(&jit->program),
		.rules = unwind_file_new(&(struct unwind_source){
			.read = read_memory, .name = name_site, .data = jit }),
		.methods_fd = -1,
		.began_ns = process->began_ns,
		.regions = g_ptr_array_new_with_free_func(free_region),
		.regions_by_frame = g_hash_table_new(NULL, NULL),
	};
	span_clock_update(&jits->clock);
	jit_process_open(&jit->process, process->pid, process->began_ns, process->sampled_ns,
			 jits->clock.latest.ns);
	if (sp_work_was_refused()) {
		free_jit(jit);
		return NULL;
	}
	g_hash_table_insert(jits->open, GUINT_TO_POINTER(process->pid), jit);
	return jit;
}

static struct jit *sampled_jit(struct jits *jits)
{
	const struct recent_pid *process = jits->sampled;
	struct jit *jit = g_hash_table_lookup(jits->open, GUINT_TO_POINTER(process->pid));

	if (!sp_work_allowed() || (!jit && !(jit = open_jit(jits, process))))
		return NULL;
	jit->idle = 0;
	jit->sampled_ns = process->sampled_ns;
	if (jit->sampled_ns > jit->read_ns) {
		examine_mappings(jit, jits->process);
		read_round(jit, &(int64_t){ ROUND_BUDGET });
	}
	if (jit_sites_take_changes(jit->sites) || jit->rules->count > MAX_RULES)
		unwind_file_forget(jit->rules);
	return jit;
}

/* The result covers no other address, since each one's frame depends on the time. */
static bool find(void *recorder, const struct stackpulse_mapping *mapping, uint64_t address,
		 struct unwind_mapping *found)
{
	struct jits *jits = recorder;
	struct jit *jit = jits->current ?: sampled_jit(jits);
	struct unwind_site *site;

	if (!jit)
		return false;
	site = *unwind_file_slot(jit->rules, address);
	jits->current = jit;
	jit->mapping = mapping;
	jit->frame = jit_sites_frame(jit->sites, address, jit->sampled_ns);
	if (!jit->frame)
		return false;
	if (site)
		site->frame = jit->frame;
	*found = (struct unwind_mapping){ address, 1, address, jit->rules };
	return true;
}

static bool write_named(struct jits *jits, GError **error)
{
	for (size_t i = 0; i < jits->named->len; i++) {
		const struct region *region = jits->named->pdata[i];

		if (region->names->queries->len &&
		    !spool_write_batch(jits->writer, region->file, region->names, error))
			return false;
		spool_forget_file(jits->writer, region->file);
	}
	g_ptr_array_set_size(jits->named, 0);
	return true;
}

/* Its last samples come in the batch after it was seen to have ended. */
static gboolean close_if_ended(G_GNUC_UNUSED void *pid, void *data, void *budget)
{
	struct jit *jit = data;

	if (!jit->has_ended) {
		struct sp_work work;

		sp_work_begin(&work, jit->quota.account ? &jit->quota : NULL);
		jit->has_ended = jit_process_has_ended(&jit->process);
		sp_work_end(&work);
		if (jit_sites_are_full(jit->sites))
			conclude(jit, NULL);
		return false;
	}
	if (*(int64_t *)budget < ROUND_BUDGET)
		return false;
	conclude(jit, budget);
	return true;
}

static bool release_ended(void *recorder, GError **error)
{
	struct jits *jits = recorder;

	g_hash_table_foreach_remove(jits->open, close_if_ended, &(int64_t){ ENDING_BUDGET });
	return write_named(jits, error);
}

static bool write_names(void *recorder, GError **error)
{
	struct jits *jits = recorder;
	int64_t budget = CLOSING_BUDGET;
	GHashTableIter open;
	struct jit *jit;

	for (g_hash_table_iter_init(&open, jits->open);
	     g_hash_table_iter_next(&open, NULL, (void **)&jit);) {
		if (!jit->regions->len)
			continue;
		budget = MAX(budget, ROUND_BUDGET);
		conclude(jit, &budget);
	}
	return write_named(jits, error);
}

static gboolean has_gone_idle(G_GNUC_UNUSED void *pid, void *data, G_GNUC_UNUSED void *unused)
{
	struct jit *jit = data;

	return ++jit->idle > MAX_IDLE;
}

static void next_spool(void *recorder, struct spool_writer *writer)
{
	struct jits *jits = recorder;

	jits->writer = writer;
	g_hash_table_foreach_remove(jits->open, has_gone_idle, NULL);
}

static const struct runtime_recorder operations = {
	.create = create,
	.destroy = destroy,
	.begin_sample = begin_sample,
	.find = find,
	.release_ended = release_ended,
	.write_names = write_names,
	.next_spool = next_spool,
};

const struct runtime runtime_jit = {
	.recorder = &operations,
	.if_cut = "generated code has no CFI; have its runtime keep frame pointers",
	.if_guessed = RUNTIME_CROSSED "; its runtime must keep them, or callers may be missing",
	.if_unnamed =
		"code that is in no file; have its runtime write /tmp/perf-PID.map or a jitdump",
};
