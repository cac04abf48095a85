// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Turns a spool's samples into events, and counts them or keeps them for the timeline. */
#include "profile/builder.h"
#include "profile/span_paths.h"

/* The query's window, on one spool's clock. */
struct window {
	uint64_t from_ns, to_ns;
};

static uint64_t on_clock(const struct spool_info *info, uint64_t epoch_ns)
{
	__int128 time_ns = (__int128)epoch_ns - info->start_epoch_ns + info->start_ns;

	if (!epoch_ns || epoch_ns == UINT64_MAX)
		return epoch_ns;
	return CLAMP(time_ns, 0, (__int128)UINT64_MAX);
}

static void take(struct builder *builder, const struct profile_event *event)
{
	struct profile *profile = builder->profile;

	profile->recorded++;
	if (profile->timeline)
		g_array_append_vals(profile->timeline, event, 1);
	else
		builder_count(builder, event);
}

static uint32_t innermost_span(const struct source *source, uint32_t path)
{
	uint32_t location = span_node_at(source->span_paths, path)->location;

	return path && !location ? SPAN_UNKNOWN : source->span_locations[location];
}

static struct profile_event event_of(const struct source *source, const struct spool_sample *sample)
{
	return (struct profile_event){
		.time_ns = sample->time_ns + source->shift_ns,
		.stack = source->stacks[sample->stack],
		.label_set = source->label_sets[sample->labels],
		.thread = source->threads[sample->thread],
		.cpu = sample->cpu,
	};
}

static void add_samples(struct builder *builder, const struct source *source, struct window window)
{
	const struct spool *spool = source->spool;

	for (size_t i = 0; i < spool->samples->len; i++) {
		const struct spool_sample *sample = spool_sample_at(spool, i);
		struct profile_event event = event_of(source, sample);

		if (sample->time_ns < window.from_ns || sample->time_ns >= window.to_ns)
			continue;
		event.weight = spool->info.sample_ns ?: spool->info.period;
		event.estimated = spool->info.time_estimated;
		if (source->span_paths)
			event.span = innermost_span(source, source->span_paths->by_sample[i].path);
		take(builder, &event);
	}
}

void builder_add_events(struct builder *builder, const struct source *source)
{
	const struct spool_info *info = &source->spool->info;
	struct window window = { on_clock(info, builder->query->from_epoch_ns),
				 on_clock(info, builder->query->to_epoch_ns) };

	if (query_takes(builder->query, EVENT_CPU))
		add_samples(builder, source, window);
}

static int compare_times(const void *left, const void *right)
{
	const struct profile_event *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static bool is_in_order(const struct profile *profile)
{
	for (size_t i = 1; i < profile->timeline->len; i++)
		if (profile_event_at(profile, i)->time_ns <
		    profile_event_at(profile, i - 1)->time_ns)
			return false;
	return true;
}

void builder_finish_events(struct builder *builder)
{
	struct profile *profile = builder->profile;
	size_t kept = 0;

	if (!profile->timeline)
		return;
	if (!is_in_order(profile))
		g_array_sort(profile->timeline, compare_times);
	/* Until here the timeline has every event in the window, whatever --where says. */
	for (size_t i = 0; i < profile->timeline->len; i++)
		if (builder_count(builder, profile_event_at(profile, i)))
			*profile_event_at(profile, kept++) = *profile_event_at(profile, i);
	g_array_set_size(profile->timeline, kept);
}
