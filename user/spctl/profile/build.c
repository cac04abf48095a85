// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "profile/build.h"

#include <inttypes.h>
#include <string.h>

#include "profile/span_paths.h"
#include "profile/text.h"
#include "spool/table.h"
#include "spool/tally.h"

#define REJECTED UINT32_MAX
#define UNDECIDED (UINT32_MAX - 1) /* left out only because a value is unknown */

/* Groups and rows are numbered from 1 in the tables. */
struct builder {
	struct profile *profile;
	const struct spool *spool;
	GArray *where;
	GArray *group_by;
	struct table verdicts; /* the group of each thread, CPU, label set and span, or why none */
	struct table groups;
	struct table rows;
	struct spool_tally tally;
	uint64_t undecided;
	uint64_t *process_samples;
};

static enum verdict judge(const struct builder *builder, const struct spool_sample *sample)
{
	enum verdict all = VERDICT_YES;

	for (size_t i = 0; i < builder->where->len && all != VERDICT_NO; i++) {
		const struct bound_term *term = bound_term_at(builder->where, i);
		enum verdict one =
			query_judge(term->typed, profile_key_value(builder->profile, builder->spool,
								   term, sample));

		if (one != VERDICT_YES)
			all = one;
	}
	return all;
}

static uint32_t choose_group(struct builder *builder, const struct spool_sample *sample)
{
	struct profile *profile = builder->profile;
	size_t count = builder->group_by->len;
	g_autofree const char **values = g_new0(const char *, count + 1);
	enum verdict verdict = judge(builder, sample);
	uint32_t *id;

	if (verdict != VERDICT_YES)
		return verdict == VERDICT_NO ? REJECTED : UNDECIDED;
	for (size_t i = 0; i < count; i++)
		values[i] = profile_key_value(profile, builder->spool,
					      bound_term_at(builder->group_by, i), sample);
	id = table_id(&builder->groups, values, (count + 1) * sizeof(*values));
	if (!*id) {
		GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct profile_row));
		struct profile_group group = { g_steal_pointer(&values), 0, rows };

		*id = g_array_append_val(profile->groups, group)->len;
	}
	return *id;
}

static void count_sample(struct builder *builder, uint32_t group_id,
			 const struct spool_sample *sample)
{
	struct profile_group *group = profile_group_at(builder->profile, group_id - 1);
	uint32_t key[] = { group_id, sample->stack, sample->labels };
	uint32_t *row_id = table_id(&builder->rows, key, sizeof(key));

	if (!*row_id) {
		struct profile_row row = { sample->stack, sample->labels, 0 };

		*row_id = g_array_append_val(group->rows, row)->len;
	}
	profile_row_at(group, *row_id - 1)->samples++;
	group->samples++;
	builder->process_samples[spool_thread_at(builder->spool, sample->thread)->process]++;
	spool_tally_add(&builder->tally, builder->spool, sample);
}

static int compare_groups(const void *left, const void *right)
{
	const struct profile_group *a = left, *b = right;

	if (a->samples != b->samples)
		return a->samples > b->samples ? -1 : 1;
	for (size_t i = 0; a->values[i]; i++)
		if (a->values[i] != b->values[i])
			return strcmp(a->values[i], b->values[i]);
	return 0;
}

static void count_samples(struct builder *builder)
{
	const struct span_paths *paths = builder->profile->span_paths;

	for (size_t i = 0; i < builder->spool->samples->len; i++) {
		const struct spool_sample *sample = spool_sample_at(builder->spool, i);
		uint32_t key[] = { sample->thread, sample->cpu, sample->labels,
				   paths ? paths->by_sample[i].path : 0 };
		uint32_t *group = table_id(&builder->verdicts, key, sizeof(key));

		if (!*group)
			*group = choose_group(builder, sample);
		if (*group == UNDECIDED)
			builder->undecided++;
		else if (*group != REJECTED)
			count_sample(builder, *group, sample);
	}
	builder->profile->samples = builder->tally.samples;
	g_array_sort(builder->profile->groups, compare_groups);
}

/* The executable of the busiest process. */
static uint32_t find_main_mapping(const struct builder *builder)
{
	const struct spool *spool = builder->spool;
	uint32_t busiest = 0;

	for (uint32_t id = 1; id < spool->processes->len; id++)
		if (builder->process_samples[id] > builder->process_samples[busiest])
			busiest = id;
	for (uint32_t id = 1; busiest && id < spool->files->len; id++)
		if (!strcmp(spool_file_at(spool, id)->file.path,
			    spool_process_at(spool, busiest)->exe))
			return id;
	return 0;
}

static void add_shortfall(struct profile *profile, uint64_t part, uint64_t whole, const char *what)
{
	if (part)
		g_ptr_array_add(profile->caveats,
				g_strdup_printf("%" PRIu64 " of %" PRIu64 " %s (%.1f%%)", part,
						whole, what, 100.0 * part / whole));
}

static void add_caveats(struct profile *profile, const struct spool *spool,
			const struct spool_tally *tally)
{
	const struct spool_counters *counters = &spool->counters;
	uint64_t lost = spool_lost(spool);

	if (spool->damage)
		g_ptr_array_add(profile->caveats, g_strdup("the end of the recording is missing"));
	add_shortfall(profile, lost, profile->recorded + lost, "samples were lost");
	add_shortfall(profile, tally->incomplete, spool_tally_user_stacks(tally),
		      "stacks are incomplete");
	if (counters->throttled || counters->untracked_processes || counters->unsampled_cpus)
		g_ptr_array_add(profile->caveats,
				g_strdup(profile->sample_ns ? "some CPU time was not sampled"
							    : "some events were not sampled"));
}

static void describe(const struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct spool_info *info = &builder->spool->info;
	GString *filter = g_string_new(NULL);

	profile->event = profile_take_text(profile, text_safe(info->event));
	profile->command = profile_take_text(profile, text_safe(info->command));
	profile->period = info->period;
	profile->sample_ns = info->sample_ns;
	profile->time_estimated = info->time_estimated;
	profile->start_epoch_ns = info->start_epoch_ns;
	profile->duration_ns = spool_duration_ns(builder->spool);
	profile->recorded = builder->spool->samples->len;
	for (size_t i = 0; i < builder->where->len; i++) {
		const struct bound_term *term = bound_term_at(builder->where, i);

		g_string_append_printf(filter, "%s%s%s%s", i ? " and " : "", term->key,
				       query_operator(term->typed), term->typed->value);
	}
	profile->filter = profile_take_text(profile, g_string_free(filter, FALSE));
	for (size_t i = 0; i < builder->group_by->len; i++)
		g_ptr_array_add(profile->group_keys,
				(void *)bound_term_at(builder->group_by, i)->key);
}

struct profile *profile_build(const struct spool *spool, const struct query *query,
			      GPtrArray *warnings)
{
	struct profile *profile = profile_new();
	g_autoptr(GArray) where = profile_bind_terms(profile, spool, query->where);
	g_autoptr(GArray) group_by = profile_bind_terms(profile, spool, query->group_by);
	g_autofree uint64_t *process_samples = g_new0(uint64_t, spool->processes->len);
	struct builder builder = { profile, spool, where, group_by,
				   .process_samples = process_samples };

	describe(&builder);
	if (query->of_spans || query_has_kind(query, KEY_SPAN))
		profile->span_paths = span_paths_new(spool);
	if (query->of_spans) {
		profile_add_spans(profile, spool, where, group_by);
		profile_check_query(profile, spool, query, warnings);
		return profile;
	}
	profile_add_stacks(profile, spool);
	profile_add_labels(profile, spool);
	count_samples(&builder);
	profile->main_mapping = find_main_mapping(&builder);
	add_caveats(profile, spool, &builder.tally);
	add_shortfall(profile, builder.undecided, profile->recorded,
		      "samples are left out because --where cannot tell their value");
	profile_check_query(profile, spool, query, warnings);
	table_release(&builder.verdicts);
	table_release(&builder.groups);
	table_release(&builder.rows);
	return profile;
}
