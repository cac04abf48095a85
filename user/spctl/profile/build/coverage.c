// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How much recorded time, or how many runs, a profile's weights come from. */
#include <string.h>

#include "base/text.h"
#include "builder.h"
#include "spool/tally.h"

#define MAX_CONDITIONS 64

/* As reports show it; NULL if it is neither the host nor one of the tags. */
static char *fact_of(const struct spool_info *info, const struct profile_key *key)
{
	if (key->kind == KEY_HOST)
		return *info->host ? text_of_value(info->host, strlen(info->host))
				   : g_strdup(TEXT_UNKNOWN);
	for (size_t i = 0; i < info->tag_count; i++) {
		const struct spool_tag *tag = &info->tags[i];
		g_autofree char *name = text_of_key(tag->key, strlen(tag->key));

		if (!strcmp(name, key->name))
			return text_of_value(tag->value, strlen(tag->value));
	}
	return NULL;
}

/* A sample's own label takes the place of a tag. */
static bool any_labels_meet(const struct profile *profile, const struct spool_map *map,
			    const struct bound_term *term)
{
	for (size_t id = 1; term->key.kind == KEY_LABEL && id < map->spool->label_sets->len; id++) {
		const char *value = profile_label(profile, map->label_sets[id], term->key.name);

		if (value && query_judge(term->typed, value) == VERDICT_YES)
			return true;
	}
	return false;
}

static void judge_interval(struct builder *builder, const struct spool_map *map,
			   struct recorded_interval *interval)
{
	for (size_t i = 0; i < MIN(builder->where->len, MAX_CONDITIONS); i++) {
		const struct bound_term *term = bound_term_at(builder->where, i);
		g_autofree char *fact = NULL;

		if (term->key.of_waker ||
		    (term->key.kind != KEY_HOST && term->key.kind != KEY_LABEL))
			continue;
		fact = fact_of(&map->spool->info, &term->key);
		if (fact)
			interval->facts |= UINT64_C(1) << i;
		if (query_judge(term->typed, fact ?: TEXT_NONE) != VERDICT_YES &&
		    !any_labels_meet(builder->profile, map, term))
			interval->failed |= UINT64_C(1) << i;
	}
}

void builder_add_coverage(struct builder *builder, const struct spool_map *map)
{
	const struct spool *spool = map->spool;
	uint64_t start_ns = spool->info.start_epoch_ns,
		 end_ns = start_ns + spool_duration_ns(spool);
	struct recorded_interval interval = { .from_ns =
						      MAX(start_ns, builder->query->from_epoch_ns),
					      .to_ns = MIN(end_ns, builder->query->to_epoch_ns) };

	interval.weight = builder->spool_weight;
	builder->spool_weight = 0;
	if (!(builder->query->metric->kinds & spool_kinds(spool)))
		return;
	interval.whole_run = interval.from_ns == start_ns && interval.to_ns == end_ns &&
			     spool_is_whole_run(spool);
	judge_interval(builder, map, &interval);
	g_array_append_val(builder->intervals, interval);
}

static double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / whole : 0;
}

static double find_missing(const struct builder *builder)
{
	const struct losses *losses = &builder->losses;
	double most = 0;

	for (enum codec_id id = 0; id < CODEC_COUNT; id++) {
		const struct codec_losses *events = &losses->by_codec[id];
		double missing = share_of(events->lost, events->stored + events->lost);

		if (id == CODEC_SAMPLES)
			missing = 1 - (1 - missing) * (1 - share_of(losses->unsampled_ns,
								    losses->counted_ns));
		if (event_codecs[id]->kinds & builder->query->metric->kinds)
			most = MAX(most, missing);
	}
	return most;
}

/* A condition on hosts or tags chooses recordings. Any other chooses among their samples. */
void builder_finish_coverage(struct builder *builder)
{
	const struct recorded_interval *intervals = (const void *)builder->intervals->data;
	struct profile_coverage *coverage = &builder->profile->coverage;
	uint64_t facts = 0, reached_ns = 0;
	double sum = 0, squares = 0;
	bool all_whole = true;

	for (size_t i = 0; i < builder->intervals->len; i++)
		facts |= intervals[i].facts;
	for (size_t i = 0; i < builder->intervals->len; i++) {
		const struct recorded_interval *interval = &intervals[i];
		uint64_t from_ns = MAX(reached_ns, interval->from_ns);

		if (interval->failed & facts)
			continue;
		reached_ns = MAX(from_ns, interval->to_ns);
		coverage->ns += reached_ns - from_ns;
		coverage->runs++;
		sum += interval->weight;
		squares += (double)interval->weight * interval->weight;
		all_whole &= interval->whole_run;
	}
	if (!all_whole)
		coverage->runs = 0;
	if (coverage->runs && sum > 0)
		coverage->run_scatter =
			MAX(squares * coverage->runs / (sum * sum) - 1, 0) * coverage->runs;
	builder->profile->missing = find_missing(builder);
}
