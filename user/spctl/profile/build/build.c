// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "base/text.h"
#include "builder.h"
#include "profile/cpu_time.h"
#include "spool/layout.h"
#include "spool/tally.h"

#define CLOCK_JITTER_NS UINT64_C(1000000)

static void clear_builder(struct builder *builder)
{
	struct table *tables[] = { &builder->mappings,	     &builder->locations,
				   &builder->label_sets,     &builder->threads,
				   &builder->span_locations, &builder->verdicts,
				   &builder->groups,	     &builder->span_groups,
				   &builder->span_rows,	     &builder->rows,
				   &builder->slice_cells };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		table_release(tables[i]);
	node_table_release(&builder->nodes);
	g_clear_pointer(&builder->profile, profile_free);
}

struct builder *builder_new(struct pool *pool, const struct query *query)
{
	struct builder *builder = pool_new0(pool, struct builder, 1);
	struct profile *profile = profile_new();

	*builder = (struct builder){ pool, profile, .query = query };
	profile->metric = query->metric;
	profile->functions = query->functions ? function_set_ref(query->functions)
					      : function_set_new(NAMING_BRIEF);
	pool_own(profile->pool, profile->functions, function_set_unref);
	if (query->needs & NEEDS_TIMELINE)
		profile->timeline = pool_array(profile->pool, struct profile_event, 0);
	node_table_init(&builder->nodes, SIZE_MAX);
	builder->node_flags = g_byte_array_append(pool_bytes(pool), (const uint8_t *)"", 1);
	builder->location_flags = g_byte_array_append(pool_bytes(pool), (const uint8_t *)"", 1);
	builder->function_flags = pool_array(pool, uint16_t, 0);
	builder->builds = pool_array(pool, uint32_t, 1);
	builder->label_keys = pool_map(pool);
	builder->recent_rows = pool_array(pool, uint32_t, 0);
	builder->thread_weights = pool_array(pool, uint64_t, 0);
	builder->intervals = pool_array(pool, struct recorded_interval, 0);
	builder->callers = pool_array(pool, uint32_t, 1);
	builder->lifetimes = pool_array(pool, struct lifetime, 0);
	builder->blind_spots = pool_array(pool, struct spool_blind_spot, 0);
	builder->hiding = hiding_new(pool, query);
	builder_bind_query(builder);
	builder_begin_slices(builder);
	return pool_own(pool, builder, clear_builder);
}

uint32_t builder_spool_count(const struct builder *builder)
{
	return builder->profile->spool_count;
}

bool builder_has_metric(const struct builder *builder, GError **error)
{
	const struct profile *profile = builder->profile;
	const struct metric *metric = profile->metric;

	if (profile_has_metric(profile, metric))
		return true;
	for (enum codec_id id = 0; id < CODEC_COUNT; id++) {
		const struct event_codec *codec = event_codecs[id];

		if (codec->kinds & metric->kinds & ~profile->kinds)
			return spool_error(
				error,
				"--metric %s needs %s, and none were recorded; record with %s",
				metric->name, codec->name, codec->option);
	}
	return spool_error(error,
			   "--metric %s needs CPU time, and the samples count %s; use --metric "
			   "off-cpu, or record without -e",
			   metric->name, profile->event);
}

static void describe_first(struct builder *builder, const struct spool_info *info)
{
	struct profile *profile = builder->profile;

	profile->event = profile_take_text(profile, text_safe(info->event));
	profile->command = profile_take_text(profile, text_safe(info->command));
	profile->period = info->period;
	profile->sample_ns = info->sample_ns;
	profile->start_ns = builder->end_ns = info->start_ns;
	profile->start_epoch_ns = info->start_epoch_ns;
	builder->epoch_offset_ns = info->start_epoch_ns - info->start_ns;
}

/* Clocks and cycles all stand for time. Other events add up only with their own kind. */
static bool is_alike(const struct profile *profile, const struct spool_info *info)
{
	g_autofree char *event = text_safe(info->event);

	return profile->sample_ns ? info->sample_ns : !strcmp(event, profile->event);
}

static void add_period(struct profile *profile, const struct spool_info *info)
{
	g_autofree char *event = text_safe(info->event);

	if (strcmp(event, profile->event) != 0)
		profile->event = profile_text(profile, "several events");
	profile->periods_differ |=
		info->sample_ns != profile->sample_ns || info->period != profile->period;
	profile->sample_ns = MIN(profile->sample_ns, info->sample_ns);
	profile->period = MIN(profile->period, info->period);
	profile->time_estimated |= info->time_estimated;
}

/* Spools of one boot share a clock, unless the machine slept or its date was set between them. */
static uint64_t find_shift(const struct builder *builder, const struct spool_info *info)
{
	uint64_t shift_ns = info->start_epoch_ns - info->start_ns - builder->epoch_offset_ns;

	return shift_ns + CLOCK_JITTER_NS < 2 * CLOCK_JITTER_NS ? 0 : shift_ns;
}

static void add_description(struct builder *builder, struct spool_map *map)
{
	const struct spool *spool = map->spool;
	const struct spool_counters *counters = &spool->counters;
	struct cpu_time cpu_time =
		cpu_time_check(&spool->info, counters, spool_count(spool, CODEC_SAMPLES));
	struct losses *losses = &builder->losses;

	map->shift_ns = find_shift(builder, &spool->info);
	builder->end_ns = MAX(builder->end_ns,
			      spool->info.start_ns + spool_duration_ns(spool) + map->shift_ns);
	builder->has_tracks |= spool->tracks->len > 1;
	add_period(builder->profile, &spool->info);
	builder->profile->periods_differ |= spool->extra_weights->len > 0;
	builder->profile->kinds |= spool_kinds(spool);
	builder->profile->spool_count++;
	losses->lacks_end |= spool->damage && spool->faults.lacks_end;
	losses->has_holes |= spool->faults.holes > 0;
	losses->unsampled |=
		counters->throttled || counters->untracked_processes || counters->unsampled_cpus;
	losses->counted_ns += cpu_time.counted_ns;
	losses->unsampled_ns += cpu_time.unsampled_ns;
	for (enum codec_id id = 0; id < CODEC_COUNT; id++) {
		struct event_counts counts = event_codecs[id]->counts(spool);
		struct codec_losses *sum = &losses->by_codec[id];

		sum->stored += spool_count(spool, id);
		sum->lost += counts.lost;
		sum->untracked |= counts.untracked > 0;
		sum->spools_without += !counts.recorded;
	}
}

bool builder_add(struct builder *builder, const struct spool *spool)
{
	const struct query *query = builder->query;
	g_autoptr(pool_t) pool = pool_new();
	struct spool_map map = { pool, .spool = spool };

	if (!builder->profile->spool_count)
		describe_first(builder, &spool->info);
	else if (!is_alike(builder->profile, &spool->info))
		return false;
	add_description(builder, &map);
	builder_add_threads(builder, &map);
	if (query->of_spans || query->needs & NEEDS_TIMELINE || query_has_kind(query, KEY_SPAN) ||
	    spool_kinds(spool) & query_kinds(query) & ~KIND(EVENT_CPU))
		builder_add_spans(builder, &map);
	if (!query->of_spans) {
		builder_add_stacks(builder, &map);
		builder_add_label_sets(builder, &map);
		builder_add_events(builder, &map);
		builder_add_coverage(builder, &map);
	}
	return true;
}

/* The executable that is busiest. */
static uint32_t find_main_mapping(const struct builder *builder)
{
	const struct profile *profile = builder->profile;
	const uint64_t *weights = (const void *)builder->thread_weights->data;
	g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
	g_autoptr(GString) bytes = NULL;
	g_autofree char *path = NULL;
	const char *busiest = "";
	size_t most = 0;

	for (uint32_t id = 1; id < builder->thread_weights->len; id++) {
		const char *exe = profile_thread_at(profile, id)->values[KEY_EXE];
		size_t sum = GPOINTER_TO_SIZE(g_hash_table_lookup(programs, exe)) + weights[id];

		g_hash_table_insert(programs, (void *)exe, GSIZE_TO_POINTER(sum));
		if (sum > most) {
			most = sum;
			busiest = exe;
		}
	}
	bytes = text_unescape(busiest);
	path = text_safe(bytes->str);
	for (uint32_t id = 1; id < profile->mappings->len; id++)
		if (!strcmp(profile_mapping_at(profile, id)->path, path))
			return id;
	return 0;
}

/* Narrows the profile's start and duration to the query's window. */
static void set_extent(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct query *query = builder->query;
	uint64_t length = builder->end_ns - MIN(builder->end_ns, profile->start_ns);
	uint64_t skipped =
		query->from_epoch_ns - MIN(query->from_epoch_ns, profile->start_epoch_ns);
	uint64_t end = query->to_epoch_ns - MIN(query->to_epoch_ns, profile->start_epoch_ns);

	end = MIN(end, length);
	skipped = MIN(skipped, end);
	profile->start_ns += skipped;
	profile->start_epoch_ns += skipped;
	profile->duration_ns = end - skipped;
	profile->windowed = query->from_epoch_ns || query->to_epoch_ns != UINT64_MAX;
}

static void name_functions(struct builder *builder)
{
	struct profile *profile = builder->profile;

	if (profile->main_mapping)
		function_set_prefer(profile->functions, g_array_index(builder->builds, uint32_t,
								      profile->main_mapping));
	function_set_name(profile->functions);
	profile_take_names(profile);
}

struct profile *builder_finish(struct builder *builder, GPtrArray *warnings)
{
	struct profile *profile = builder->profile;

	set_extent(builder);
	profile->filter = profile_take_text(profile, query_describe(builder->query));
	text_sort_set(builder->label_keys, profile->label_keys);
	if (profile->spans)
		builder_finish_spans(builder);
	if (!builder->query->of_spans) {
		builder_finish_events(builder);
		builder_finish_coverage(builder);
		if (profile->slices)
			builder_finish_slices(builder);
		profile->main_mapping = find_main_mapping(builder);
		name_functions(builder);
		builder_add_caveats(builder);
	}
	builder_check_query(builder, warnings);
	return g_steal_pointer(&builder->profile);
}

struct profile *profile_build(const struct spool *spool, const struct query *query,
			      GPtrArray *warnings)
{
	g_autoptr(pool_t) pool = pool_new();
	struct builder *builder = builder_new(pool, query);

	builder_add(builder, spool);
	return builder_finish(builder, warnings);
}
