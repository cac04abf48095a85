// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/waits.h"

#include "spool/decode/decode.h"

/* A stored flag: it has an entry in STREAM_WAIT_DETAILS. */
#define HAS_DETAILS (1u << 5)
#define NOTES_COMPARED 256

static const char *const reason_markers[SPOOL_REASON_COUNT] = {
	[SPOOL_REASON_OTHER] = "[parked]",	  [SPOOL_REASON_MUTEX] = "[mutex]",
	[SPOOL_REASON_CHANNEL] = "[channel]",	  [SPOOL_REASON_SELECT] = "[select]",
	[SPOOL_REASON_NETWORK] = "[network]",	  [SPOOL_REASON_SLEEP] = "[sleep]",
	[SPOOL_REASON_COLLECTOR] = "[collector]", [SPOOL_REASON_CONDITION] = "[condition]",
	[SPOOL_REASON_SEMAPHORE] = "[semaphore]",
};

static void encode_details(struct buffer *details, const struct spool_wait *wait)
{
	buffer_put_number(details, wait->task);
	buffer_put_number(details, wait->reason);
	buffer_put_number(details, wait->waker_task);
	buffer_put_number(details, wait->waker_stack);
}

/* Waits are written as they end, so their ends lie close together, and their starts don't. */
void encode_wait(struct wait_coder *coder, struct buffer streams[STREAM_COUNT],
		 const struct spool_wait *wait)
{
	uint64_t end_ns = wait->sample.time_ns + wait->blocked_ns + wait->runnable_ns;
	struct buffer *times = &streams[STREAM_WAIT_TIMES], *ids = &streams[STREAM_WAIT_IDS];
	bool has_waker = wait->waker_thread;
	uint64_t flags = wait->flags | (wait->task || wait->waker_stack ? HAS_DETAILS : 0);

	buffer_put_difference(times, end_ns - coder->end_ns);
	coder->end_ns = end_ns;
	buffer_put_number(times, wait->blocked_ns);
	buffer_put_number(times, wait->runnable_ns);
	buffer_put_number(times, wait->weight - SPOOL_WEIGHT_ONE);

	if (flags & HAS_DETAILS)
		encode_details(&streams[STREAM_WAIT_DETAILS], wait);
	buffer_put_number(ids, flags << 1 | has_waker);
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

static void decode_details(struct cursor *details, const struct spool *spool,
			   struct spool_wait *wait)
{
	uint64_t reason;

	wait->flags &= ~HAS_DETAILS;
	wait->task = cursor_u32(details);
	reason = cursor_number(details);
	wait->reason = reason < SPOOL_REASON_COUNT ? reason : SPOOL_REASON_OTHER;
	wait->waker_task = cursor_u32(details);
	wait->waker_stack = cursor_u32(details);
	if (spool->faults.out_of_sync ||
	    !cursor_check(details, wait->waker_stack < spool->nodes->len,
			  "a waker has a stack that is not defined"))
		wait->waker_stack = 0;
}

static void decode_waits(struct decoder *decoder, struct cursor streams[STREAM_COUNT])
{
	struct cursor *times = &streams[STREAM_WAIT_TIMES], *ids = &streams[STREAM_WAIT_IDS];

	while (cursor_more(times)) {
		struct spool_wait wait = { 0 };

		decode_wait_times(&decoder->waits, times, &wait);
		decode_wait_ids(&decoder->waits, ids, decoder->spool, &wait);
		if (wait.flags & HAS_DETAILS)
			decode_details(&streams[STREAM_WAIT_DETAILS], decoder->spool, &wait);
		g_array_append_val(decoder->spool->events[CODEC_WAITS], wait);
	}
	cursor_check(ids, !ids->left && !streams[STREAM_WAIT_DETAILS].left,
		     "its columns differ in length");
}

void encode_lifetime(struct buffer *record, const struct spool_lifetime *lifetime)
{
	buffer_put_number(record, lifetime->start_ns);
	buffer_put_number(record, lifetime->length_ns);
	buffer_put_number(record, lifetime->thread);
	buffer_put_number(record, lifetime->labels);
	buffer_put_number(record, lifetime->flags);
}

void decode_lifetime(struct spool *spool, struct cursor *record)
{
	struct spool_lifetime lifetime = { .start_ns = cursor_number(record) };

	if (spool->faults.out_of_sync)
		return;
	lifetime.length_ns = cursor_number(record);
	lifetime.thread = cursor_id(record, spool->threads->len);
	lifetime.labels = cursor_id(record, spool->label_sets->len);
	lifetime.flags = cursor_u32(record);
	if (cursor_check(record, lifetime.length_ns <= SPOOL_WAIT_NS_MAX,
			 "a lifetime has an impossible length"))
		g_array_append_val(spool->lifetimes, lifetime);
}

void encode_blind_spot(struct buffer *record, const struct spool_blind_spot *spot)
{
	buffer_put_string(record, spot->text);
	buffer_put_number(record, spot->start_ns);
	buffer_put_number(record, spot->length_ns);
}

/* `spctl info` shows each of them once, among the warnings. */
static void note_blind_spot(struct spool *spool, const struct spool_blind_spot *spot)
{
	g_autofree char *note = g_strconcat(spot->length_ns ? "at times, " : "", spot->text, NULL);

	if (spool->notes->len < NOTES_COMPARED &&
	    !g_ptr_array_find_with_equal_func(spool->notes, note, g_str_equal, NULL))
		g_ptr_array_add(spool->notes, g_string_chunk_insert(spool->strings, note));
}

void decode_blind_spot(struct spool *spool, struct cursor *record)
{
	struct spool_blind_spot spot = { .text = decode_string(spool, record) };

	spot.start_ns = cursor_number(record);
	spot.length_ns = cursor_number(record);
	if (cursor_check(record, spot.length_ns <= SPOOL_WAIT_NS_MAX,
			 "a blind spot has an impossible length"))
		g_array_append_val(spool->blind_spots, spot);
	note_blind_spot(spool, &spot);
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
	bool is_suspended = wait->flags & SPOOL_WAIT_SUSPENDED;

	add_part(event, wait, is_suspended ? EVENT_SUSPENDED : EVENT_BLOCKED, blocked, range);
	add_part(event, wait, EVENT_RUNNABLE, runnable, range);
	event->estimated = wait->weight != SPOOL_WEIGHT_ONE;
	event->before_attach = wait->flags & SPOOL_WAIT_BEFORE_ATTACH;
	event->unfinished = wait->flags & SPOOL_WAIT_UNFINISHED;
	event->waker_unknown = !wait->waker_thread && !(wait->flags & no_waker);
	event->waker_thread = wait->waker_thread;
	event->waker_labels = wait->waker_labels;
	event->waker_stack = wait->waker_stack;
	event->task = wait->task;
	event->waker_task = wait->waker_task;
	event->marker = reason_markers[wait->reason];
	if (is_suspended)
		event->marker = "[suspended task]";
	if (event->before_attach)
		event->marker = "[asleep since before the attach]";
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
	.why_estimated = "as only some waits were recorded",
	.option = "--off-cpu",
	.why_none = "its targets never left the CPU",
	.if_sampled = "each stands for several; raise --wait-rate, or for tasks --probe-budget",
	.if_lost = "a ring was full or in use; raise --ring-size, or lower --wait-rate",
	.if_untracked = "too many threads ran at once; attach to fewer",
};
