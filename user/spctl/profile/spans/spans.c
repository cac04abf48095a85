// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Adds up a spool's spans, by group and location. */
#include "spans.h"

#include <inttypes.h>

#include "base/text.h"
#include "profile/build/builder.h"

struct adder {
	struct profile *profile;
	struct profile_spans *spans;
	const struct spool *spool;
	struct builder *builder;
	struct spool_map *map;
	uint32_t first_track; /* the profile's id for the spool's first */
};

static const char *keep(struct adder *adder, const char *text)
{
	return profile_take_text(adder->profile, text_safe(text));
}

/* A spool's own locations stay apart, as UCX's files number them. */
static uint32_t add_location(struct adder *adder, struct span_location location, uint32_t first_own)
{
	const struct profile *profile = adder->profile;
	uint32_t *id;

	location.name = profile_text(profile, location.name);
	location.file = profile_text(profile, location.file);
	location.function = profile_text(profile, location.function);
	id = table_id(&adder->builder->span_locations, &location, sizeof(location));
	if (*id && *id < first_own)
		return *id;
	g_array_append_val(adder->spans->raw_locations, location);
	location.name =
		profile_take_text(profile, text_of_value(location.name, strlen(location.name)));
	location.file = keep(adder, location.file);
	location.function = keep(adder, location.function);
	return *id = g_array_append_val(adder->spans->locations, location)->len - 1;
}

static void add_locations(struct adder *adder)
{
	const struct spool *spool = adder->spool;
	uint32_t first_own = adder->spans->locations->len;

	adder->map->span_locations =
		pool_new0(adder->map->pool, uint32_t, spool->span_locations->len);
	for (uint32_t id = 1; id < spool->span_locations->len; id++)
		adder->map->span_locations[id] =
			add_location(adder, *spool_span_location_at(spool, id), first_own);
}

static bool is_threads(const struct profile_key *key)
{
	return key->kind < THREAD_KEY_COUNT && !key->of_waker;
}

/* Only a thread's own keys count. Beside samples, the spans are all in one group. */
static uint32_t choose_group(struct adder *adder, uint32_t thread)
{
	struct builder *builder = adder->builder;
	struct profile *profile = adder->profile;
	size_t count = builder->query->of_spans ? profile->group_by->len : 0;
	g_autofree const char **values = g_new0(const char *, count + 1);
	const struct profile_event event = { .thread = thread };
	uint32_t *id;

	for (size_t i = 0; i < builder->where->len; i++) {
		struct bound_term *term = bound_term_at(builder->where, i);

		if (is_threads(&term->key) && builder_judge(builder, term, &event) != VERDICT_YES)
			return 0;
	}
	for (size_t i = 0; i < count; i++)
		values[i] = profile_event_value(profile, profile_key_at(profile, i), &event);
	id = table_id(&builder->span_groups, values, (count + 1) * sizeof(*values));
	if (!*id) {
		struct span_group group = { pool_own(profile->pool, g_steal_pointer(&values),
						     g_free),
					    pool_array(profile->pool, struct span_row, 0) };

		*id = g_array_append_val(adder->spans->groups, group)->len;
	}
	return *id;
}

/* Gives a later spool's track the profile's locations and clock. */
static void translate(const struct spool_map *map, struct profile_track *track)
{
	track->start_ns += map->shift_ns;
	track->state.end_ns += map->shift_ns;
	for (size_t i = 0; i < track->totals->len; i++)
		span_total_at(track, i)->location =
			map->span_locations[span_total_at(track, i)->location];
	for (size_t i = 0; i < track->log->len; i++) {
		struct span_record *record = span_record_at(track, i);

		record->time_ns += map->shift_ns;
		record->location = map->span_locations[record->location];
	}
}

static void add_track(struct adder *adder, const struct spool_track *stored)
{
	const struct spool_thread *thread = spool_thread_at(adder->spool, stored->state.thread);
	const struct spool_process *process = spool_process_at(adder->spool, thread->process);
	bool is_later = adder->profile->spool_count > 1;
	struct profile_track track = {
		.thread = adder->map->threads[stored->state.thread],
		.pid = spool_known_id(process->pid),
		.tid = spool_known_id(thread->tid),
		.comm = keep(adder, thread->comm),
		.cmdline = keep(adder, process->cmdline),
		.modes = stored->modes,
		.start_ns = stored->start_ns,
		.state = stored->state,
		.totals = g_array_copy(stored->totals),
		.log = is_later ? g_array_copy(stored->log) : g_array_ref(stored->log),
	};

	track.links = pool_new0(adder->profile->pool, struct span_link, stored->log->len);
	pool_own(adder->profile->pool, track.totals, g_array_unref);
	pool_own(adder->profile->pool, track.log, g_array_unref);
	track.group = choose_group(adder, track.thread);
	if (is_later)
		translate(adder->map, &track);
	g_array_append_val(adder->spans->tracks, track);
	if (track.group) {
		adder->spans->thread_count++;
		adder->spans->modes |= track.modes;
	}
}

static struct span_row *row_of(struct adder *adder, uint32_t group_id, uint32_t location)
{
	struct span_group *group = span_group_at(adder->spans, group_id - 1);
	uint32_t key[] = { group_id, location };
	uint32_t *id = table_id(&adder->builder->span_rows, key, sizeof(key));

	if (!*id) {
		struct span_row row = { .total.location = location,
					.lengths = pool_array(adder->profile->pool, uint64_t, 0) };

		*id = g_array_append_val(group->rows, row)->len;
	}
	return span_row_at(group, *id - 1);
}

/* The location under which record @i counts, or 0. */
static uint32_t counted_at(const struct profile_spans *spans, const struct profile_track *track,
			   uint32_t i)
{
	const struct span_record *record = span_record_at(track, i);

	if (record->phase != TRACE_START)
		return 0;
	if (span_location_at(spans, record->location)->kind == SPAN_SCOPE_START)
		return track->links[i].end;
	return record->location;
}

static void total_the_log(const struct profile_spans *spans, struct profile_track *track)
{
	g_auto(table_t) places = { 0 };

	g_array_set_size(track->totals, 0);
	for (uint32_t i = 0; i < track->log->len; i++) {
		uint32_t location = counted_at(spans, track, i);
		uint32_t kind = span_location_at(spans, location)->kind, *id;
		struct span_total *total;

		if (!location)
			continue;
		id = table_id(&places, &location, sizeof(location));
		if (!*id)
			*id = g_array_append_vals(track->totals,
						  &(struct span_total){ .location = location }, 1)
				      ->len;
		total = span_total_at(track, *id - 1);
		total->count++;
		if ((kind == SPAN_SCOPE || kind == SPAN_FRAME) &&
		    track->links[i].length_ns != SPAN_NO_LENGTH) {
			total->timed++;
			total->ns += track->links[i].length_ns;
		}
	}
}

static void add_totals(struct adder *adder, const struct profile_track *track)
{
	for (size_t i = 0; i < track->totals->len; i++) {
		const struct span_total *more = span_total_at(track, i);
		struct span_total *total;

		if (span_location_at(adder->spans, more->location)->kind == SPAN_SCOPE_START)
			continue;
		total = &row_of(adder, track->group, more->location)->total;
		total->count += more->count;
		total->timed += more->timed;
		total->ns += more->ns;
	}
}

static void add_lengths(struct adder *adder, const struct profile_track *track)
{
	for (uint32_t i = 0; i < track->log->len; i++) {
		uint32_t location = counted_at(adder->spans, track, i);
		uint32_t kind = span_location_at(adder->spans, location)->kind;
		uint64_t length = track->links[i].length_ns;
		struct span_row *row;

		if (!location || length == SPAN_NO_LENGTH || kind == SPAN_REQUEST_EVENT ||
		    kind == SPAN_REQUEST_FREE)
			continue;
		row = row_of(adder, track->group, location);
		g_array_append_val(row->lengths, length);
		/* A request may cross threads, so only the log can time it. */
		if (kind == SPAN_REQUEST_NEW) {
			row->total.timed++;
			row->total.ns += length;
		}
	}
}

static void add_caveat(struct profile_spans *spans, uint64_t count, const char *what)
{
	if (count)
		g_ptr_array_add(spans->caveats, g_strdup_printf("%" PRIu64 " %s", count, what));
}

static void add_samples(struct adder *adder)
{
	const struct span_paths *paths = adder->map->span_paths;
	g_autofree size_t *counted_for = g_new0(size_t, adder->spans->locations->len);
	uint64_t sample_ns = adder->spool->info.sample_ns, unknown = 0, known = 0;

	for (size_t i = 0; i < spool_count(adder->spool, CODEC_SAMPLES); i++) {
		uint32_t track = paths->by_event[CODEC_SAMPLES][i].track,
			 path = paths->by_event[CODEC_SAMPLES][i].path;
		uint32_t group =
			profile_track_at(adder->spans, track ? adder->first_track + track - 1 : 0)
				->group;

		if (!group)
			continue;
		*(path && !span_node_at(paths, path)->location ? &unknown : &known) += 1;
		for (; path; path = span_node_at(paths, path)->parent) {
			uint32_t location =
				adder->map->span_locations[span_node_at(paths, path)->location];

			/* A recursive scope counts once. */
			if (location && counted_for[location] != i + 1)
				row_of(adder, group, location)->cpu_ns += sample_ns;
			counted_for[location] = i + 1;
		}
	}
	adder->spans->has_samples |= known && sample_ns;
	adder->spans->unplaced_samples += unknown;
}

static void add_caveats(struct profile_spans *spans)
{
	struct span_state sum = { 0 };

	for (uint32_t id = 1; id < spans->tracks->len; id++) {
		const struct profile_track *track = profile_track_at(spans, id);

		if (!track->group)
			continue;
		sum.dropped += track->state.dropped;
		sum.unrecorded += track->state.unrecorded;
		sum.too_deep += track->state.too_deep;
	}
	add_caveat(
		spans, sum.dropped,
		spans->modes & SPAN_ACCUM
			? "records are missing from the log, and so from percentiles and requests' times"
			: "records are missing from the log, and so from every figure");
	add_caveat(spans, sum.unrecorded, "records are missing from every figure");
	add_caveat(spans, sum.too_deep, "scopes were nested too deeply to be timed");
	if (spans->has_samples)
		add_caveat(spans, spans->unplaced_samples,
			   "samples may be in scopes whose CPU time lacks them");
}

static int compare_lengths(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int compare_rows(const void *left, const void *right)
{
	const struct span_total *a = &((const struct span_row *)left)->total;
	const struct span_total *b = &((const struct span_row *)right)->total;

	return COMPARE(b->ns, a->ns) ?: COMPARE(b->count, a->count);
}

static void add_up(struct adder *adder)
{
	struct profile_spans *spans = adder->spans;

	profile_link_spans(spans, adder->first_track);
	for (uint32_t id = adder->first_track; id < spans->tracks->len; id++) {
		struct profile_track *track = profile_track_at(spans, id);

		if (!track->group)
			continue;
		if (!(track->modes & SPAN_ACCUM))
			total_the_log(spans, track);
		add_totals(adder, track);
		add_lengths(adder, track);
	}
	add_samples(adder);
}

void builder_finish_spans(struct builder *builder)
{
	struct profile_spans *spans = builder->profile->spans;

	builder_add_damage_caveats(builder, spans->caveats);
	add_caveats(spans);
	for (size_t i = 0; i < spans->groups->len; i++) {
		struct span_group *group = span_group_at(spans, i);

		for (size_t j = 0; j < group->rows->len; j++)
			g_array_sort(span_row_at(group, j)->lengths, compare_lengths);
		g_array_sort(group->rows, compare_rows);
	}
}

static struct profile_spans *new_spans(const struct profile *profile, const struct spool_info *info)
{
	struct profile_spans *spans = pool_new0(profile->pool, struct profile_spans, 1);

	spans->host = profile_take_text(profile, text_safe(info->host));
	spans->start_ns = info->start_ns;
	spans->locations = pool_array(profile->pool, struct span_location, 1);
	spans->raw_locations = pool_array(profile->pool, struct span_location, 1);
	spans->tracks = pool_array(profile->pool, struct profile_track, 1);
	spans->groups = pool_array(profile->pool, struct span_group, 0);
	spans->caveats = pool_list(profile->pool, g_free);
	return spans;
}

void builder_add_spans(struct builder *builder, struct spool_map *map)
{
	struct profile *profile = builder->profile;
	const struct spool *spool = map->spool;
	struct adder adder;

	if (!profile->spans)
		profile->spans = new_spans(profile, &spool->info);
	if (spool->tracks->len == 1 && !query_has_kind(builder->query, KEY_SPAN))
		return;
	adder = (struct adder){ profile, profile->spans,
				spool,	 builder,
				map,	 profile->spans->tracks->len };
	map->span_paths = span_paths_new(map->pool, spool);
	add_locations(&adder);
	for (uint32_t id = 1; id < spool->tracks->len; id++)
		add_track(&adder, spool_track_at(spool, id));
	add_up(&adder);
}

const char *const span_kind_names[SPAN_KIND_COUNT] = {
	[SPAN_POINT] = "point",		[SPAN_SCOPE] = "scope",
	[SPAN_REQUEST_NEW] = "request", [SPAN_REQUEST_EVENT] = "event",
	[SPAN_REQUEST_FREE] = "free",	[SPAN_FRAME] = "frame",
};

uint64_t span_percentile(const struct span_row *row, uint64_t percent)
{
	const GArray *sorted = row->lengths;

	if (!sorted->len)
		return SPAN_NO_LENGTH;
	return g_array_index(sorted, uint64_t, (sorted->len * percent + 99) / 100 - 1);
}
