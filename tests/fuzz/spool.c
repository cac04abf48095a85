// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The spool reader. An input that begins like a spool is read as it is. Any other is a list of
 * bare chunks, each a kind, a 16-bit size and a body, which get a sound envelope here: mutation
 * alone would never pass the checksums and the compression.
 */
#include <string.h>
#include <zlib.h>

#include "fuzz.h"
#include "spool/chunk.h"
#include "spool/reader.h"

#define BARE_HEADER_SIZE 3

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static bool is_enveloped(const uint8_t *data, size_t size)
{
	return size >= strlen(SPOOL_MAGIC) && !memcmp(data, SPOOL_MAGIC, strlen(SPOOL_MAGIC));
}

/* The body goes into a zstd frame as one raw block. */
static void add_chunk(GByteArray *file, uint32_t kind, const uint8_t *body, uint32_t size)
{
	const uint8_t frame[] = { 0x28, 0xb5,	       0x2f,	  0xfd,	     0,
				  0x38, size << 3 | 1, size >> 5, size >> 13 };
	uint32_t header[] = { kind, sizeof(frame) + size, size, 0 };
	uLong sum = crc32(0, (const Bytef *)header, 3 * sizeof(*header));

	header[3] = crc32(crc32(sum, frame, sizeof(frame)), body, size);
	g_byte_array_append(file, (const uint8_t *)header, sizeof(header));
	g_byte_array_append(file, frame, sizeof(frame));
	g_byte_array_append(file, body, size);
}

static GByteArray *envelop(const uint8_t *data, size_t size)
{
	const uint16_t version[] = { SPOOL_MAJOR, SPOOL_MINOR };
	GByteArray *file = g_byte_array_new();

	if (is_enveloped(data, size))
		return g_byte_array_append(file, data, size);
	g_byte_array_append(file, (const uint8_t *)SPOOL_MAGIC, strlen(SPOOL_MAGIC));
	g_byte_array_append(file, (const uint8_t *)version, sizeof(version));
	for (size_t at = BARE_HEADER_SIZE, length; at <= size; at += length + BARE_HEADER_SIZE) {
		length = MIN((size_t)(data[at - 2] | data[at - 1] << 8), size - at);
		add_chunk(file, data[at - 3], data + at, length);
	}
	return file;
}

static GByteArray *unwrap(uint8_t *data, size_t size)
{
	FILE *file = fmemopen(data, size, "r");
	GByteArray *bare = g_byte_array_new();
	bool is_spool = chunk_read_file_header(file, "", NULL);
	struct chunk chunk = { 0 };

	while (is_spool && chunk_read(file, &chunk) == CHUNK_READ && !chunk_expand(&chunk)) {
		const uint8_t header[] = { chunk.kind, chunk.body_size, chunk.body_size >> 8 };

		g_byte_array_append(bare, header, sizeof(header));
		g_byte_array_append(bare, chunk.body, chunk.body_size);
	}
	chunk_release(&chunk);
	fclose(file);
	return bare;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	if (is_enveloped(data, size) && seed % 8) {
		g_autoptr(GByteArray) bare = unwrap(data, size);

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
	for (size_t i = 0; i < spool->samples->len; i++) {
		const struct spool_sample *sample = spool_sample_at(spool, i);

		g_assert(sample->thread && sample->thread < spool->threads->len);
		g_assert(sample->stack && sample->stack < spool->nodes->len);
		g_assert(sample->labels && sample->labels < spool->label_sets->len);
	}
	for (size_t id = 1; id < spool->threads->len; id++)
		g_assert(spool_thread_at(spool, id)->process < spool->processes->len);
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
	for (size_t i = 0; i < spool->waits->len; i++) {
		const struct spool_wait *wait = spool_wait_at(spool, i);

		g_assert(wait->thread && wait->thread < spool->threads->len);
		g_assert(wait->stack && wait->stack < spool->nodes->len);
		g_assert(wait->labels && wait->labels < spool->label_sets->len);
		g_assert(wait->waker_thread < spool->threads->len);
		g_assert(wait->waker_labels < spool->label_sets->len);
		g_assert(!wait->waker_thread == !wait->waker_labels);
		g_assert(spool_wait_charge(wait, wait->blocked_ns) >= wait->blocked_ns);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GByteArray) file = envelop(data, size);
	int fd = fuzz_file(file->data, file->len);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autoptr(GError) error = NULL;
	g_autoptr(spool_t) spool = spool_read(path, &error);

	g_assert(!spool != !error);
	if (spool) {
		check_code(spool);
		check_samples(spool);
		check_waits(spool);
	}
	close(fd);
	return 0;
}
