// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Adds up a spool's spans, by group and location. */
#include "profile/spans.h"

#include <inttypes.h>

#include "profile/build.h"
#include "profile/span_paths.h"
#include "profile/text.h"
#include "spool/table.h"

struct adder {
	struct profile *profile;
	struct profile_spans *spans;
	const struct spool *spool;
	struct table groups, rows;
};

static void clear_row(void *row)
{
	g_array_unref(((struct span_row *)row)->lengths);
}

void profile_spans_free(struct profile_spans *spans)
{
	if (!spans)
		return;
	for (uint32_t id = 1; id < spans->tracks->len; id++) {
		g_array_unref(profile_track_at(spans, id)->totals);
		g_array_unref(profile_track_at(spans, id)->log);
		g_free(profile_track_at(spans, id)->links);
	}
	for (size_t i = 0; i < spans->groups->len; i++) {
		g_free(span_group_at(spans, i)->values);
		g_array_unref(span_group_at(spans, i)->rows);
	}
	g_array_unref(spans->locations);
	g_array_unref(spans->raw_locations);
	g_array_unref(spans->tracks);
	g_array_unref(spans->groups);
	g_ptr_array_unref(spans->caveats);
	g_free(spans);
}

static const char *keep(struct adder *adder, const char *text)
{
	return profile_take_text(adder->profile, text_safe(text));
}

static void add_locations(struct adder *adder)
{
	GStringChunk *strings = adder->profile->strings;

	for (uint32_t id = 1; id < adder->spool->span_locations->len; id++) {
		struct span_location location = *spool_span_location_at(adder->spool, id);

		location.name = g_string_chunk_insert_const(strings, location.name);
		location.file = g_string_chunk_insert_const(strings, location.file);
		location.function = g_string_chunk_insert_const(strings, location.function);
		g_array_append_val(adder->spans->raw_locations, location);
		location.name = profile_take_text(
			adder->profile, text_of_value(location.name, strlen(location.name)));
		location.file = keep(adder, location.file);
		location.function = keep(adder, location.function);
		g_array_append_val(adder->spans->locations, location);
	}
}

/* The keys are all a thread's, so any sample of it would do. */
static uint32_t choose_group(struct adder *adder, uint32_t thread, const GArray *where,
			     const GArray *group_by)
{
	g_autofree const char **values = g_new0(const char *, group_by->len + 1);
	const struct spool_sample sample = { .thread = thread };
	uint32_t *id;

	for (size_t i = 0; i < where->len; i++)
		if (query_judge(bound_term_at(where, i)->typed,
				profile_key_value(adder->profile, adder->spool,
						  bound_term_at(where, i), &sample)) != VERDICT_YES)
			return 0;
	for (size_t i = 0; i < group_by->len; i++)
		values[i] = profile_key_value(adder->profile, adder->spool,
					      bound_term_at(group_by, i), &sample);
	id = table_id(&adder->groups, values, (group_by->len + 1) * sizeof(*values));
	if (!*id) {
		struct span_group group = { g_steal_pointer(&values),
					    g_array_new(FALSE, FALSE, sizeof(struct span_row)) };

		g_array_set_clear_func(group.rows, clear_row);
		*id = g_array_append_val(adder->spans->groups, group)->len;
	}
	return *id;
}

static void add_track(struct adder *adder, const struct spool_track *stored, uint32_t group)
{
	const struct spool_thread *thread = spool_thread_at(adder->spool, stored->state.thread);
	const struct spool_process *process = spool_process_at(adder->spool, thread->process);
	struct profile_track track = {
		.pid = process->pid,
		.tid = thread->tid,
		.comm = keep(adder, thread->comm),
		.cmdline = keep(adder, process->cmdline),
		.modes = stored->modes,
		.start_ns = stored->start_ns,
		.state = stored->state,
		.totals = g_array_copy(stored->totals),
		.log = g_array_ref(stored->log),
		.group = group,
	};

	g_array_append_val(adder->spans->tracks, track);
	if (group) {
		adder->spans->thread_count++;
		adder->spans->modes |= track.modes;
	}
}

static struct span_row *row_of(struct adder *adder, uint32_t group_id, uint32_t location)
{
	struct span_group *group = span_group_at(adder->spans, group_id - 1);
	uint32_t key[] = { group_id, location };
	uint32_t *id = table_id(&adder->rows, key, sizeof(key));

	if (!*id) {
		struct span_row row = { .total.location = location,
					.lengths = g_array_new(FALSE, FALSE, sizeof(uint64_t)) };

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
	struct table places = { 0 };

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
	table_release(&places);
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
	const struct span_paths *paths = adder->profile->span_paths;
	g_autofree size_t *counted_for = g_new0(size_t, adder->spans->locations->len);
	uint64_t unknown = 0, known = 0;

	for (size_t i = 0; i < adder->spool->samples->len; i++) {
		uint32_t group = profile_track_at(adder->spans, paths->by_sample[i].track)->group;
		uint32_t path = paths->by_sample[i].path;

		if (!group)
			continue;
		*(path && !span_node_at(paths, path)->location ? &unknown : &known) += 1;
		for (; path; path = span_node_at(paths, path)->parent) {
			uint32_t location = span_node_at(paths, path)->location;

			/* A recursive scope counts once. */
			if (location && counted_for[location] != i + 1)
				row_of(adder, group, location)->samples++;
			counted_for[location] = i + 1;
		}
	}
	adder->spans->has_samples = known && adder->profile->sample_ns;
	if (known)
		add_caveat(adder->spans, unknown,
			   "samples may be in scopes whose CPU time lacks them");
}

static void add_caveats(struct adder *adder)
{
	struct profile_spans *spans = adder->spans;
	struct span_state sum = { 0 };

	for (uint32_t id = 1; id < spans->tracks->len; id++) {
		const struct profile_track *track = profile_track_at(spans, id);

		if (!track->group)
			continue;
		sum.dropped += track->state.dropped;
		sum.unrecorded += track->state.unrecorded;
		sum.too_deep += track->state.too_deep;
	}
	if (adder->spool->damage)
		g_ptr_array_add(spans->caveats, g_strdup("the end of the recording is missing"));
	add_caveat(
		spans, sum.dropped,
		spans->modes & SPAN_ACCUM
			? "records are missing from the log, and so from percentiles and requests' times"
			: "records are missing from the log, and so from every figure");
	add_caveat(spans, sum.unrecorded, "records are missing from every figure");
	add_caveat(spans, sum.too_deep, "scopes were nested too deeply to be timed");
}

static int compare_lengths(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static int compare_rows(const void *left, const void *right)
{
	const struct span_total *a = &((const struct span_row *)left)->total;
	const struct span_total *b = &((const struct span_row *)right)->total;

	return compare_lengths(&b->ns, &a->ns) ?: compare_lengths(&b->count, &a->count);
}

static void add_up(struct adder *adder)
{
	struct profile_spans *spans = adder->spans;

	profile_link_spans(spans);
	for (uint32_t id = 1; id < spans->tracks->len; id++) {
		struct profile_track *track = profile_track_at(spans, id);

		if (!track->group)
			continue;
		if (!(track->modes & SPAN_ACCUM))
			total_the_log(spans, track);
		add_totals(adder, track);
		add_lengths(adder, track);
	}
	add_caveats(adder);
	add_samples(adder);
	for (size_t i = 0; i < spans->groups->len; i++) {
		struct span_group *group = span_group_at(spans, i);

		for (size_t j = 0; j < group->rows->len; j++)
			g_array_sort(span_row_at(group, j)->lengths, compare_lengths);
		g_array_sort(group->rows, compare_rows);
	}
}

static GArray *new_array(size_t element_size, unsigned int length)
{
	return g_array_set_size(g_array_new(FALSE, TRUE, element_size), length);
}

void profile_add_spans(struct profile *profile, const struct spool *spool, const GArray *where,
		       const GArray *group_by)
{
	struct profile_spans *spans = g_new0(struct profile_spans, 1);
	struct adder adder = { .profile = profile, .spans = spans, .spool = spool };

	profile->spans = spans;
	spans->host = keep(&adder, spool->info.host);
	spans->start_ns = spool->info.start_ns;
	spans->locations = new_array(sizeof(struct span_location), 1);
	spans->raw_locations = new_array(sizeof(struct span_location), 1);
	spans->tracks = new_array(sizeof(struct profile_track), 1);
	spans->groups = new_array(sizeof(struct span_group), 0);
	spans->caveats = g_ptr_array_new_with_free_func(g_free);
	add_locations(&adder);
	for (uint32_t id = 1; id < spool->tracks->len; id++) {
		const struct spool_track *track = spool_track_at(spool, id);

		add_track(&adder, track,
			  choose_group(&adder, track->state.thread, where, group_by));
	}
	add_up(&adder);
	table_release(&adder.groups);
	table_release(&adder.rows);
}
