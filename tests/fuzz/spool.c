// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The spool reader. An input that begins like a spool is read as it is. Any other is a list of
 * bare chunks, each a kind, a 16-bit size and a body, which get a sound envelope here: mutation
 * alone would never pass the checksums and the compression. A kind's high bits ask for damage.
 */
#include <string.h>
#include <zlib.h>

#include "fuzz.h"
#include "spool/chunk.h"
#include "spool/decode/scan.h"
#include "spool/reader.h"

#define BARE_HEADER_SIZE 3
#define KIND_SPOILT 0x80
#define KIND_AFTER_FILE_HEADER 0x40

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static bool is_enveloped(const uint8_t *data, size_t size)
{
	return size >= strlen(SPOOL_MAGIC) && !memcmp(data, SPOOL_MAGIC, strlen(SPOOL_MAGIC));
}

/* The body goes into a zstd frame as one raw block. */
static void add_chunk(GByteArray *file, uint8_t kind, const uint8_t *body, uint32_t size)
{
	const uint8_t frame[] = { 0x28, 0xb5,	       0x2f,	  0xfd,	     0,
				  0x38, size << 3 | 1, size >> 5, size >> 13 };
	uint32_t header[] = { kind % KIND_AFTER_FILE_HEADER, sizeof(frame) + size, size, 0 };
	uLong sum = crc32(0, (const Bytef *)header, 3 * sizeof(*header));

	header[3] = crc32(crc32(sum, frame, sizeof(frame)), body, size);
	if (kind & KIND_SPOILT)
		header[3] = ~header[3];
	g_byte_array_append(file, (const uint8_t *)header, sizeof(header));
	g_byte_array_append(file, frame, sizeof(frame));
	g_byte_array_append(file, body, size);
}

static void add_file_header(GByteArray *file)
{
	const struct file_header header = { SPOOL_MAGIC, SPOOL_MAJOR, SPOOL_MINOR };

	g_byte_array_append(file, (const uint8_t *)&header, sizeof(header));
}

static GByteArray *envelop(const uint8_t *data, size_t size)
{
	GByteArray *file = g_byte_array_new();

	if (is_enveloped(data, size))
		return g_byte_array_append(file, data, size);
	add_file_header(file);
	for (size_t at = BARE_HEADER_SIZE, length; at <= size; at += length + BARE_HEADER_SIZE) {
		length = MIN((size_t)(data[at - 2] | data[at - 1] << 8), size - at);
		if (data[at - 3] & KIND_AFTER_FILE_HEADER)
			add_file_header(file);
		add_chunk(file, data[at - 3], data + at, length);
	}
	return file;
}

/* Spoils the chunk with the number @spoilt, if there is one. */
static GByteArray *unwrap(uint8_t *data, size_t size, unsigned spoilt)
{
	GByteArray *bare = g_byte_array_new();
	struct piece piece = { 0 };
	struct scanner scanner;

	scanner_init(&scanner, fuzz_file(data, size), 0);
	lseek(scanner.fd, 0, SEEK_SET);
	for (scanner_next(&scanner, &piece); piece.type; scanner_next(&scanner, &piece)) {
		uint8_t header[] = { piece.kind, piece.body_size, piece.body_size >> 8 };

		if (piece.type != PIECE_CHUNK || piece.problem)
			continue;
		header[0] |= spoilt-- ? 0 : KIND_SPOILT;
		g_byte_array_append(bare, header, sizeof(header));
		g_byte_array_append(bare, piece.body, piece.body_size);
	}
	scanner_release(&scanner);
	return bare;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	if (is_enveloped(data, size) && seed % 8) {
		g_autoptr(GByteArray) bare = unwrap(data, size, seed / 8 % 8);

		size = MIN(bare->len, capacity);
		if (size)
			memcpy(data, bare->data, size);
	}
	return LLVMFuzzerMutate(data, size, capacity);
}

static void touch_string(const char *string)
{
	fuzz_touch(string, strlen(string));
}

/* The reader's promise is that its users need check no id. */
static void check_code(const struct spool *spool)
{
	for (size_t id = 1; id < spool->files->len; id++) {
		const struct spool_file *file = &spool_file_at(spool, id)->file;

		touch_string(file->path);
		fuzz_touch(file->build_id, file->build_id_size);
		fuzz_touch(file->segments, file->segment_count * sizeof(*file->segments));
	}
	for (size_t id = 1; id < spool->frames->len; id++) {
		const struct spool_frame *frame = spool_frame_at(spool, id);

		g_assert(frame->file && frame->file < spool->files->len);
		g_assert((uint64_t)frame->first_line + frame->line_count <= spool->lines->len);
	}
	for (size_t i = 0; i < spool->lines->len; i++) {
		touch_string(spool_line_at(spool, i)->function);
		touch_string(spool_line_at(spool, i)->file);
	}
	for (size_t id = 1; id < spool->nodes->len; id++) {
		const struct spool_node *node = spool_node_at(spool, id);

		g_assert(node->parent < id && node->frame < spool->frames->len);
		g_assert(!node->parent == !node->frame && node->root <= SPOOL_ROOT_COUNT);
	}
}

static void check_samples(const struct spool *spool)
{
	for (size_t i = 0; i < spool_count(spool, CODEC_SAMPLES); i++) {
		const struct spool_sample *sample = spool_sample_at(spool, i);

		g_assert(sample->thread && sample->thread < spool->threads->len);
		g_assert(sample->stack && sample->stack < spool->nodes->len);
		g_assert(sample->labels && sample->labels < spool->label_sets->len);
	}
	for (size_t id = 1; id < spool->threads->len; id++)
		g_assert(spool_thread_at(spool, id)->process &&
			 spool_thread_at(spool, id)->process < spool->processes->len);
	for (size_t id = 1; id < spool->label_sets->len; id++) {
		const struct spool_label_set *set = spool_label_set_at(spool, id);

		g_assert((uint64_t)set->first + set->count <= spool->labels->len);
	}
	for (size_t i = 0; i < spool->labels->len; i++) {
		fuzz_touch(spool_label_at(spool, i)->key, spool_label_at(spool, i)->key_size);
		fuzz_touch(spool_label_at(spool, i)->value, spool_label_at(spool, i)->value_size);
	}
}

static void check_waits(const struct spool *spool)
{
	for (size_t i = 0; i < spool_count(spool, CODEC_WAITS); i++) {
		const struct spool_wait *wait = spool_wait_at(spool, i);

		g_assert(wait->sample.thread && wait->sample.thread < spool->threads->len);
		g_assert(wait->sample.stack && wait->sample.stack < spool->nodes->len);
		g_assert(wait->sample.labels && wait->sample.labels < spool->label_sets->len);
		g_assert(wait->waker_thread < spool->threads->len);
		g_assert(wait->waker_labels < spool->label_sets->len);
		g_assert(!wait->waker_thread == !wait->waker_labels);
		g_assert(spool_wait_charge(wait, wait->blocked_ns) >= wait->blocked_ns);
	}
}

static void check_blocks(const struct spool *spool)
{
	for (size_t i = 0; i < spool_count(spool, CODEC_BLOCKS); i++) {
		const struct spool_block *block = spool_block_at(spool, i);

		g_assert(block->sample.thread && block->sample.thread < spool->threads->len);
		g_assert(block->sample.stack && block->sample.stack < spool->nodes->len);
		g_assert(block->sample.labels && block->sample.labels < spool->label_sets->len);
		g_assert(block->size && block->weight && block->end_ns >= block->sample.time_ns);
	}
}

static void check_spans(const struct spool *spool)
{
	for (size_t id = 1; id < spool->tracks->len; id++) {
		const struct spool_track *track = spool_track_at(spool, id);

		g_assert(track->state.thread && track->state.thread < spool->threads->len);
		for (size_t i = 0; i < track->log->len; i++)
			g_assert(g_array_index(track->log, struct span_record, i).location <
				 spool->span_locations->len);
	}
}

static void check_next(struct spool_reader *reader)
{
	uint64_t offset = spool_reader_offset(reader);
	g_autoptr(GError) error = NULL;
	g_autoptr(spool_t) spool = spool_reader_next(reader, SPOOL_WHOLE, &error);

	g_assert(!spool != !error && spool_reader_offset(reader) > offset);
	if (spool) {
		check_code(spool);
		check_samples(spool);
		check_waits(spool);
		check_blocks(spool);
		check_spans(spool);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GByteArray) file = envelop(data, size);
	int fd = fuzz_file(file->data, file->len);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(spool_reader_t) reader = spool_reader_open(path, 0, NULL);

	while (reader && spool_reader_has_more(reader))
		check_next(reader);
	close(fd);
	return 0;
}
