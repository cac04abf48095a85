// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Perf writes one CPU's buffer after another, so a sample can precede the mapping that it lies in.
 * After each round of all the buffers, nothing can follow that is older than the round before.
 */
#include "base/sort.h"
#include "perf.h"

/* A file that marks no rounds has the older half passed on at this size. */
#define MAX_WAITING_BYTES (128u << 20)

struct waiting {
	struct perf_record record;
	uint64_t number;
	uint8_t body[];
};

struct perf_order {
	GPtrArray *waiting;
	size_t bytes;
	uint64_t count;
	uint64_t latest, latest_of_last_round;
};

struct perf_order *perf_order_new(struct pool *pool)
{
	struct perf_order *order = pool_new0(pool, struct perf_order, 1);

	order->waiting = pool_list(pool, g_free);
	return order;
}

static int compare_waiting(const void *left, const void *right)
{
	const struct waiting *a = *(struct waiting *const *)left,
			     *b = *(struct waiting *const *)right;

	return COMPARE(a->record.time, b->record.time) ?: COMPARE(a->number, b->number);
}

static bool apply(struct perf_reader *reader, const struct perf_record *record)
{
	return perf_tasks_apply(reader, record) && perf_samples_apply(reader, record);
}

/* Those up to @time, until no more than @kept_bytes are left. */
static bool pass_on(struct perf_reader *reader, uint64_t time, size_t kept_bytes)
{
	struct perf_order *order = reader->order;
	size_t count = 0;

	g_ptr_array_sort(order->waiting, compare_waiting);
	for (; count < order->waiting->len && order->bytes > kept_bytes; count++) {
		const struct waiting *next = order->waiting->pdata[count];

		if (next->record.time > time)
			break;
		if (!apply(reader, &next->record))
			return false;
		order->bytes -= sizeof(*next) + next->record.body.left;
	}
	if (count)
		g_ptr_array_remove_range(order->waiting, 0, count);
	return true;
}

bool perf_order_add(struct perf_reader *reader, const struct perf_record *record)
{
	struct perf_order *order = reader->order;
	struct waiting *copy;

	if (!record->time)
		return apply(reader, record);
	copy = g_malloc(sizeof(*copy) + record->body.left);
	copy->record = *record;
	copy->record.body.next = memcpy(copy->body, record->body.next, record->body.left);
	copy->number = order->count++;
	g_ptr_array_add(order->waiting, copy);
	order->bytes += sizeof(*copy) + record->body.left;
	order->latest = MAX(order->latest, record->time);
	return order->bytes <= MAX_WAITING_BYTES ||
	       pass_on(reader, UINT64_MAX, MAX_WAITING_BYTES / 2);
}

bool perf_order_end_round(struct perf_reader *reader)
{
	struct perf_order *order = reader->order;
	uint64_t settled = order->latest_of_last_round;

	order->latest_of_last_round = order->latest;
	return pass_on(reader, settled, 0);
}

bool perf_order_finish(struct perf_reader *reader)
{
	return pass_on(reader, UINT64_MAX, 0);
}
