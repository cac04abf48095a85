// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "ucx/import.h"

#include <inttypes.h>

#include "spool/span_writer.h"
#include "ucx/layout.h"

#define BATCH 4096
#define FLUSH_RECORDS (1 << 20)
#define TEXT(field) g_strndup(field, sizeof(field))

struct part {
	const uint8_t *next;
	uint64_t left;
};

struct import {
	const char *name;
	GError **error;
	const struct ucx_process *process;
	uint64_t one_second;
	const struct ucx_location *locations;
	uint64_t location_count;
	struct part threads;
	int64_t thread_count; /* -1 if they fill their part */

	struct span_writer writer;
	uint32_t *location_ids;
	uint32_t process_id;
	char *comm;
	uint64_t start_ns, end_ns;
};

static void G_GNUC_PRINTF(2, 3) complain(const struct import *import, const char *format, ...)
{
	g_autofree char *cause = NULL;
	va_list arguments;

	va_start(arguments, format);
	cause = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_set_error(import->error, SPOOL_ERROR, 0, "cannot import %s: %s", import->name, cause);
}

#define refuse(...) (complain(__VA_ARGS__), false)
#define DAMAGED "; the file is damaged, so copy or record it again"

/* Returns @count things of @size bytes, or NULL. */
static const void *take(const struct import *import, struct part *part, uint64_t count, size_t size,
			const char *what)
{
	const void *start = part->next;

	if (count > part->left / size) {
		complain(import,
			 "it is cut short, or a count is impossible: only %" PRIu64
			 " bytes are left for %" PRIu64 " %s; copy or record it again",
			 part->left, count, what);
		return NULL;
	}
	part->next += count * size;
	part->left -= count * size;
	return start;
}

static bool read_header_2(struct import *import, struct part file)
{
	const struct ucx_header_2 *header = take(import, &file, 1, sizeof(*header), "header");

	if (!header)
		return false;
	import->process = &header->process;
	import->one_second = header->one_second;
	import->location_count = header->location_count;
	import->thread_count = header->thread_count;
	import->locations = take(import, &file, import->location_count, sizeof(struct ucx_location),
				 "locations");
	import->threads = file;
	return import->locations;
}

static bool find_block(const struct import *import, struct part file, struct ucx_block block,
		       struct part *part)
{
	part->left = block.size;
	part->next = take(import, &file, block.offset, 1, "bytes before a block")
			     ? take(import, &file, block.size, 1, "bytes of a block")
			     : NULL;
	return part->next;
}

static bool read_header_3(struct import *import, struct part file)
{
	struct part rest = file, locations;
	const struct ucx_header_3 *header = take(import, &rest, 1, sizeof(*header), "header");

	if (!header || !find_block(import, file, header->locations, &locations) ||
	    !find_block(import, file, header->threads, &import->threads))
		return false;
	import->process = &header->process;
	import->one_second = header->one_second;
	import->locations = (const void *)locations.next;
	import->location_count = locations.left / sizeof(struct ucx_location);
	import->thread_count = -1;
	return locations.left % sizeof(struct ucx_location) == 0 ||
	       refuse(import, "its block of locations ends within one" DAMAGED);
}

static bool read_header(struct import *import, struct part file)
{
	uint32_t version = 0;

	if (file.left >= sizeof(version))
		memcpy(&version, file.next, sizeof(version));
	if (version != 2 && version != 3)
		return refuse(import,
			      "it is not a UCX profile of version 2 or 3; make one with UCX "
			      "1.7 or later and UCX_PROFILE_MODE=log,accum");
	if (!(version == 2 ? read_header_2 : read_header_3)(import, file))
		return false;
	if (!import->process->modes || import->process->modes > (SPAN_ACCUM | SPAN_LOG))
		return refuse(import, "its mode is %u" DAMAGED, import->process->modes);
	if (!import->one_second)
		return refuse(import, "its clock has no ticks in a second" DAMAGED);
	for (uint64_t i = 0; i < import->location_count; i++)
		if (import->locations[i].type >= UCX_TYPE_COUNT)
			return refuse(import,
				      "location %" PRIu64 " has the unknown type %u" DAMAGED, i,
				      import->locations[i].type);
	return true;
}

static uint64_t nanoseconds(const struct import *import, uint64_t ticks)
{
	long double ns = (long double)ticks * 1e9L / import->one_second + 0.5L;

	return (uint64_t)MIN(ns, 0x1p63L);
}

struct thread {
	const struct ucx_thread *header;
	const struct ucx_total *totals;
	const struct ucx_record *records;
};

static bool take_thread(const struct import *import, struct part *part, struct thread *thread)
{
	thread->header = take(import, part, 1, sizeof(*thread->header), "thread");
	thread->totals = thread->header ? take(import, part, import->location_count,
					       sizeof(*thread->totals), "totals")
					: NULL;
	thread->records = thread->totals ? take(import, part, thread->header->record_count,
						sizeof(*thread->records), "records")
					 : NULL;
	return thread->records;
}

static bool each_thread(struct import *import,
			bool (*visit)(struct import *import, const struct thread *thread))
{
	struct part part = import->threads;
	struct thread thread;

	for (int64_t i = 0; import->thread_count < 0 ? part.left > 0 : i < import->thread_count;
	     i++)
		if (!take_thread(import, &part, &thread) || !visit(import, &thread))
			return false;
	return !part.left ||
	       refuse(import, "%" PRIu64 " bytes follow its last thread" DAMAGED, part.left);
}

static bool check_thread(struct import *import, const struct thread *thread)
{
	for (uint64_t i = 0; i < thread->header->record_count; i++)
		if (thread->records[i].location >= import->location_count)
			return refuse(import,
				      "a record of thread %u names location %u, but there are only "
				      "%" PRIu64 DAMAGED,
				      thread->header->tid, thread->records[i].location,
				      import->location_count);
	import->start_ns = MIN(import->start_ns, nanoseconds(import, thread->header->start));
	import->end_ns = MAX(import->end_ns, nanoseconds(import, thread->header->end));
	return true;
}

static void add_locations(struct import *import)
{
	static const uint32_t kinds[UCX_TYPE_COUNT] = {
		[UCX_SAMPLE] = SPAN_POINT,
		[UCX_SCOPE_BEGIN] = SPAN_SCOPE_START,
		[UCX_SCOPE_END] = SPAN_SCOPE,
		[UCX_REQUEST_NEW] = SPAN_REQUEST_NEW,
		[UCX_REQUEST_EVENT] = SPAN_REQUEST_EVENT,
		[UCX_REQUEST_FREE] = SPAN_REQUEST_FREE,
	};

	import->location_ids = g_new(uint32_t, import->location_count);
	for (uint64_t i = 0; i < import->location_count; i++) {
		const struct ucx_location *raw = &import->locations[i];
		g_autofree char *name = TEXT(raw->name);
		g_autofree char *file = TEXT(raw->file);
		g_autofree char *function = TEXT(raw->function);

		import->location_ids[i] = span_add_location(
			&import->writer, &(struct span_location){ kinds[raw->type], raw->line, name,
								  file, function });
	}
}

static void add_totals(struct import *import, uint32_t track, const struct thread *thread)
{
	g_autofree struct span_total *totals = g_new(struct span_total, import->location_count);
	size_t count = 0;

	for (uint64_t i = 0; i < import->location_count; i++) {
		struct ucx_total raw = thread->totals[i];
		bool is_timed = import->locations[i].type == UCX_SCOPE_END;

		if (raw.count)
			totals[count++] =
				(struct span_total){ import->location_ids[i], raw.count,
						     is_timed ? raw.count : 0,
						     is_timed ? nanoseconds(import, raw.time) : 0 };
	}
	span_add_totals(&import->writer, track, totals, count);
}

static bool add_log(struct import *import, uint32_t track, const struct thread *thread)
{
	struct span_record batch[BATCH];
	uint64_t count = thread->header->record_count, last_ns = 0;

	for (uint64_t i = 0; i < count; i++) {
		struct ucx_record raw = thread->records[i];
		bool is_end = import->locations[raw.location].type == UCX_SCOPE_END;

		last_ns = MAX(last_ns, nanoseconds(import, raw.time));
		batch[i % BATCH] = (struct span_record){ last_ns, raw.param64, raw.param32,
							 import->location_ids[raw.location],
							 is_end ? TRACE_END : TRACE_START };
		if ((i + 1) % BATCH == 0 || i + 1 == count)
			span_add_log(&import->writer, track, batch, i % BATCH + 1);
		if (((i + 1) % FLUSH_RECORDS == 0 || i + 1 == count) &&
		    !spool_flush(import->writer.spool, NULL, import->error))
			return false;
	}
	return true;
}

/* UCX overwrites its oldest records, and only the totals tell. */
static uint64_t count_overwritten(const struct import *import, const struct thread *thread)
{
	uint64_t all = 0;

	for (uint64_t i = 0; i < import->location_count; i++)
		all += thread->totals[i].count;
	if (import->process->modes != (SPAN_ACCUM | SPAN_LOG) || all < thread->header->record_count)
		return 0;
	return all - thread->header->record_count;
}

static bool add_thread(struct import *import, const struct thread *thread)
{
	struct spool_thread named = { .process = import->process_id,
				      .tid = thread->header->tid,
				      .comm = import->comm };
	struct span_state state = { .thread = spool_intern_thread(import->writer.spool, &named),
				    .end_ns = nanoseconds(import, thread->header->end),
				    .dropped = count_overwritten(import, thread) };
	uint32_t track = span_add_track(&import->writer, state.thread, import->process->modes,
					nanoseconds(import, thread->header->start));

	span_add_state(&import->writer, track, &state);
	if (import->process->modes & SPAN_ACCUM)
		add_totals(import, track, thread);
	return add_log(import, track, thread);
}

/* Version 2 has a NUL after each word, and version 3 a space. */
static void add_process(struct import *import)
{
	g_autofree char *words = g_malloc0(sizeof(import->process->cmdline) + 1);
	g_autofree char *program = NULL;

	for (size_t i = 0; i < sizeof(import->process->cmdline); i++)
		words[i] = import->process->cmdline[i] ?: ' ';
	g_strchomp(words);
	program = g_strndup(words, strcspn(words, " "));
	import->comm = g_path_get_basename(program);
	import->process_id =
		spool_add_process(import->writer.spool,
				  &(struct spool_process){ import->process->pid, program, words });
}

static bool write_spool(struct import *import, int fd, const char *output)
{
	g_autofree char *host = TEXT(import->process->host);
	g_autofree char *command = g_strconcat("spctl import ", import->name, NULL);
	struct spool_info info = { .source = "ucx",
				   .event = "none",
				   .host = host,
				   .command = command,
				   .start_ns = MIN(import->start_ns, import->end_ns) };

	import->writer.spool = spool_writer_new(fd, output, &info, import->error);
	if (!import->writer.spool)
		return false;
	add_process(import);
	add_locations(import);
	return each_thread(import, add_thread) &&
	       spool_flush(import->writer.spool,
			   &(struct spool_counters){ .time_ns = import->end_ns }, import->error) &&
	       spool_finish(import->writer.spool, import->error);
}

bool ucx_import(const void *bytes, size_t size, const char *name, int fd, const char *output,
		GError **error)
{
	struct import import = { .name = name, .error = error, .start_ns = UINT64_MAX };
	bool ok = read_header(&import, (struct part){ bytes, size }) &&
		  each_thread(&import, check_thread) && write_spool(&import, fd, output);

	spool_writer_free(import.writer.spool);
	span_writer_release(&import.writer);
	g_free(import.location_ids);
	g_free(import.comm);
	return ok;
}
