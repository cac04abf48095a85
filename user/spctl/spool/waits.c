// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/waits.h"

#include "spool/decode/decode.h"

/* Waits are written as they end, so their ends lie close together, and their starts don't. */
void encode_wait(struct wait_coder *coder, struct buffer streams[STREAM_COUNT],
		 const struct spool_wait *wait)
{
	uint64_t end_ns = wait->sample.time_ns + wait->blocked_ns + wait->runnable_ns;
	struct buffer *times = &streams[STREAM_WAIT_TIMES], *ids = &streams[STREAM_WAIT_IDS];
	bool has_waker = wait->waker_thread;

	buffer_put_difference(times, end_ns - coder->end_ns);
	coder->end_ns = end_ns;
	buffer_put_number(times, wait->blocked_ns);
	buffer_put_number(times, wait->runnable_ns);
	buffer_put_number(times, wait->weight - SPOOL_WEIGHT_ONE);

	buffer_put_number(ids, (uint64_t)wait->flags << 1 | has_waker);
	buffer_put_number(ids, wait->sample.cpu);
	buffer_put_reference(ids, wait->sample.thread, &coder->thread);
	buffer_put_reference(ids, wait->sample.stack, &coder->stack);
	buffer_put_reference(ids, wait->sample.labels, &coder->labels);
	if (has_waker) {
		buffer_put_reference(ids, wait->waker_thread, &coder->waker_thread);
		buffer_put_reference(ids, wait->waker_labels, &coder->waker_labels);
	}
}

static void decode_wait_times(struct wait_coder *coder, struct cursor *times,
			      struct spool_wait *wait)
{
	uint64_t weight, longest;

	coder->end_ns += cursor_difference(times);
	wait->blocked_ns = cursor_number(times);
	wait->runnable_ns = cursor_number(times);
	wait->sample.time_ns = coder->end_ns - wait->blocked_ns - wait->runnable_ns;
	weight = (uint64_t)cursor_u32(times) + SPOOL_WEIGHT_ONE;
	wait->weight = weight;
	longest = MAX(wait->blocked_ns, wait->runnable_ns);
	cursor_check(times,
		     weight <= UINT32_MAX &&
			     longest / SPOOL_WEIGHT_ONE <= SPOOL_WAIT_NS_MAX / weight,
		     "a wait has an impossible length");
}

static void decode_wait_ids(struct wait_coder *coder, struct cursor *ids, const struct spool *spool,
			    struct spool_wait *wait)
{
	uint32_t threads = spool->threads->len, label_sets = spool->label_sets->len;
	uint64_t code = cursor_number(ids);

	wait->flags = code >> 1;
	wait->sample.cpu = cursor_u32(ids);
	wait->sample.thread = cursor_reference(ids, threads, &coder->thread);
	wait->sample.stack = cursor_reference(ids, spool->nodes->len, &coder->stack);
	wait->sample.labels = cursor_reference(ids, label_sets, &coder->labels);
	if (code & 1) {
		wait->waker_thread = cursor_reference(ids, threads, &coder->waker_thread);
		wait->waker_labels = cursor_reference(ids, label_sets, &coder->waker_labels);
	}
}

static void decode_waits(struct decoder *decoder, struct cursor streams[STREAM_COUNT])
{
	struct cursor *times = &streams[STREAM_WAIT_TIMES], *ids = &streams[STREAM_WAIT_IDS];

	while (cursor_more(times)) {
		struct spool_wait wait = { 0 };

		decode_wait_times(&decoder->waits, times, &wait);
		decode_wait_ids(&decoder->waits, ids, decoder->spool, &wait);
		g_array_append_val(decoder->spool->events[CODEC_WAITS], wait);
	}
	cursor_check(ids, !ids->left, "its columns differ in length");
}

static void add_part(struct spool_event *event, const struct spool_wait *wait, enum event_kind kind,
		     struct time_range part, struct time_range range)
{
	uint64_t from_ns = MAX(part.from_ns, range.from_ns), to_ns = MIN(part.to_ns, range.to_ns);

	if (from_ns < to_ns)
		event->parts[event->part_count++] =
			(struct event_part){ kind, from_ns, to_ns - from_ns,
					     spool_wait_charge(wait, to_ns - from_ns) };
}

static void weigh_wait(G_GNUC_UNUSED const struct spool *spool, const void *element,
		       struct time_range range, struct spool_event *event)
{
	const struct spool_wait *wait = element;
	uint32_t no_waker = SPOOL_WAIT_INTERRUPT | SPOOL_WAIT_PREEMPTED | SPOOL_WAIT_UNFINISHED;
	struct time_range blocked = { wait->sample.time_ns,
				      wait->sample.time_ns + wait->blocked_ns };
	struct time_range runnable = { blocked.to_ns, blocked.to_ns + wait->runnable_ns };

	add_part(event, wait, EVENT_BLOCKED, blocked, range);
	add_part(event, wait, EVENT_RUNNABLE, runnable, range);
	event->estimated = wait->weight != SPOOL_WEIGHT_ONE;
	event->before_attach = wait->flags & SPOOL_WAIT_BEFORE_ATTACH;
	event->unfinished = wait->flags & SPOOL_WAIT_UNFINISHED;
	event->waker_unknown = !wait->waker_thread && !(wait->flags & no_waker);
	event->waker_thread = wait->waker_thread;
	event->waker_labels = wait->waker_labels;
}

static struct event_counts count_waits(const struct spool *spool)
{
	return (struct event_counts){ spool->info.off_cpu, spool->counters.lost_waits,
				      spool->counters.untracked_waits };
}

const struct event_codec wait_codec = {
	.kinds = WAIT_KINDS,
	.size = sizeof(struct spool_wait),
	.decode = decode_waits,
	.weigh = weigh_wait,
	.counts = count_waits,
	.has_wakers = true,
	.name = "waits",
	.weights = "times off the CPU",
	.why_estimated = "as only some short waits were recorded",
	.option = "--off-cpu",
	.why_none = "its targets never left the CPU",
	.if_sampled = "each stands for several short ones; raise --wait-rate",
	.if_lost = "a ring was full or in use; raise --ring-size, or lower --wait-rate",
	.if_untracked = "too many threads ran at once; attach to fewer",
};
