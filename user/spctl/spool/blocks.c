// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/blocks.h"

#include <stdlib.h>

#include "base/sort.h"
#include "spool/decode/decode.h"
#include "spool/tally.h"

uint64_t encode_block(struct block_coder *coder, struct buffer streams[STREAM_COUNT],
		      const struct spool_block *block)
{
	struct buffer *stream = &streams[STREAM_BLOCKS];

	if (!stream->size) {
		buffer_put_number(stream, coder->count);
		coder->time_ns = 0;
	}
	buffer_put_difference(stream, block->sample.time_ns - coder->time_ns);
	coder->time_ns = block->sample.time_ns;
	buffer_put_number(stream, block->sample.cpu);
	buffer_put_number(stream, block->sample.thread);
	buffer_put_number(stream, block->sample.stack);
	buffer_put_number(stream, block->sample.labels);
	buffer_put_number(stream, block->size << 1 | block->is_carried);
	buffer_put_difference(stream, block->weight - block->size);
	return coder->count++;
}

void encode_block_end(struct block_coder *coder, struct buffer streams[STREAM_COUNT],
		      uint64_t number, uint64_t time_ns, enum spool_block_end how)
{
	struct buffer *stream = &streams[STREAM_BLOCK_ENDS];

	if (!stream->size)
		coder->ended = coder->end_ns = 0;
	buffer_put_difference(stream, number - coder->ended);
	buffer_put_difference(stream, time_ns - coder->end_ns);
	buffer_put_number(stream, how);
	coder->ended = number;
	coder->end_ns = time_ns;
}

static void decode_allocations(struct spool *spool, struct cursor *stream)
{
	GArray *blocks = spool->events[CODEC_BLOCKS];
	uint64_t expected = blocks->len + spool->faults.lost_blocks;
	struct spool_block block = { .end_ns = SPOOL_STILL_LIVE, .number = cursor_number(stream) };

	if (!cursor_check(stream, block.number >= expected && !(block.number >> 62),
			  "its heap blocks are out of order"))
		return;
	spool->faults.lost_blocks += block.number - expected;
	for (; cursor_more(stream); block.number++) {
		uint64_t code;

		block.sample.time_ns += cursor_difference(stream);
		block.sample.cpu = cursor_u32(stream);
		block.sample.thread = cursor_id(stream, spool->threads->len);
		block.sample.stack = cursor_id(stream, spool->nodes->len);
		block.sample.labels = cursor_id(stream, spool->label_sets->len);
		code = cursor_number(stream);
		block.is_carried = code & 1;
		block.size = code >> 1;
		block.weight = block.size + cursor_difference(stream);
		if (cursor_check(stream,
				 MAX(block.size - 1, block.weight - 1) < SPOOL_BLOCK_BYTES_MAX,
				 "a heap block has an impossible size"))
			g_array_append_val(blocks, block);
	}
}

static int compare_number(const void *number, const void *block)
{
	return COMPARE(*(const uint64_t *)number, ((const struct spool_block *)block)->number);
}

/* NULL if damage took it. */
static struct spool_block *find_block(const struct spool *spool, uint64_t number)
{
	const GArray *blocks = spool->events[CODEC_BLOCKS];

	if (number < blocks->len && !spool->faults.lost_blocks)
		return spool_block_at(spool, number);
	return blocks->len ? bsearch(&number, blocks->data, blocks->len, sizeof(struct spool_block),
				     compare_number)
			   : NULL;
}

static void decode_ends(struct spool *spool, struct cursor *stream)
{
	for (uint64_t number = 0, time_ns = 0; cursor_more(stream);) {
		struct spool_block *block = find_block(spool, number += cursor_difference(stream));
		uint64_t how;

		time_ns += cursor_difference(stream);
		how = cursor_number(stream);
		if (block) {
			block->end_ns = MAX(time_ns, block->sample.time_ns);
			block->is_in_doubt = how != SPOOL_BLOCK_FREED;
		}
	}
}

static void decode_blocks(struct decoder *decoder, struct cursor streams[STREAM_COUNT])
{
	if (cursor_more(&streams[STREAM_BLOCKS]))
		decode_allocations(decoder->spool, &streams[STREAM_BLOCKS]);
	decode_ends(decoder->spool, &streams[STREAM_BLOCK_ENDS]);
}

void decode_resident(struct spool *spool, struct cursor *record)
{
	struct spool_resident resident = { .time_ns = cursor_number(record) };

	resident.anonymous = cursor_number(record);
	resident.shared = cursor_number(record);
	g_array_append_val(spool->residents, resident);
}

void damage_doubt_blocks(struct decoder *decoder)
{
	struct spool *spool = decoder->spool;

	for (; decoder->doubted_blocks < spool_count(spool, CODEC_BLOCKS);
	     decoder->doubted_blocks++) {
		struct spool_block *block = spool_block_at(spool, decoder->doubted_blocks);

		if (block->end_ns != SPOOL_STILL_LIVE)
			continue;
		block->end_ns = MAX(spool->counters.time_ns, block->sample.time_ns);
		block->is_in_doubt = true;
	}
}

/* Its time decides the rounding, so that every spool that has the block agrees. */
uint64_t spool_block_objects(const struct spool_block *block)
{
	uint64_t chance = block->sample.time_ns * 0x9e3779b97f4a7c15;

	return (block->weight + (uint64_t)((unsigned __int128)chance * block->size >> 64)) /
	       block->size;
}

static void add_parts(struct spool_event *event, const struct spool_block *block,
		      enum event_kind in_bytes, enum event_kind in_objects)
{
	event->parts[event->part_count++] =
		(struct event_part){ in_bytes, block->sample.time_ns, .weight = block->weight };
	event->parts[event->part_count++] =
		(struct event_part){ in_objects, block->sample.time_ns,
				     .weight = spool_block_objects(block) };
}

static void weigh_block(const struct spool *spool, const void *element, struct time_range range,
			struct spool_event *event)
{
	const struct spool_block *block = element;
	uint64_t time_ns = block->sample.time_ns;

	if (!block->is_carried && time_ns >= range.from_ns && time_ns < range.to_ns)
		add_parts(event, block, EVENT_ALLOCATED, EVENT_ALLOCATED_OBJECTS);
	if (spool_block_is_live(block, spool_last_instant(spool, range.to_ns)))
		add_parts(event, block, EVENT_LIVE, EVENT_LIVE_OBJECTS);
	event->estimated = block->weight != block->size;
}

static struct event_counts count_blocks(const struct spool *spool)
{
	return (struct event_counts){
		.recorded = spool->info.heap,
		.lost = spool->counters.lost_allocations + spool->faults.lost_blocks,
		.untracked = spool->counters.untracked_blocks,
	};
}

const struct event_codec block_codec = {
	.kinds = HEAP_KINDS,
	.size = sizeof(struct spool_block),
	.decode = decode_blocks,
	.weigh = weigh_block,
	.counts = count_blocks,
	.name = "allocations",
	.weights = "bytes and objects",
	.why_estimated = "from a sample of the allocations",
	.option = "--heap",
	.why_none = "its targets allocated too little, or not through malloc",
	.if_sampled = "each stands for other blocks too; lower --heap-interval",
	.if_lost = "a ring was full; raise --ring-size or --heap-interval",
	.if_untracked = "too many blocks were live at once; raise --heap-interval",
};
