// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/waits.h"

#include "spool/reader.h"

/* Waits are written as they end, so their ends lie close together, and their starts don't. */
void encode_wait(struct wait_coder *coder, struct buffer streams[STREAM_COUNT],
		 const struct spool_wait *wait)
{
	uint64_t end_ns = wait->time_ns + wait->blocked_ns + wait->runnable_ns;
	struct buffer *times = &streams[STREAM_WAIT_TIMES], *ids = &streams[STREAM_WAIT_IDS];
	bool has_waker = wait->waker_thread;

	buffer_put_difference(times, end_ns - coder->end_ns);
	coder->end_ns = end_ns;
	buffer_put_number(times, wait->blocked_ns);
	buffer_put_number(times, wait->runnable_ns);
	buffer_put_number(times, wait->weight - SPOOL_WEIGHT_ONE);

	buffer_put_number(ids, (uint64_t)wait->flags << 1 | has_waker);
	buffer_put_number(ids, wait->cpu);
	buffer_put_reference(ids, wait->thread, &coder->thread);
	buffer_put_reference(ids, wait->stack, &coder->stack);
	buffer_put_reference(ids, wait->labels, &coder->labels);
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
	wait->time_ns = coder->end_ns - wait->blocked_ns - wait->runnable_ns;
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
	wait->cpu = cursor_u32(ids);
	wait->thread = cursor_reference(ids, threads, &coder->thread);
	wait->stack = cursor_reference(ids, spool->nodes->len, &coder->stack);
	wait->labels = cursor_reference(ids, label_sets, &coder->labels);
	if (code & 1) {
		wait->waker_thread = cursor_reference(ids, threads, &coder->waker_thread);
		wait->waker_labels = cursor_reference(ids, label_sets, &coder->waker_labels);
	}
}

void decode_waits(struct wait_coder *coder, struct cursor streams[STREAM_COUNT],
		  struct spool *spool)
{
	struct cursor *times = &streams[STREAM_WAIT_TIMES], *ids = &streams[STREAM_WAIT_IDS];

	while (cursor_more(times)) {
		struct spool_wait wait = { 0 };

		decode_wait_times(coder, times, &wait);
		decode_wait_ids(coder, ids, spool, &wait);
		g_array_append_val(spool->waits, wait);
	}
	cursor_check(ids, !ids->left, "its columns differ in length");
}
