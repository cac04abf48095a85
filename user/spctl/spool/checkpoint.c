// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/checkpoint.h"

#include <zlib.h>

#include "spool/decode/decode.h"

/* Chunks 16, 256, 4,096 and so on repeat the info record, as the last one does. */
#define INFO_COPY_STEP 16

void checkpoint_writer_init(struct checkpoint_writer *writer, const struct buffer *info_record,
			    uint64_t start_ns)
{
	*writer = (struct checkpoint_writer){
		.start_ns = start_ns,
		.recording = crc32_z(0, info_record->data, info_record->size),
	};
	buffer_put_raw(&writer->info, info_record->data, info_record->size);
}

void checkpoint_writer_release(struct checkpoint_writer *writer)
{
	buffer_release(&writer->info);
}

void checkpoint_put_clock(const struct checkpoint_writer *writer,
			  struct buffer streams[STREAM_COUNT], uint32_t cpu, uint64_t time_ns)
{
	buffer_put_number(&streams[STREAM_BASES], cpu % SPOOL_CLOCKS << 1);
	buffer_put_difference(&streams[STREAM_BASES], time_ns - writer->start_ns);
}

void checkpoint_put_offset(struct buffer streams[STREAM_COUNT], uint32_t file, uint64_t offset)
{
	buffer_put_number(&streams[STREAM_BASES], (uint64_t)file << 1 | 1);
	buffer_put_number(&streams[STREAM_BASES], offset);
}

void checkpoint_put_file(struct buffer streams[STREAM_COUNT], uint32_t kind, const char *path)
{
	buffer_put_number(&streams[STREAM_FILE_COPY], kind);
	buffer_put_string(&streams[STREAM_FILE_COPY], path);
}

static bool repeats_info(uint64_t chunk)
{
	while (chunk > INFO_COPY_STEP && chunk % INFO_COPY_STEP == 0)
		chunk /= INFO_COPY_STEP;
	return chunk == INFO_COPY_STEP;
}

static void put_wait_coder(struct buffer *stream, const struct wait_coder *coder)
{
	buffer_put_number(stream, coder->end_ns);
	buffer_put_number(stream, coder->thread);
	buffer_put_number(stream, coder->stack);
	buffer_put_number(stream, coder->labels);
	buffer_put_number(stream, coder->waker_thread);
	buffer_put_number(stream, coder->waker_labels);
}

void checkpoint_put(struct checkpoint_writer *writer, enum chunk_kind kind,
		    struct buffer streams[STREAM_COUNT], const struct checkpoint *next)
{
	struct buffer *stream = &streams[STREAM_CHECKPOINT];
	const struct checkpoint *start = &writer->start;

	buffer_put_number(stream, writer->recording);
	buffer_put_number(stream, writer->chunk);
	buffer_put_number(stream, start->samples);
	buffer_put_number(stream, start->waits);
	for (int table = 0; table < TABLE_COUNT; table++)
		buffer_put_number(stream, start->defined[table]);
	buffer_put_number(stream, start->highest_frame);
	buffer_put_number(stream, start->highest_thread);
	buffer_put_number(stream, start->highest_node);
	buffer_put_number(stream, start->highest_labels);
	if (start->waits)
		put_wait_coder(stream, &start->wait_coder);
	if (kind == CHUNK_END || repeats_info(writer->chunk))
		buffer_put_raw(&streams[STREAM_INFO_COPY], writer->info.data, writer->info.size);
	writer->start = *next;
	writer->chunk++;
}

struct chunk_place checkpoint_place(struct cursor *checkpoint)
{
	struct chunk_place place = { .recording = cursor_u32(checkpoint) };

	place.number = cursor_number(checkpoint);
	return place;
}

static void read_wait_coder(struct cursor *stream, struct wait_coder *coder)
{
	coder->end_ns = cursor_number(stream);
	coder->thread = cursor_u32(stream);
	coder->stack = cursor_u32(stream);
	coder->labels = cursor_u32(stream);
	coder->waker_thread = cursor_u32(stream);
	coder->waker_labels = cursor_u32(stream);
}

static struct checkpoint read_state(struct cursor *stream)
{
	struct checkpoint state = { .samples = cursor_number(stream) };

	state.waits = cursor_number(stream);
	for (int table = 0; table < TABLE_COUNT; table++)
		state.defined[table] = cursor_u32(stream);
	state.highest_frame = cursor_u32(stream);
	state.highest_thread = cursor_u32(stream);
	state.highest_node = cursor_u32(stream);
	state.highest_labels = cursor_u32(stream);
	if (state.waits)
		read_wait_coder(stream, &state.wait_coder);
	return state;
}

static uint64_t count_missing(struct cursor *stream, uint64_t stated, uint64_t present,
			      bool follows_loss)
{
	bool is_possible = follows_loss ? stated >= present && !(stated >> 62) : stated == present;

	return cursor_check(stream, is_possible, "a checkpoint disagrees with the chunks before it")
		       ? stated - present
		       : 0;
}

bool checkpoint_resume(struct decoder *decoder, struct cursor *checkpoint,
		       uint64_t most_placeholders)
{
	struct spool *spool = decoder->spool;
	uint64_t number = checkpoint_place(checkpoint).number, undefined[TABLE_COUNT],
		 placeholders = 0;
	struct checkpoint state = read_state(checkpoint);
	bool follows_loss = number != decoder->next_chunk;
	uint64_t samples = count_missing(
		checkpoint, state.samples,
		spool_count(spool, CODEC_SAMPLES) + spool->counters.lost_damaged, follows_loss);
	uint64_t waits = count_missing(checkpoint, state.waits,
				       spool_count(spool, CODEC_WAITS) + spool->faults.lost_waits,
				       follows_loss);

	for (int table = 0; table < TABLE_COUNT; table++) {
		undefined[table] = count_missing(checkpoint, state.defined[table],
						 damage_table(spool, table)->len - 1, follows_loss);
		placeholders += undefined[table];
	}
	if (!cursor_ok(checkpoint) || decoder->placeholders + placeholders > most_placeholders)
		return false;
	for (int table = 0; table < TABLE_COUNT; table++)
		damage_add_placeholders(spool, table, undefined[table]);
	spool->counters.lost_damaged += samples;
	spool->faults.lost_waits += waits;
	spool->faults.holes += follows_loss;
	if (follows_loss)
		damage_doubt_blocks(decoder);
	decoder->placeholders += placeholders;
	decoder->next_chunk = number + 1;
	decoder->highest_frame = state.highest_frame;
	decoder->highest_thread = state.highest_thread;
	decoder->highest_node = state.highest_node;
	decoder->highest_labels = state.highest_labels;
	decoder->waits = state.wait_coder;
	return true;
}
