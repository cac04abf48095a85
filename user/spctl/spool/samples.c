// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The codec of samples. The writer encodes them itself, as that is its hot path. */
#include "spool/decode/decode.h"
#include "spool/tally.h"

static void decode_weight(struct spool *spool, struct cursor *weights)
{
	uint64_t extra = cursor_difference(weights);

	if (!extra)
		return;
	g_array_set_size(spool->extra_weights, spool_count(spool, CODEC_SAMPLES));
	g_array_append_val(spool->extra_weights, extra);
}

static void decode_sample(struct decoder *decoder, struct cursor *streams)
{
	struct spool *spool = decoder->spool;
	struct spool_sample sample = { .cpu = cursor_u32(&streams[STREAM_SAMPLE_CPUS]) };
	uint64_t *clock = &decoder->clocks[sample.cpu % SPOOL_CLOCKS];

	*clock += spool->info.sample_ns + cursor_difference(&streams[STREAM_SAMPLE_TIMES]);
	sample.time_ns = *clock;
	sample.thread = cursor_reference(&streams[STREAM_SAMPLE_THREADS], spool->threads->len,
					 &decoder->highest_thread);
	sample.stack = cursor_reference(&streams[STREAM_SAMPLE_STACKS], spool->nodes->len,
					&decoder->highest_node);
	sample.labels = cursor_reference(&streams[STREAM_SAMPLE_LABELS], spool->label_sets->len,
					 &decoder->highest_labels);
	if (streams[STREAM_SAMPLE_WEIGHTS].left)
		decode_weight(spool, &streams[STREAM_SAMPLE_WEIGHTS]);
	g_array_append_val(spool->events[CODEC_SAMPLES], sample);
}

static void decode_samples(struct decoder *decoder, struct cursor streams[STREAM_COUNT])
{
	while (cursor_more(&streams[STREAM_SAMPLE_CPUS]))
		decode_sample(decoder, streams);
}

static void weigh_sample(const struct spool *spool, const void *element, struct time_range range,
			 struct spool_event *event)
{
	const struct spool_sample *sample = element;
	size_t index = sample - spool_sample_at(spool, 0);

	event->parts[0] =
		(struct event_part){ EVENT_CPU, sample->time_ns,
				     .weight = spool->info.sample_ns ?: spool->info.period };
	if (index < spool->extra_weights->len)
		event->parts[0].weight += g_array_index(spool->extra_weights, uint64_t, index);
	event->part_count = sample->time_ns >= range.from_ns && sample->time_ns < range.to_ns;
	event->estimated = spool->info.time_estimated;
}

static struct event_counts count_samples(const struct spool *spool)
{
	return (struct event_counts){ .recorded = true, .lost = spool_lost(spool) };
}

const struct event_codec sample_codec = {
	.kinds = KIND(EVENT_CPU),
	.size = sizeof(struct spool_sample),
	.decode = decode_samples,
	.weigh = weigh_sample,
	.counts = count_samples,
	.name = "samples",
	.weights = "times",
	.why_estimated = "from the measured rate of cycles",
};
