// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Counts a spool's heap blocks. Allocations add up like any other event. Live blocks do not: each
 * spool has all that were live in its time, so it takes over from the earlier ones of its host.
 */
#include "builder.h"
#include "profile/heap.h"
#include "spool/blocks.h"
#include "spool/tally.h"

#define CLOCK_JITTER_NS 1000000

struct live_event {
	struct profile_event event;
	struct profile_block block;
};

/* One spool's heap at the last instant that is asked for. */
struct level {
	const char *host;
	uint64_t end_ns;
	GArray *events; /* struct live_event */
	uint64_t live, in_doubt;
	struct spool_resident resident;
};

struct levels {
	GPtrArray *list; /* struct level */
};

/* A step of the metric, on the profile's clock. */
struct change {
	uint64_t time_ns;
	int64_t weight;
};

/* For the spool in hand. */
struct pass {
	struct builder *builder;
	const struct spool_map *map;
	struct time_range window;
	uint64_t first_ns,
		last_ns;     /* the instants that it knows of: after the one, up to the other */
	struct level *level; /* NULL unless live blocks are wanted */
	GArray *changes;
	GHashTable *earlier; /* with NEEDS_HISTORY: the last spool's live events */
};

static void free_level(void *data)
{
	struct level *level = data;

	g_array_unref(level->events);
	g_free(level);
}

/* With a timeline, the profile keeps a copy of @block. */
static void take(struct builder *builder, struct profile_event event,
		 const struct profile_block *block)
{
	struct profile *profile = builder->profile;

	event.block = g_array_append_vals(profile->blocks, block, 1)->len - 1;
	if (block->is_past)
		g_array_append_val(profile->timeline, event);
	else
		builder_take(builder, event);
	if (!profile->timeline)
		g_array_set_size(profile->blocks, event.block);
}

static bool keeps_history(const struct builder *builder)
{
	return builder->query->needs & NEEDS_HISTORY && !builder->query->per.key;
}

/* A thread allocates one block at a time. */
static void *key_of(const struct live_event *live)
{
	return GSIZE_TO_POINTER(live->event.time_ns * EVENT_KIND_COUNT + live->event.kind +
				live->event.thread * 0x9e3779b97f4a7c15);
}

static struct level *begin_level(struct builder *builder, const struct spool_map *map,
				 GPtrArray *superseded)
{
	const struct spool *spool = map->spool;
	struct profile *profile = builder->profile;
	uint64_t start_ns = spool->info.start_ns + map->shift_ns;
	struct level *level = g_new0(struct level, 1);

	if (!builder->levels) {
		builder->levels = pool_new0(builder->pool, struct levels, 1);
		builder->levels->list = pool_list(builder->pool, free_level);
		profile->heap = pool_new0(profile->pool, struct profile_heap, 1);
	}
	level->host = profile_text(profile, spool->info.host);
	level->end_ns = start_ns + spool_duration_ns(spool);
	level->events = g_array_new(FALSE, FALSE, sizeof(struct live_event));
	for (size_t i = builder->levels->list->len; i--;) {
		const struct level *old = builder->levels->list->pdata[i];

		if (old->host == level->host && old->end_ns <= start_ns + CLOCK_JITTER_NS)
			g_ptr_array_add(superseded,
					g_ptr_array_steal_index(builder->levels->list, i));
	}
	g_ptr_array_add(builder->levels->list, level);
	profile->heap->lost_frees += spool->counters.lost_frees;
	profile->heap->was_attached |= spool->info.heap == SPOOL_HEAP_ATTACHED;
	return level;
}

/* Whatever becomes of it, it counts for the peak and for the slices that end in its time. */
static void follow(struct pass *pass, struct live_event live)
{
	struct builder *builder = pass->builder;
	struct profile *profile = builder->profile;
	uint64_t from_ns = live.block.from_ns, until_ns = live.block.until_ns;
	const struct change changes[] = { { from_ns, live.event.weight },
					  { until_ns, -live.event.weight } };
	uint32_t group;

	live.event.block = g_array_append_val(profile->blocks, live.block)->len - 1;
	group = builder_admit(builder, &live.event, &(bool){ false });
	g_array_set_size(profile->blocks, live.event.block);
	if (!group)
		return;
	g_array_append_vals(pass->changes, changes, G_N_ELEMENTS(changes));
	if (profile->slices)
		builder_add_level_to_slices(builder, group - 1, live.event.weight, from_ns,
					    until_ns);
}

static void add_live(struct pass *pass, const struct spool_block *block, struct live_event live)
{
	struct builder *builder = pass->builder;
	uint64_t until_ns = MIN(block->end_ns, pass->last_ns);
	uint64_t from_ns = MAX(block->sample.time_ns, pass->first_ns);
	struct live_event *earlier;

	live.block.from_ns = from_ns + pass->map->shift_ns;
	live.block.until_ns = until_ns + pass->map->shift_ns;
	live.block.age = age_of(until_ns - MIN(until_ns, block->sample.time_ns));
	live.block.is_past = !spool_block_is_live(block, pass->last_ns);
	if (!(query_kinds(builder->query) & KIND(live.event.kind)) ||
	    (from_ns >= until_ns && live.block.is_past))
		return;
	if (from_ns < until_ns &&
	    metric_counts(heap_level_metric(builder->profile), live.event.kind))
		follow(pass, live);
	earlier = block->is_carried ? g_hash_table_lookup(pass->earlier, key_of(&live)) : NULL;
	if (earlier) {
		live.block.from_ns = earlier->block.from_ns;
		earlier->block.until_ns = earlier->block.from_ns;
	}
	if (!live.block.is_past)
		g_array_append_val(pass->level->events, live);
	else if (keeps_history(builder))
		take(builder, live.event, &live.block);
}

static void add_block(struct pass *pass, size_t i)
{
	struct builder *builder = pass->builder;
	const struct spool *spool = pass->map->spool;
	const struct spool_block *block = spool_block_at(spool, i);
	struct spool_event stored = spool_weigh(spool, CODEC_BLOCKS, i, pass->window);
	struct live_event live = { builder_map_event(pass->map, CODEC_BLOCKS, i),
				   { .size = block->size } };

	live.event.stack = builder_without_allocator(builder, live.event.stack);
	live.event.time_ns = block->sample.time_ns + pass->map->shift_ns;
	live.event.estimated = stored.estimated;
	if (block->is_carried && spool->tracks->len > 1)
		live.event.span = SPAN_UNKNOWN;
	for (unsigned j = 0; j < stored.part_count; j++) {
		live.event.kind = stored.parts[j].kind;
		live.event.weight = stored.parts[j].weight;
		if (KIND(live.event.kind) & ALLOCATED_KINDS & query_kinds(builder->query))
			take(builder, live.event, &live.block);
	}
	if (!pass->level)
		return;
	if (spool_block_is_live(block, pass->last_ns))
		pass->level->live += block->weight;
	else if (block->is_in_doubt && block->end_ns < pass->last_ns)
		pass->level->in_doubt += block->weight;
	live.event.kind = EVENT_LIVE;
	live.event.weight = block->weight;
	add_live(pass, block, live);
	live.event.kind = EVENT_LIVE_OBJECTS;
	live.event.weight = spool_block_objects(block);
	add_live(pass, block, live);
}

/* A free comes first, since the same instant cannot have both blocks. */
static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->weight, b->weight);
}

static void find_peak(struct profile_heap *heap, GArray *changes)
{
	const struct change *all = (const void *)changes->data;
	uint64_t sum = 0;

	g_array_sort(changes, compare_changes);
	for (size_t i = 0; i + 1 < changes->len; i++) {
		sum += all[i].weight;
		/* Its last instant, by when the resident size has had time to follow. */
		if (sum > heap->peak) {
			heap->peak = sum;
			heap->peak_ns = all[i + 1].time_ns;
		}
	}
}

static void find_resident(const struct pass *pass)
{
	const GArray *residents = pass->map->spool->residents;

	for (size_t i = 0; i < residents->len; i++) {
		struct spool_resident resident = g_array_index(residents, struct spool_resident, i);

		if (resident.time_ns > pass->last_ns)
			break;
		resident.time_ns += pass->map->shift_ns;
		pass->level->resident = resident;
	}
}

void builder_add_blocks(struct builder *builder, const struct spool_map *map,
			struct time_range window)
{
	const struct spool *spool = map->spool;
	g_autoptr(pool_t) pool = pool_new();
	GPtrArray *superseded = pool_list(pool, free_level);
	struct pass pass = {
		.builder = builder,
		.map = map,
		.window = window,
		.first_ns = MAX(window.from_ns, spool->info.start_ns + !!builder->levels),
		.last_ns = spool_last_instant(spool, window.to_ns),
		.changes = pool_array(pool, struct change, 0),
		.earlier = pool_map(pool),
	};
	GPtrArray *history = pool_list(pool, NULL);

	if (query_kinds(builder->query) & LIVE_KINDS)
		pass.level = begin_level(builder, map, superseded);
	for (size_t i = 0; keeps_history(builder) && i < superseded->len; i++) {
		const GArray *events = ((struct level *)superseded->pdata[i])->events;

		for (size_t j = 0; j < events->len; j++) {
			struct live_event *live = &g_array_index(events, struct live_event, j);

			g_hash_table_insert(pass.earlier, key_of(live), live);
			g_ptr_array_add(history, live);
		}
	}
	for (size_t i = 0; i < spool_count(spool, CODEC_BLOCKS); i++)
		add_block(&pass, i);
	/* Those that this spool has not carried on. */
	for (size_t i = 0; i < history->len; i++) {
		struct live_event *live = history->pdata[i];

		live->block.is_past = true;
		if (live->block.from_ns < live->block.until_ns)
			take(builder, live->event, &live->block);
	}
	if (!pass.level)
		return;
	find_peak(builder->profile->heap, pass.changes);
	find_resident(&pass);
	builder->profile->heap->instant_ns =
		MAX(builder->profile->heap->instant_ns, pass.last_ns + map->shift_ns);
}

void builder_finish_blocks(struct builder *builder)
{
	struct profile_heap *heap = builder->profile->heap;

	for (size_t i = 0; heap && i < builder->levels->list->len; i++) {
		const struct level *level = builder->levels->list->pdata[i];

		heap->live += level->live;
		heap->in_doubt += level->in_doubt;
		heap->resident.time_ns = MAX(heap->resident.time_ns, level->resident.time_ns);
		heap->resident.anonymous += level->resident.anonymous;
		heap->resident.shared += level->resident.shared;
		for (size_t j = 0; j < level->events->len; j++) {
			struct live_event live = g_array_index(level->events, struct live_event, j);

			/* One host's last spool may end a little before another's. */
			live.block.until_ns = heap->instant_ns;
			take(builder, live.event, &live.block);
		}
	}
}
