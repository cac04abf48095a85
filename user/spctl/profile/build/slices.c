// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "profile/slices.h"

#include "base/message.h"
#include "builder.h"

#define MS UINT64_C(1000000)
#define SECOND (1000 * MS)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define ROWS_WANTED 60

static uint64_t round_length(uint64_t span_ns, uint64_t most)
{
	static const uint64_t lengths[] = { 10 * MS,	 100 * MS,   500 * MS,	  SECOND,
					    2 * SECOND,	 5 * SECOND, 10 * SECOND, 30 * SECOND,
					    MINUTE,	 2 * MINUTE, 5 * MINUTE,  10 * MINUTE,
					    30 * MINUTE, HOUR,	     3 * HOUR,	  6 * HOUR,
					    12 * HOUR };

	for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
		if (span_ns / lengths[i] <= most)
			return lengths[i];
	return (span_ns / most / DAY + 1) * DAY;
}

/* Slices begin at round times of the local clock. */
static struct slicing align(uint64_t from_epoch_ns, uint64_t length_ns)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(from_epoch_ns / SECOND);
	uint64_t local_ns = from_epoch_ns + g_date_time_get_utc_offset(time) * 1000;

	return (struct slicing){ from_epoch_ns - MIN(from_epoch_ns, local_ns % length_ns),
				 length_ns };
}

bool query_set_slices(struct query *query, uint64_t from_epoch_ns, uint64_t to_epoch_ns,
		      uint64_t length_ns, GError **error)
{
	uint64_t span_ns = to_epoch_ns - MIN(to_epoch_ns, from_epoch_ns);
	uint64_t fine_ns = MAX(round_length(span_ns, MAX_SLICES / 2), SECOND);

	length_ns = length_ns ?: round_length(span_ns, ROWS_WANTED);
	if (span_ns / length_ns + 2 > MAX_SLICES)
		return usage_error(error,
				   "--interval makes more than %d lines of these %.0f s; raise it, "
				   "or narrow the period with --from and --to",
				   MAX_SLICES, span_ns / 1e9);
	query->slicings[SLICES_SHOWN] = align(from_epoch_ns, length_ns);
	query->last_slice =
		(from_epoch_ns + span_ns - !!span_ns - query->slicings->start_epoch_ns) / length_ns;
	query->slicings[SLICES_FINE] = align(from_epoch_ns, MIN(length_ns, fine_ns));
	return true;
}

void builder_begin_slices(struct builder *builder)
{
	struct profile *profile = builder->profile;

	if (!builder->query->slicings->length_ns)
		return;
	profile->slices = pool_new0(profile->pool, struct slices, SLICING_COUNT);
	for (size_t i = 0; i < SLICING_COUNT; i++)
		profile->slices[i] = (struct slices){ builder->query->slicings[i],
						      pool_array(profile->pool, struct slice, 0) };
	builder->slice_weights = pool_array(builder->pool, uint64_t, 1);
}

/* A folder may grow while it is read, so the list does too. */
static uint32_t index_at(struct slices *slices, uint64_t epoch_ns)
{
	uint64_t since = epoch_ns - MIN(epoch_ns, slices->slicing.start_epoch_ns);
	uint32_t i = MIN(since / slices->slicing.length_ns, MAX_SLICES - 1);

	if (i >= slices->list->len)
		g_array_set_size(slices->list, i + 1);
	return i;
}

static void add_weight(struct builder *builder, uint32_t which, uint32_t i, uint32_t group,
		       uint64_t weight)
{
	const uint32_t key[] = { which, i, group };
	uint32_t *id = table_id(&builder->slice_cells, key, sizeof(key));
	struct slice *slice = slice_at(&builder->profile->slices[which], i);
	uint64_t *sum;

	if (!*id)
		*id = g_array_set_size(builder->slice_weights, builder->slice_weights->len + 1)
			      ->len -
		      1;
	sum = &g_array_index(builder->slice_weights, uint64_t, *id);
	*sum += weight;
	slice->weight += weight;
	if (*sum > slice->leader_weight) {
		slice->leader = profile_group_at(builder->profile, group)->values;
		slice->leader_weight = *sum;
	}
}

/* The last slice is left to builder_add_to_slices(), since it may end early. */
void builder_add_level_to_slices(struct builder *builder, uint32_t group, uint64_t weight,
				 uint64_t from_ns, uint64_t until_ns)
{
	struct slices *slices = &builder->profile->slices[SLICES_SHOWN];
	uint32_t end = index_at(slices, until_ns + builder->epoch_offset_ns);

	end = MIN(end, builder->query->last_slice);
	for (uint32_t i = index_at(slices, from_ns + builder->epoch_offset_ns); i < end; i++)
		add_weight(builder, SLICES_SHOWN, i, group, weight);
}

/* A wait is spread over the slices that it reaches into. */
void builder_add_to_slices(struct builder *builder, uint32_t group,
			   const struct profile_event *event)
{
	uint64_t start_ns = event->time_ns + builder->epoch_offset_ns;
	uint64_t length_ns = profile_wait_at(builder->profile, event->wait)->length_ns;

	if (KIND(event->kind) & LIVE_KINDS) {
		struct slices *slices = &builder->profile->slices[SLICES_SHOWN];

		add_weight(builder, SLICES_SHOWN,
			   index_at(slices, slice_start(slices, builder->query->last_slice)), group,
			   event->weight);
		return;
	}
	for (uint32_t which = 0; which < SLICING_COUNT; which++) {
		struct slices *slices = &builder->profile->slices[which];
		uint32_t i = index_at(slices, start_ns);
		uint32_t last = length_ns ? index_at(slices, start_ns + length_ns - 1) : i;
		uint64_t given = 0;

		for (; i < last; i++) {
			uint64_t due = (unsigned __int128)event->weight *
				       (slice_start(slices, i + 1) - start_ns) / length_ns;

			add_weight(builder, which, i, group, due - given);
			given = due;
		}
		add_weight(builder, which, i, group, event->weight - given);
	}
}

void builder_finish_slices(struct builder *builder)
{
	struct slices *slices = &builder->profile->slices[SLICES_SHOWN];
	bool is_level = metric_is_level(builder->profile->metric);

	for (size_t i = 0; i < builder->intervals->len; i++) {
		const struct recorded_interval *recorded =
			&g_array_index(builder->intervals, struct recorded_interval, i);
		uint32_t last;

		if (recorded->from_ns >= recorded->to_ns)
			continue;
		last = index_at(slices, recorded->to_ns - 1);
		/* A level is that at a slice's end. */
		for (uint32_t j = index_at(slices, recorded->from_ns); j <= last; j++)
			slice_at(slices, j)->is_recorded |=
				!is_level || j == builder->query->last_slice ||
				slice_start(slices, j + 1) <= recorded->to_ns;
	}
	if (is_level)
		g_array_set_size(slices->list, builder->query->last_slice + 1);
}
