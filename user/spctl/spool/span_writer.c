// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/span_writer.h"

#define CACHE_BYTES (16u << 20)

void span_writer_release(struct span_writer *writer)
{
	buffer_release(&writer->record);
	table_release(&writer->locations);
}

static struct buffer *begin_record(struct span_writer *writer, uint64_t first_field)
{
	writer->record.size = 0;
	buffer_put_number(&writer->record, first_field);
	return &writer->record;
}

uint32_t span_add_location(struct span_writer *writer, const struct span_location *location)
{
	struct buffer *record = begin_record(writer, location->kind);
	uint32_t *id;

	buffer_put_string(record, location->name);
	buffer_put_string(record, location->file);
	buffer_put_number(record, location->line);
	buffer_put_string(record, location->function);
	if (writer->locations.keys.size > CACHE_BYTES)
		table_release(&writer->locations);
	id = table_id(&writer->locations, record->data, record->size);
	if (!*id) {
		*id = ++writer->location_count;
		spool_add_record(writer->spool, RECORD_SPAN_LOCATION, record);
	}
	return *id;
}

uint32_t span_add_track(struct span_writer *writer, uint32_t thread, uint32_t modes,
			uint64_t start_ns)
{
	struct buffer *record = begin_record(writer, thread);

	buffer_put_number(record, modes);
	buffer_put_number(record, start_ns);
	spool_add_record(writer->spool, RECORD_TRACK, record);
	return ++writer->track_count;
}

void span_add_state(struct span_writer *writer, uint32_t track, const struct span_state *state)
{
	struct buffer *record = begin_record(writer, track);

	buffer_put_number(record, state->thread);
	buffer_put_number(record, state->end_ns);
	buffer_put_number(record, state->dropped);
	buffer_put_number(record, state->unrecorded);
	buffer_put_number(record, state->too_deep);
	spool_add_record(writer->spool, RECORD_TRACK_STATE, record);
}

void span_add_totals(struct span_writer *writer, uint32_t track, const struct span_total *totals,
		     size_t count)
{
	struct buffer *record = begin_record(writer, track);

	buffer_put_number(record, count);
	for (size_t i = 0; i < count; i++) {
		buffer_put_number(record, totals[i].location);
		buffer_put_number(record, totals[i].count);
		buffer_put_number(record, totals[i].timed);
		buffer_put_number(record, totals[i].ns);
	}
	if (count)
		spool_add_record(writer->spool, RECORD_SPAN_TOTALS, record);
}

void span_add_log(struct span_writer *writer, uint32_t track, const struct span_record *records,
		  size_t count)
{
	struct buffer *record = begin_record(writer, track);
	uint64_t time_ns = 0;
	uint8_t *next;

	buffer_put_number(record, count);
	next = buffer_reserve(record, count * 4 * NUMBER_SIZE_MAX);
	for (const struct span_record *entry = records; entry < records + count; entry++) {
		bool has_params = entry->param32 || entry->param64;

		next = encode_number(next, (uint64_t)entry->location << 3 | has_params << 2 |
						   entry->phase);
		next = encode_number(next, entry->time_ns - time_ns);
		time_ns = entry->time_ns;
		if (has_params)
			next = encode_number(encode_number(next, entry->param32), entry->param64);
	}
	record->size = next - record->data;
	if (count)
		spool_add_record(writer->spool, RECORD_SPAN_LOG, record);
}
