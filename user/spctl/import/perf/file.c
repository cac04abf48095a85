// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The envelope of perf.data: as a file or as a pipe, and with or without compression. */
#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#include "perf.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define PIPE_HEADER_SIZE 16
#define MAX_SECTION (64u << 20)
#define UNPACK_STEP (128u << 10)
#define CUT_SHORT "it is cut short; copy it again, or let `perf record` end by itself or by Ctrl-C"

/* Those that perf adds to the kernel's. */
enum {
	RECORD_FIRST_OF_TOOL = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_SIZED = 83,
};

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct section attrs, data, unused;
	uint64_t features[PERF_FEATURE_COUNT / 64];
};

struct envelope {
	struct perf_reader *reader;
	struct import_job *job;
	ZSTD_DCtx *unpacker;	/* all compressed records are one stream */
	struct buffer unpacked; /* the beginning of a record that the next of those goes on with */
};

static bool is_perf(const uint8_t *head, size_t size)
{
	return size >= strlen(MAGIC) &&
	       (!memcmp(head, MAGIC, strlen(MAGIC)) || !memcmp(head, SWAPPED_MAGIC, strlen(MAGIC)));
}

/* The bytes last as long as @storage. */
static bool read_section(struct import_job *job, struct section section, GByteArray *storage,
			 struct bytes *bytes)
{
	if (section.size > MAX_SECTION)
		return import_refuse(job, "a part of its header has over 64 MiB" IMPORT_DAMAGED);
	g_byte_array_set_size(storage, section.size + 1);
	*bytes = (struct bytes){ storage->data, section.size, false };
	return pread(job->input->fd, storage->data, section.size, section.offset) ==
		       (ssize_t)section.size ||
	       import_refuse(job, CUT_SHORT);
}

static bool read_events(struct perf_reader *reader, const struct file_header *header)
{
	g_autoptr(GByteArray) table = g_byte_array_new(), storage = g_byte_array_new();
	struct bytes entries;

	if (header->attr_size <= sizeof(struct section) || header->attrs.size % header->attr_size)
		return import_refuse(reader->job,
				     "its list of events has no possible size" IMPORT_DAMAGED);
	if (!read_section(reader->job, header->attrs, table, &entries))
		return false;
	while (entries.left) {
		struct bytes attr = bytes_take(&entries, header->attr_size - sizeof(struct section),
					       1),
			     ids;
		struct section section;

		bytes_copy(&entries, &section, sizeof(section));
		if (!read_section(reader->job, section, storage, &ids) ||
		    !perf_facts_add_event(reader, attr, ids))
			return false;
	}
	return true;
}

/* They follow the data, and each is checked for, so that a cut among them is noticed at once. */
static bool read_features(struct perf_reader *reader, const struct file_header *header)
{
	g_autoptr(GByteArray) storage = g_byte_array_new();
	struct section entry = { header->data.offset + header->data.size, sizeof(entry) }, section;
	struct bytes bytes;

	for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		if (!read_section(reader->job, entry, storage, &bytes))
			return false;
		bytes_copy(&bytes, &section, sizeof(section));
		entry.offset += entry.size;
		if (!perf_facts_wants(feature) && section.size)
			section = (struct section){ section.offset + section.size - 1, 1 };
		if (!read_section(reader->job, section, storage, &bytes) ||
		    !perf_facts_add_feature(reader, feature, bytes))
			return false;
	}
	return true;
}

/* Sets @end to where its records do. */
static bool read_file_header(struct perf_reader *reader, uint64_t *end)
{
	struct import_job *job = reader->job;
	struct file_header header;
	const uint8_t *bytes = import_input_make_regular(job->input)
				       ? import_input_take(job->input, sizeof(header))
				       : NULL;

	if (!bytes)
		return import_refuse(job, CUT_SHORT);
	memcpy(&header, bytes, sizeof(header));
	if (header.size < sizeof(header) || header.data.offset < sizeof(header) ||
	    __builtin_add_overflow(header.data.offset, header.data.size, end))
		return import_refuse(job, "its header is impossible" IMPORT_DAMAGED);
	if (!header.data.size)
		return import_refuse(job, CUT_SHORT);
	if (!read_events(reader, &header) || !read_features(reader, &header))
		return false;
	if (reader->facts.is_directory)
		return import_refuse(job, "it is part of a folder; record without --threads");
	return import_input_skip(job->input, header.data.offset - sizeof(header)) ||
	       import_refuse(job, CUT_SHORT);
}

static bool read_attr_record(struct perf_reader *reader, struct bytes body)
{
	struct bytes start = body, attr;

	bytes_u32(&start);
	attr = bytes_take(&body, bytes_u32(&start), 1);
	return perf_facts_add_event(reader, attr, body);
}

static bool take_plain(struct perf_reader *reader, struct perf_record *record)
{
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		return read_attr_record(reader, record->body);
	case RECORD_BUILD_ID:
		return perf_facts_add_build_id(reader, record->misc, record->body);
	case RECORD_FEATURE:
		feature = bytes_u64(&record->body);
		return perf_facts_add_feature(reader, feature, record->body);
	case RECORD_FINISHED_ROUND:
		return perf_order_end_round(reader);
	default:
		break;
	}
	if (record->type >= RECORD_FIRST_OF_TOOL)
		return true;
	if (!reader->facts.events->len)
		return import_refuse(reader->job, "it has records before any event" IMPORT_DAMAGED);
	record->time = perf_time_of(&reader->facts, record);
	return perf_order_add(reader, record);
}

/* @start has a record's header. */
static bool read_size(struct import_job *job, const uint8_t *start, size_t *size)
{
	struct perf_event_header header;

	memcpy(&header, start, sizeof(header));
	*size = header.size;
	return *size >= sizeof(header) ||
	       import_refuse(job, "a record near byte %" PRIu64 " has no size" IMPORT_DAMAGED,
			     job->input->offset);
}

static struct perf_record record_at(const uint8_t *start)
{
	struct perf_event_header header;

	memcpy(&header, start, sizeof(header));
	return (struct perf_record){ header.type,
				     header.misc,
				     { start + sizeof(header), header.size - sizeof(header),
				       false },
				     0 };
}

static bool take_unpacked(struct envelope *envelope)
{
	struct buffer *unpacked = &envelope->unpacked;
	size_t at = 0, size;

	for (; unpacked->size - at >= sizeof(struct perf_event_header); at += size) {
		struct perf_record record;

		if (!read_size(envelope->job, unpacked->data + at, &size))
			return false;
		if (size > unpacked->size - at)
			break;
		record = record_at(unpacked->data + at);
		if (!take_plain(envelope->reader, &record))
			return false;
	}
	unpacked->size -= at;
	memmove(unpacked->data, unpacked->data + at, unpacked->size);
	return true;
}

static bool unpack(struct envelope *envelope, struct bytes packed)
{
	ZSTD_inBuffer in = { packed.next, packed.left, 0 };
	ZSTD_outBuffer out;

	if (!envelope->unpacker)
		envelope->unpacker = ZSTD_createDCtx();
	do {
		out = (ZSTD_outBuffer){ buffer_reserve(&envelope->unpacked, UNPACK_STEP),
					UNPACK_STEP, 0 };
		if (packed.overrun ||
		    ZSTD_isError(ZSTD_decompressStream(envelope->unpacker, &out, &in)))
			return import_refuse(
				envelope->job,
				"a compressed record cannot be unpacked" IMPORT_DAMAGED);
		envelope->unpacked.size += out.pos;
		if (!take_unpacked(envelope))
			return false;
	} while (in.pos < in.size || out.pos == out.size);
	return true;
}

static bool take(struct envelope *envelope, struct perf_record record)
{
	struct import_job *job = envelope->job;
	uint64_t size;

	switch (record.type) {
	case RECORD_COMPRESSED:
		return unpack(envelope, record.body);
	case RECORD_COMPRESSED_SIZED:
		size = bytes_u64(&record.body);
		return unpack(envelope, bytes_take(&record.body, size, 1));
	/* These two are followed by bytes that their size leaves out. */
	case RECORD_TRACING_DATA:
	case RECORD_AUXTRACE:
		size = record.type == RECORD_AUXTRACE ? bytes_u64(&record.body)
						      : bytes_u32(&record.body);
		return import_input_skip(job->input, size) || import_refuse(job, CUT_SHORT);
	default:
		return take_plain(envelope->reader, &record);
	}
}

/* A pipe's @end is UINT64_MAX. */
static bool read_records(struct envelope *envelope, uint64_t end)
{
	struct import_job *job = envelope->job;

	while (job->input->offset < end) {
		size_t size = sizeof(struct perf_event_header);
		const uint8_t *start = import_input_peek(job->input, &size);

		if (!size && end == UINT64_MAX)
			break;
		if (size < sizeof(struct perf_event_header))
			return import_refuse(job, CUT_SHORT);
		if (!read_size(job, start, &size))
			return false;
		start = import_input_take(job->input, size);
		if (!start || job->input->offset > end)
			return import_refuse(job, CUT_SHORT);
		if (!take(envelope, record_at(start)))
			return false;
	}
	return !envelope->unpacked.size || import_refuse(job, CUT_SHORT);
}

static bool read_header(struct perf_reader *reader, uint64_t *end)
{
	struct import_job *job = reader->job;
	struct bytes head = { .left = PIPE_HEADER_SIZE };

	head.next = import_input_peek(job->input, &head.left);
	if (memcmp(bytes_take(&head, strlen(MAGIC), 1).next, MAGIC, strlen(MAGIC)) != 0)
		return import_refuse(job, "it is from a big-endian machine; fold its stacks with "
					  "`perf script report stackcollapse`, and import those");
	if (bytes_u64(&head) != PIPE_HEADER_SIZE)
		return read_file_header(reader, end);
	*end = UINT64_MAX;
	return import_input_skip(job->input, PIPE_HEADER_SIZE);
}

static bool read_perf(struct import_job *job)
{
	struct perf_reader reader = { .job = job,
				      .order = perf_order_new(job->pool),
				      .tasks = perf_tasks_new(job->pool),
				      .code = perf_code_new(job->pool) };
	struct envelope envelope = { .reader = &reader, .job = job };
	uint64_t end;
	bool ok;

	perf_facts_init(&reader);
	reader.samples = perf_samples_new(&reader);
	ok = read_header(&reader, &end) && read_records(&envelope, end) &&
	     perf_order_finish(&reader) && perf_samples_finish(&reader) &&
	     perf_code_write_names(&reader);
	ZSTD_freeDCtx(envelope.unpacker);
	buffer_release(&envelope.unpacked);
	return ok;
}

const struct importer importer_perf = { is_perf, read_perf };
