// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Decodes records. Each ends where its size says, so fields that a later version adds are skipped.
 */
#include "decode.h"

static const char *keep_bytes(struct spool *spool, struct cursor *cursor, uint32_t *size)
{
	struct cursor bytes = cursor_bytes(cursor);

	*size = bytes.left;
	if (!bytes.left)
		return "";
	return g_string_chunk_insert_len(spool->strings, (const char *)bytes.next, bytes.left);
}

const char *decode_string(struct spool *spool, struct cursor *cursor)
{
	uint32_t size;

	return keep_bytes(spool, cursor, &size);
}

static void decode_tags(struct spool *spool, struct cursor *record)
{
	GArray *tags = pool_array(spool->pool, struct spool_tag, 0);

	for (uint64_t left = cursor_number(record); left && cursor_ok(record); left--) {
		struct spool_tag tag;

		tag.key = decode_string(spool, record);
		tag.value = decode_string(spool, record);
		g_array_append_val(tags, tag);
	}
	spool->info.tag_count = tags->len;
	spool->info.tags = (struct spool_tag *)tags->data;
}

void decode_info(struct decoder *decoder, struct cursor *record)
{
	struct spool *spool = decoder->spool;
	struct spool_info *info = &spool->info;

	info->source = decode_string(spool, record);
	info->event = decode_string(spool, record);
	info->period = cursor_number(record);
	info->sample_ns = cursor_number(record);
	info->time_estimated = cursor_number(record);
	info->stack_size = cursor_u32(record);
	info->host = decode_string(spool, record);
	info->boot_id = decode_string(spool, record);
	info->kernel = decode_string(spool, record);
	info->arch = decode_string(spool, record);
	info->command = decode_string(spool, record);
	info->start_ns = cursor_number(record);
	info->start_epoch_ns = cursor_number(record);
	info->unwind = decode_string(spool, record);
	info->off_cpu = cursor_number(record);
	decode_tags(spool, record);
	if (cursor_more(record))
		info->heap = cursor_number(record) == SPOOL_HEAP_FROM_START ? SPOOL_HEAP_FROM_START
									    : SPOOL_HEAP_ATTACHED;
	for (int i = 0; i < SPOOL_CLOCKS; i++)
		decoder->clocks[i] = info->start_ns;
	decoder->has_info = true;
}

static void decode_segments(struct spool *spool, struct cursor *record, struct spool_file *file)
{
	GArray *segments = pool_array(spool->pool, struct elf_segment, 0);

	for (uint64_t left = cursor_number(record); left && cursor_ok(record); left--) {
		struct elf_segment segment;

		segment.offset = cursor_number(record);
		segment.address = cursor_number(record);
		segment.size = cursor_number(record);
		g_array_append_val(segments, segment);
	}
	file->segment_count = segments->len;
	file->segments = (struct elf_segment *)segments->data;
}

static void decode_file(struct spool *spool, struct cursor *record)
{
	struct spool_stored_file stored = { 0 };
	uint64_t kind = cursor_number(record);
	uint32_t build_id_size;

	stored.file.kind = MIN(kind, SPOOL_FILE_ANONYMOUS);
	stored.file.path = decode_string(spool, record);
	stored.file.build_id = (const uint8_t *)keep_bytes(spool, record, &build_id_size);
	stored.file.build_id_size = build_id_size;
	decode_segments(spool, record, &stored.file);
	if (cursor_more(record)) {
		stored.file.uid = cursor_number(record);
		stored.file.gid = cursor_number(record);
	}
	g_array_append_val(spool->files, stored);
}

static void decode_process(struct spool *spool, struct cursor *record)
{
	struct spool_process process;

	process.pid = cursor_u32(record);
	process.exe = decode_string(spool, record);
	process.cmdline = decode_string(spool, record);
	g_array_append_val(spool->processes, process);
}

static void decode_thread(struct spool *spool, struct cursor *record)
{
	struct spool_thread thread = { 0 };

	thread.process = cursor_id(record, spool->processes->len);
	thread.tid = cursor_u32(record);
	thread.comm = decode_string(spool, record);
	thread.cgroup = decode_string(spool, record);
	g_array_append_val(spool->threads, thread);
}

static void decode_labels(struct spool *spool, struct cursor *record)
{
	uint64_t state = cursor_number(record);
	struct spool_label_set set = { .state = MIN(state, SPOOL_LABEL_STATE_COUNT),
				       .first = spool->labels->len };

	for (uint32_t left = cursor_u32(record); left && cursor_ok(record); left--) {
		struct spool_label label;

		label.key = keep_bytes(spool, record, &label.key_size);
		label.value = keep_bytes(spool, record, &label.value_size);
		if (span_is_label(label.key, label.key_size)) {
			set.scopes = label.value;
			set.scopes_size = label.value_size;
		} else {
			g_array_append_val(spool->labels, label);
			set.count++;
		}
	}
	g_array_append_val(spool->label_sets, set);
}

static void decode_counters(struct spool *spool, struct cursor *record)
{
	struct spool_counters *counters = &spool->counters;

	for (size_t i = 0; i < SPOOL_COUNTERS_STORED; i++)
		if (i < SPOOL_COUNTERS_IN_1_3 || cursor_more(record))
			((uint64_t *)counters)[i] = cursor_number(record);
	cursor_check(record, (counters->lost_ring_full | counters->lost_nested) >> 62 == 0,
		     "the count of lost samples is impossible");
}

static void decode_note(struct spool *spool, struct cursor *record)
{
	g_ptr_array_add(spool->notes, (void *)decode_string(spool, record));
}

static void decode_unstored(struct spool *spool, struct cursor *record)
{
	spool->counters.lost_disk_full = cursor_number(record);
	cursor_check(record, spool->counters.lost_disk_full >> 62 == 0,
		     "the count of lost samples is impossible");
}

static bool defines_an_id(uint64_t kind)
{
	return (kind >= RECORD_FILE && kind <= RECORD_LABELS) || kind == RECORD_SPAN_LOCATION ||
	       kind == RECORD_TRACK;
}

void decode_records(struct decoder *decoder, struct cursor *stream)
{
	static void (*const decoders[])(struct spool *, struct cursor *) = {
		[RECORD_FILE] = decode_file,
		[RECORD_PROCESS] = decode_process,
		[RECORD_THREAD] = decode_thread,
		[RECORD_LABELS] = decode_labels,
		[RECORD_COUNTERS] = decode_counters,
		[RECORD_NOTE] = decode_note,
		[RECORD_SPAN_LOCATION] = decode_span_location,
		[RECORD_TRACK] = decode_track,
		[RECORD_TRACK_STATE] = decode_track_state,
		[RECORD_SPAN_TOTALS] = decode_span_totals,
		[RECORD_SPAN_LOG] = decode_span_log,
		[RECORD_UNSTORED] = decode_unstored,
		[RECORD_RESIDENT] = decode_resident,
		[RECORD_LIFETIME] = decode_lifetime,
		[RECORD_BLIND_SPOT] = decode_blind_spot,
	};

	while (cursor_more(stream)) {
		uint64_t kind = cursor_number(stream);
		struct cursor record = cursor_bytes(stream);

		if (decoder->spool->faults.out_of_sync && defines_an_id(kind))
			continue;
		if (kind < G_N_ELEMENTS(decoders) && decoders[kind])
			decoders[kind](decoder->spool, &record);
		else if (kind == RECORD_INFO &&
			 cursor_check(stream, !decoder->has_info, "it describes two recordings"))
			decode_info(decoder, &record);
	}
}
