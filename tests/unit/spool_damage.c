// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Whatever befalls a file, what is read from it is true, and what is not is counted. */
#include "spool.h"

#include "spool/chunk.h"
#include "spool/decode/decode.h"
#include "spool/decode/scan.h"
#include "spool/span_writer.h"
#include "spool/tally.h"

#define CHUNKS 6
#define PER_CHUNK 12
#define SAMPLES ((size_t)CHUNKS * PER_CHUNK)
#define DEPTH 3
#define SECOND_NS UINT64_C(1000000000)

/* All that a sample or wait has follows from its CPU, which is unique among both recordings. */
static uint32_t cpu_of(uint32_t recording, uint32_t index)
{
	return index * SPOOL_CLOCKS + recording;
}

static uint64_t time_of(uint32_t cpu)
{
	return test_info.start_ns + cpu / SPOOL_CLOCKS * SECOND_NS / PER_CHUNK + 1;
}

/* Half of them repeat something from the first chunk. */
static uint32_t theme_of(uint32_t cpu)
{
	uint32_t index = cpu / SPOOL_CLOCKS;

	return (index % 2 ? index % 4 : (index + 2) / 4) + cpu % SPOOL_CLOCKS * 1000;
}

static uint64_t offset_of(uint32_t cpu, uint32_t depth)
{
	return theme_of(cpu) / (depth + 1) * 16 + depth;
}

static void add_events(struct spool_writer *writer, uint32_t cpu)
{
	uint32_t theme = theme_of(cpu), frames[DEPTH];
	struct spool_label label = { "k", (char *)&theme, 1, sizeof(theme) };
	struct spool_sample sample = { time_of(cpu), .cpu = cpu };

	for (uint32_t i = 0; i < DEPTH; i++)
		frames[i] = spool_intern_frame(writer, 1, offset_of(cpu, i));
	sample.thread =
		spool_intern_thread(writer, &(struct spool_thread){ 1, theme, .comm = "t" });
	sample.stack = spool_intern_stack(writer, SPOOL_ROOT_COMPLETE, frames, DEPTH);
	sample.labels = spool_intern_labels(writer, SPOOL_LABELS_READ, &label, 1);
	spool_add_sample(writer, &sample);
	spool_add_wait(writer,
		       &(struct spool_wait){ sample, 1, 0, SPOOL_WEIGHT_ONE, 0, sample.thread,
					     sample.labels, sample.stack, .task = 1 });
}

static void add_names(struct spool_writer *writer)
{
	g_autoptr(symbol_batch) batch = spool_frames_of(writer, 1);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < batch->queries->len; i++) {
		struct symbol_query *query = symbol_query(batch, i);
		char *name = g_strdup_printf("%d", (int)query->address);

		g_ptr_array_add(names, name);
		query->lines = g_array_new(FALSE, FALSE, sizeof(struct symbol_line));
		g_array_append_vals(query->lines, &(struct symbol_line){ name, .file = "" }, 1);
	}
	assert_true(spool_write_batch(writer, 1, batch, NULL));
}

/* Each chunk ends the scope that the one before began, and begins another. */
static void add_spans(struct span_writer *spans, uint32_t chunk)
{
	uint32_t scope =
		span_add_location(spans, &(struct span_location){ SPAN_SCOPE, .name = "s" });
	uint64_t time_ns = test_info.start_ns + chunk * SECOND_NS;
	struct span_record log[] = { { time_ns, .location = scope, .phase = TRACE_END },
				     { time_ns, .location = scope, .phase = TRACE_START } };

	if (!chunk)
		span_add_track(spans, 1, SPAN_LOG, time_ns);
	span_add_log(spans, 1, log, G_N_ELEMENTS(log));
}

static GByteArray *record(uint32_t recording)
{
	struct spool_info info = test_info;
	struct span_writer spans = { 0 };
	GByteArray *file = g_byte_array_new();

	info.start_epoch_ns = recording;
	spans.spool = spool_writer_new(SPOOL_IN_MEMORY, "test", &info, NULL);
	spool_add_file(spans.spool, &(struct spool_file){ SPOOL_FILE_ELF, .path = "/bin/x" });
	spool_add_process(spans.spool, &(struct spool_process){ 7, "/bin/x", "x" });
	for (uint32_t chunk = 0; chunk < CHUNKS; chunk++) {
		struct spool_counters counters = { .time_ns = info.start_ns +
							      (chunk + 1) * SECOND_NS };

		for (uint32_t i = 0; i < PER_CHUNK; i++)
			add_events(spans.spool, cpu_of(recording, chunk * PER_CHUNK + i));
		add_spans(&spans, chunk);
		assert_true(spool_flush(spans.spool, &counters, NULL));
	}
	add_names(spans.spool);
	assert_true(spool_finish(spans.spool, NULL));
	g_byte_array_append(file, spool_unwritten(spans.spool)->data,
			    spool_unwritten(spans.spool)->size);
	span_writer_release(&spans);
	spool_writer_free(spans.spool);
	return file;
}

static int open_bytes(const GByteArray *file)
{
	int fd = memfd_create("spool", 0);

	assert_int_equal(pwrite(fd, file->data, file->len, 0), file->len);
	return fd;
}

static void append_in_format_1_3(GByteArray *file, const struct piece *piece)
{
	const char *problem = NULL;
	struct cursor streams[STREAM_COUNT];
	struct buffer body = { 0 };
	struct {
		struct chunk_header header;
		uint8_t stored[4096];
	} chunk = { .header.kind = piece->kind };

	split_streams((struct cursor){ piece->body, piece->body_size, &problem, false }, streams);
	for (int kind = 1; kind < STREAM_COUNT; kind++) {
		if (kind > STREAM_WAIT_IDS && kind != STREAM_WAIT_DETAILS)
			continue;
		buffer_put_number(&body, kind);
		buffer_put_bytes(&body, streams[kind].next, streams[kind].left);
	}
	chunk.header.body_size = body.size;
	chunk.header.stored_size =
		ZSTD_compress(chunk.stored, sizeof(chunk.stored), body.data, body.size, 1);
	chunk.header.checksum =
		chunk_checksum((uint8_t *)&chunk, sizeof(chunk.header) + chunk.header.stored_size);
	g_byte_array_append(file, (uint8_t *)&chunk,
			    sizeof(chunk.header) + chunk.header.stored_size);
	buffer_release(&body);
}

/* A recording, and where each of its chunks begins: the info, the data, the names and the end. */
struct known {
	GByteArray *file;
	size_t starts[CHUNKS + 3];
};

static struct known make(uint32_t recording, bool as_1_3)
{
	g_autoptr(GByteArray) current = record(recording);
	struct known known = { .file = g_byte_array_new() };
	struct piece piece = { 0 };
	struct scanner scanner;

	scanner_init(&scanner, open_bytes(current), 0);
	scanner_next(&scanner, &piece);
	g_byte_array_append(known.file, current->data, piece.size);
	for (size_t i = 0; i < G_N_ELEMENTS(known.starts); i++) {
		scanner_next(&scanner, &piece);
		known.starts[i] = known.file->len;
		if (as_1_3)
			append_in_format_1_3(known.file, &piece);
		else
			g_byte_array_append(known.file, current->data + piece.offset, piece.size);
	}
	scanner_next(&scanner, &piece);
	assert_int_equal(piece.type, PIECE_NONE);
	scanner_release(&scanner);
	return known;
}

struct found {
	size_t spools, warnings, samples, lost, waits;
	size_t complete; /* samples with their stack, thread and labels */
	size_t named;
};

static void check_frame(const struct spool *spool, uint32_t id, uint64_t offset)
{
	const struct spool_frame *frame = spool_frame_at(spool, id);

	if (!frame->is_lost)
		assert_int_equal(frame->offset, offset);
	if (!frame->line_count)
		return;
	assert_int_equal(strtol(spool_line_at(spool, frame->first_line)->function, NULL, 10),
			 offset);
	assert_string_equal(spool_file_at(spool, frame->file)->file.path, "/bin/x");
}

/* Returns whether nothing of it is unknown. */
static bool check_event(const struct spool *spool, const struct spool_sample *event)
{
	const struct spool_label_set *labels = spool_label_set_at(spool, event->labels);
	const struct spool_node *node = spool_node_at(spool, event->stack);
	uint32_t tid = spool_thread_at(spool, event->thread)->tid, theme = theme_of(event->cpu);
	uint64_t slack_ns = spool->faults.out_of_sync ? SECOND_NS : 0;
	uint32_t depth = 0;

	assert_int_equal(event->cpu % SPOOL_CLOCKS, spool->info.start_epoch_ns);
	assert_in_range(event->time_ns, time_of(event->cpu) - slack_ns,
			time_of(event->cpu) + slack_ns);
	assert_true(tid == theme || tid == SPOOL_ID_LOST);
	if (labels->state != SPOOL_LABELS_DAMAGED)
		assert_memory_equal(spool_label_at(spool, labels->first)->value, &theme,
				    sizeof(theme));
	for (; node->parent; node = spool_node_at(spool, node->parent))
		check_frame(spool, node->frame, offset_of(event->cpu, depth++));
	assert_true(node->root == SPOOL_ROOT_DAMAGED || depth == DEPTH);
	return tid == theme && labels->state == SPOOL_LABELS_READ &&
	       node->root == SPOOL_ROOT_COMPLETE;
}

/* Every scope lasts a second. */
static void check_log(const GArray *log)
{
	const struct span_record *records = (const void *)log->data;

	for (size_t i = 1; i < log->len; i++)
		if (records[i].phase == TRACE_END && records[i - 1].phase == TRACE_START)
			assert_int_equal(records[i].time_ns - records[i - 1].time_ns, SECOND_NS);
}

static void check_spool(const struct spool *spool, struct found *found)
{
	for (size_t i = 0; i < spool_count(spool, CODEC_SAMPLES); i++) {
		const struct spool_sample *sample = spool_sample_at(spool, i);
		uint32_t leaf = spool_node_at(spool, sample->stack)->frame;

		found->complete += check_event(spool, sample);
		found->named += spool_frame_at(spool, leaf)->line_count;
	}
	for (size_t i = 0; i < spool_count(spool, CODEC_WAITS); i++) {
		const struct spool_wait *wait = spool_wait_at(spool, i);

		check_event(spool, &wait->sample);
		check_event(spool, &(struct spool_sample){ wait->sample.time_ns, wait->sample.cpu,
							   wait->waker_thread,
							   wait->waker_stack ?: wait->sample.stack,
							   wait->waker_labels });
	}
	for (uint32_t id = 1; id < spool->tracks->len; id++)
		check_log(spool_track_at(spool, id)->log);
	found->spools++;
	found->warnings += spool->damage != NULL;
	found->samples += spool_count(spool, CODEC_SAMPLES);
	found->lost += spool_lost(spool);
	found->waits += spool_count(spool, CODEC_WAITS) + spool->counters.lost_waits;
}

/* Takes @file. */
static struct found read_all(GByteArray *file)
{
	int fd = open_bytes(file);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(spool_reader_t) reader = spool_reader_open(path, 0, NULL);
	struct found found = { 0 };

	while (reader && spool_reader_has_more(reader)) {
		g_autoptr(GError) error = NULL;
		g_autoptr(spool_t) spool = spool_reader_next(reader, SPOOL_WHOLE, &error);

		if (spool)
			check_spool(spool, &found);
		else if (strstr(error->message, "not a valid"))
			fail_msg("%s", error->message);
		found.warnings += !spool;
	}
	g_byte_array_unref(file);
	close(fd);
	return found;
}

static GByteArray *copy(const GByteArray *file, size_t size)
{
	return g_byte_array_append(g_byte_array_new(), file->data, size);
}

static GByteArray *flipped(const GByteArray *file, size_t at, uint8_t bits)
{
	GByteArray *changed = copy(file, file->len);

	changed->data[at] ^= bits;
	return changed;
}

static GByteArray *spoilt(const GByteArray *file, size_t at, size_t size, bool cut)
{
	GByteArray *changed = copy(file, file->len);

	size = MIN(size, file->len - at);
	memset(changed->data + at, 0, size);
	return cut ? g_byte_array_remove_range(changed, at, size) : changed;
}

static bool is_in_version(size_t at)
{
	return at >= offsetof(struct file_header, major) && at < sizeof(struct file_header);
}

static void assert_all_there(struct found found, size_t spools)
{
	assert_int_equal(found.spools, spools);
	assert_int_equal(found.complete, spools * SAMPLES);
	assert_int_equal(found.named, spools * SAMPLES);
	assert_int_equal(found.lost, 0);
}

static void any_byte_is_repaired_and_in_format_1_3_any_bit(G_GNUC_UNUSED void **state)
{
	for (int as_1_3 = 0; as_1_3 < 2; as_1_3++) {
		g_autoptr(GByteArray) file = make(0, as_1_3).file;

		for (size_t at = 0; at < file->len; at++) {
			uint8_t bits = as_1_3 ? 1u << at % 8 : at % 255 + 1;
			struct found found = read_all(flipped(file, at, bits));

			if (is_in_version(at))
				continue;
			assert_all_there(found, 1);
			assert_int_equal(found.warnings, 1);
		}
	}
}

static size_t data_chunks_within(const struct known *known, size_t from, size_t to)
{
	size_t count = 0;

	for (size_t i = 1; i <= CHUNKS; i++)
		count += known->starts[i] < to && known->starts[i + 1] > from;
	return count;
}

static void a_stretch_costs_its_own_chunks_which_are_counted(G_GNUC_UNUSED void **state)
{
	struct known known = make(0, false);

	for (size_t at = 0; at + 300 < known.starts[CHUNKS + 2]; at++) {
		size_t size = at % 3 ? 9 : 300;
		struct found found = read_all(spoilt(known.file, at, size, at % 2));

		if (is_in_version(at))
			continue;
		assert_int_equal(found.spools, 1);
		assert_int_equal(found.warnings, 1);
		assert_int_equal(found.samples + found.lost, SAMPLES);
		assert_int_equal(found.waits, SAMPLES);
		assert_true(found.lost <= PER_CHUNK * data_chunks_within(&known, at, at + size));
	}
	g_byte_array_unref(known.file);
}

static void a_lost_chunk_leaves_later_samples_what_it_did_not_define(G_GNUC_UNUSED void **state)
{
	struct known known = make(0, false);
	size_t size = known.starts[4] - known.starts[3];
	struct found found = read_all(spoilt(known.file, known.starts[3], size, true));

	assert_int_equal(found.lost, PER_CHUNK);
	assert_int_equal(found.warnings, 1);
	assert_true(found.named >= found.complete);
	assert_in_range(found.complete, SAMPLES - 2 * PER_CHUNK, SAMPLES - PER_CHUNK - 1);
	g_byte_array_unref(known.file);
}

static void format_1_3_is_read_past_damage_within_a_chunk(G_GNUC_UNUSED void **state)
{
	struct known known = make(0, true);

	for (size_t chunk = 1; chunk <= CHUNKS + 1; chunk++) {
		struct found found = read_all(flipped(known.file, known.starts[chunk] + 40, 0xff));
		size_t earlier = (chunk - 1) * PER_CHUNK;

		assert_int_equal(found.warnings, 1);
		assert_int_equal(found.samples, chunk > CHUNKS ? SAMPLES : SAMPLES - PER_CHUNK);
		/* Those that repeat the first chunk's are all there. */
		if (chunk > 1)
			assert_true(found.complete >= earlier + (found.samples - earlier) / 2);
	}
	g_byte_array_unref(known.file);
}

static void format_1_3_counts_what_follows_wider_damage(G_GNUC_UNUSED void **state)
{
	struct known known = make(0, true);
	struct found found = read_all(spoilt(known.file, known.starts[3], 30, false));

	assert_int_equal(found.complete, 2 * PER_CHUNK);
	assert_int_equal(found.lost, SAMPLES - 3 * PER_CHUNK);
	g_byte_array_unref(known.file);
}

static void a_spool_cut_anywhere_spares_the_next(G_GNUC_UNUSED void **state)
{
	for (int formats = 0; formats < 4; formats++) {
		struct known first = make(0, formats & 1);
		g_autoptr(GByteArray) second = make(1, formats & 2).file;

		for (size_t size = 1; size <= first.file->len; size++) {
			struct found found = read_all(g_byte_array_append(
				copy(first.file, size), second->data, second->len));
			size_t whole = CHUNKS - data_chunks_within(&first, size, SIZE_MAX);

			assert_true(found.complete >= SAMPLES + whole * PER_CHUNK);
			assert_int_equal(found.warnings > 0, size < first.file->len);
		}
		g_byte_array_unref(first.file);
	}
}

static void damage_over_a_joint_never_mixes_two_recordings(G_GNUC_UNUSED void **state)
{
	for (int formats = 0; formats < 4; formats++) {
		g_autoptr(GByteArray) both = make(0, formats & 1).file;
		g_autoptr(GByteArray) second = make(1, formats & 2).file;
		size_t joint = both->len;

		g_byte_array_append(both, second->data, second->len);
		assert_all_there(read_all(copy(both, both->len)), 2);
		for (size_t at = joint - 700; at < joint; at++) {
			struct found found = read_all(spoilt(both, at, 900, at % 2));

			assert_true(found.warnings > 0);
			assert_int_equal(found.spools, formats & 2 ? 1 : 2);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_byte_is_repaired_and_in_format_1_3_any_bit),
		cmocka_unit_test(a_stretch_costs_its_own_chunks_which_are_counted),
		cmocka_unit_test(a_lost_chunk_leaves_later_samples_what_it_did_not_define),
		cmocka_unit_test(format_1_3_is_read_past_damage_within_a_chunk),
		cmocka_unit_test(format_1_3_counts_what_follows_wider_damage),
		cmocka_unit_test(a_spool_cut_anywhere_spares_the_next),
		cmocka_unit_test(damage_over_a_joint_never_mixes_two_recordings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
