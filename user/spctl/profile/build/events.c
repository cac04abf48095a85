// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Counts a spool's events, or keeps them for the timeline. */
#include "builder.h"
#include "profile/spans/spans.h"

static uint64_t on_clock(const struct spool_info *info, uint64_t epoch_ns)
{
	__int128 time_ns = (__int128)epoch_ns - info->start_epoch_ns + info->start_ns;

	if (!epoch_ns || epoch_ns == UINT64_MAX)
		return epoch_ns;
	return CLAMP(time_ns, 0, (__int128)UINT64_MAX);
}

void builder_take(struct builder *builder, struct profile_event event)
{
	struct profile *profile = builder->profile;

	/* A codec may have more kinds than the metric counts. */
	if (!builder->query->per.key && !(query_kinds(builder->query) & KIND(event.kind)))
		return;
	if (metric_counts(profile->metric, event.kind))
		builder->spool_weight += event.weight;
	profile->recorded++;
	profile->recorded_weight += event.weight;
	if (profile->timeline)
		g_array_append_val(profile->timeline, event);
	else
		builder_count(builder, &event);
}

static uint32_t innermost_span(const struct spool_map *map, uint32_t path)
{
	uint32_t location = span_node_at(map->span_paths, path)->location;

	return path && !location ? SPAN_UNKNOWN : map->span_locations[location];
}

struct profile_event builder_map_event(const struct spool_map *map, enum codec_id codec, size_t i)
{
	const struct spool_sample *sample = spool_event_at(map->spool, codec, i);

	return (struct profile_event){
		.stack = map->stacks[sample->stack],
		.label_set = map->label_sets[sample->labels],
		.thread = map->threads[sample->thread],
		.span = map->span_paths
				? innermost_span(map, map->span_paths->by_event[codec][i].path)
				: 0,
		.cpu = sample->cpu,
	};
}

static void add_event(struct builder *builder, const struct spool_map *map, enum codec_id codec,
		      size_t i, struct time_range window)
{
	struct profile *profile = builder->profile;
	const struct spool_sample *sample = spool_event_at(map->spool, codec, i);
	const struct spool_label_set *labels = spool_label_set_at(map->spool, sample->labels);
	struct spool_event stored = spool_weigh(map->spool, codec, i, window);
	struct profile_event event = builder_map_event(map, codec, i);

	event.estimated = stored.estimated;
	if (stored.marker)
		event.stack = builder_add_marker(
			builder, spool_node_at(map->spool, sample->stack)->depth ? event.stack : 0,
			stored.marker);
	for (unsigned j = 0; j < stored.part_count; j++) {
		const struct event_part *part = &stored.parts[j];

		event.time_ns = part->time_ns + map->shift_ns;
		event.weight = part->weight;
		event.kind = part->kind;
		if (part->length_ns) {
			struct profile_wait wait = {
				.length_ns = part->length_ns,
				.waker_unknown = stored.waker_unknown,
				.continues = j > 0,
				.waker = map->threads[stored.waker_thread],
				.waker_label_set = map->label_sets[stored.waker_labels],
				.waker_stack =
					stored.waker_stack ? map->stacks[stored.waker_stack] : 0,
				.task = stored.task,
				.waker_task = stored.waker_task,
			};

			event.wait = g_array_append_val(profile->waits, wait)->len - 1;
			event.unlabelled =
				labels->state == SPOOL_LABELS_READ && !labels->count && !event.span;
		}
		builder_take(builder, event);
		if (event.wait && !profile->timeline)
			g_array_set_size(profile->waits, event.wait);
	}
}

void builder_add_events(struct builder *builder, const struct spool_map *map)
{
	const struct spool *spool = map->spool;
	const struct query *query = builder->query;
	struct time_range window = { on_clock(&spool->info, query->from_epoch_ns),
				     on_clock(&spool->info, query->to_epoch_ns) };
	/* A request is timed by all its events, whatever the metric. */
	unsigned kinds =
		spool_kinds(spool) & (query_kinds(query) | (query->per.key ? TIME_KINDS : 0));

	for (enum codec_id id = 0; id < CODEC_COUNT; id++)
		for (size_t i = 0;
		     event_codecs[id]->kinds & kinds & TIME_KINDS && i < spool_count(spool, id);
		     i++)
			add_event(builder, map, id, i, window);
	if (kinds & WAIT_KINDS)
		builder_add_tasks(builder, map, window);
	if (kinds & HEAP_KINDS)
		builder_add_blocks(builder, map, window);
}

/* A sample comes before a wait that starts at the same moment. */
static int compare_times(const void *left, const void *right)
{
	const struct profile_event *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: a->kind - b->kind;
}

static int compare_threads(const void *left, const void *right, void *profile)
{
	return profile_compare_threads(profile, *(const uint32_t *)left, *(const uint32_t *)right);
}

static uint32_t rank_of(const void *event, void *ranks)
{
	return ((uint32_t *)ranks)[((const struct profile_event *)event)->thread];
}

static void sort_by_thread(struct profile *profile)
{
	uint32_t count = profile->threads->len;
	g_autofree uint32_t *ids = g_new(uint32_t, count), *ranks = g_new0(uint32_t, count);

	for (uint32_t id = 0; id < count; id++)
		ids[id] = id;
	g_qsort_with_data(ids, count, sizeof(*ids), compare_threads, profile);
	for (uint32_t i = 1; i < count; i++)
		ranks[ids[i]] =
			ranks[ids[i - 1]] + !!compare_threads(&ids[i - 1], &ids[i], profile);
	array_sort_by_id(profile->timeline, count, rank_of, ranks);
}

static void count_timeline(struct builder *builder)
{
	struct profile *profile = builder->profile;
	struct request_finder *requests = NULL;
	size_t kept = 0;

	/* Until here the timeline has every event in the window, whatever --where says. */
	if (builder->query->per.key) {
		g_array_sort(profile->timeline, compare_times);
		requests = builder_find_requests(builder);
	}
	for (size_t i = 0; i < profile->timeline->len; i++)
		if (builder_count(builder, profile_event_at(profile, i)))
			*profile_event_at(profile, kept++) = *profile_event_at(profile, i);
	g_array_set_size(profile->timeline, kept);
	if (requests)
		builder_finish_requests(builder, requests);
	if (!builder->query->per.key)
		g_array_sort(profile->timeline, compare_times);
	if (builder->query->needs & NEEDS_BY_THREAD)
		sort_by_thread(profile);
}

/* Idle threads wait all the time, and would bury the waits of those with work. */
static void fold_unlabelled_waits(struct builder *builder)
{
	struct profile *profile = builder->profile;
	uint32_t folded = builder_add_marker(builder, 0, "[unlabelled waits]");

	table_release(&builder->rows);
	for (size_t i = 0; i < profile->groups->len; i++) {
		struct profile_group *group = profile_group_at(profile, i);
		size_t count;
		g_autofree struct profile_row *rows = g_array_steal(group->rows, &count);

		for (size_t j = 0; j < count; j++) {
			if (rows[j].unlabelled) {
				rows[j].stack = folded;
				profile->waits_folded = true;
			}
			builder_add_row(builder, i, &rows[j]);
		}
	}
	for (size_t i = 0; profile->timeline && i < profile->timeline->len; i++) {
		if (profile_event_at(profile, i)->unlabelled) {
			profile_event_at(profile, i)->stack = folded;
			profile->waits_folded = true;
		}
	}
}

static int compare_groups(const void *left, const void *right)
{
	const struct profile_group *a = left, *b = right;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	for (size_t i = 0; a->values[i]; i++)
		if (a->values[i] != b->values[i])
			return strcmp(a->values[i], b->values[i]);
	return 0;
}

/* Those of blocks that are no longer live. */
static void drop_empty_groups(GArray *groups)
{
	struct profile_group *all = (struct profile_group *)groups->data;
	size_t kept = 0;

	for (size_t i = 0; i < groups->len; i++)
		if (all[i].samples)
			all[kept++] = all[i];
	g_array_set_size(groups, kept);
}

void builder_finish_events(struct builder *builder)
{
	const struct query *query = builder->query;

	builder_finish_blocks(builder);
	if (builder->profile->timeline)
		count_timeline(builder);
	if (profile_has_states(builder->profile) && builder->has_labels && !query->unfold &&
	    !(query->needs & NEEDS_NO_STACKS) && !query->focus->len)
		fold_unlabelled_waits(builder);
	g_array_sort(builder->profile->groups, compare_groups);
	drop_empty_groups(builder->profile->groups);
}
