// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Judges events by the query, and adds them up in groups and rows. */
#include "builder.h"
#include "profile/heap.h"

#define REJECTED UINT32_MAX
#define UNDECIDED (UINT32_MAX - 1) /* left out only because a value is unknown */

enum event_field {
	FIELD_THREAD = 1,
	FIELD_CPU = 2,
	FIELD_LABELS = 4,
	FIELD_SPAN = 8,
	FIELD_KIND = 16,
	FIELD_WAKER = 32,
	FIELD_BINARY = 64,
	FIELD_AGE = 128,
};

static enum event_field field_of(const struct profile_key *key)
{
	static const enum event_field fields[] = {
		[KEY_CPU] = FIELD_CPU, [KEY_SPAN] = FIELD_SPAN,	   [KEY_STATE] = FIELD_KIND,
		[KEY_AGE] = FIELD_AGE, [KEY_LABEL] = FIELD_LABELS, [KEY_BINARY] = FIELD_BINARY
	};

	if (key->of_waker)
		return FIELD_WAKER;
	return key->kind < THREAD_KEY_COUNT ? FIELD_THREAD : fields[key->kind];
}

void builder_bind_query(struct builder *builder)
{
	const struct query *query = builder->query;
	struct profile *profile = builder->profile;

	builder->where = pool_array(builder->pool, struct bound_term, 0);
	for (size_t i = 0; i < query->where->len; i++) {
		const struct query_term *typed = query_term_at(query->where, i);
		struct bound_term term = { typed, profile_bind_key(profile, typed),
					   pool_map(builder->pool) };

		builder->used_fields |= field_of(&term.key);
		g_array_append_val(builder->where, term);
	}
	for (size_t i = 0; i < query->group_by->len; i++) {
		struct profile_key key =
			profile_bind_key(profile, query_term_at(query->group_by, i));

		builder->used_fields |= field_of(&key);
		g_array_append_val(profile->group_by, key);
		g_ptr_array_add(profile->group_keys, (void *)key.name);
	}
}

enum verdict builder_judge(struct builder *builder, struct bound_term *term,
			   const struct profile_event *event)
{
	const char *value = profile_event_value(builder->profile, &term->key, event);
	unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(term->verdicts, value));

	if (!known) {
		known = query_judge(term->typed, value) + 1;
		g_hash_table_insert(term->verdicts, (void *)value, GUINT_TO_POINTER(known));
	}
	return known - 1;
}

/* Every term sees every value, so that a warning can list them. */
static enum verdict judge_all(struct builder *builder, const struct profile_event *event)
{
	enum verdict all = VERDICT_YES;

	for (size_t i = 0; i < builder->where->len; i++) {
		enum verdict one = builder_judge(builder, bound_term_at(builder->where, i), event);

		if (one != VERDICT_YES && all != VERDICT_NO)
			all = one;
	}
	return all;
}

static uint32_t choose_group(struct builder *builder, const struct profile_event *event)
{
	struct profile *profile = builder->profile;
	size_t count = profile->group_by->len;
	g_autofree const char **values = g_new0(const char *, count + 1);
	enum verdict verdict = judge_all(builder, event);
	uint32_t *id;

	if (verdict != VERDICT_YES)
		return verdict == VERDICT_NO ? REJECTED : UNDECIDED;
	for (size_t i = 0; i < count; i++)
		values[i] = profile_event_value(profile, profile_key_at(profile, i), event);
	id = table_id(&builder->groups, values, (count + 1) * sizeof(*values));
	if (!*id) {
		struct profile_group group = {
			.values = pool_own(profile->pool, g_steal_pointer(&values), g_free),
			.rows = pool_array(profile->pool, struct profile_row, 0),
		};

		*id = g_array_append_val(profile->groups, group)->len;
	}
	return *id;
}

/* Events that differ only in what the query does not look at share one verdict. */
static uint32_t group_of(struct builder *builder, const struct profile_event *event)
{
	uint32_t fields = builder->used_fields, *group;
	const struct profile_wait *wait =
		profile_wait_at(builder->profile, fields & FIELD_WAKER ? event->wait : 0);
	uint32_t key[] = {
		fields & FIELD_THREAD ? event->thread : 0,
		fields & FIELD_CPU ? event->cpu : 0,
		fields & FIELD_LABELS ? event->label_set : 0,
		fields & FIELD_SPAN ? event->span : 0,
		fields & (FIELD_KIND | FIELD_AGE) ? event->kind : 0,
		fields & FIELD_AGE ? profile_block_at(builder->profile, event->block)->age : 0,
		fields & FIELD_BINARY ? profile_event_binary(builder->profile, event) : 0,
		wait->waker,
		wait->waker_label_set,
		wait->waker_unknown,
	};

	group = fields ? table_id(&builder->verdicts, key, sizeof(key)) : &builder->only_group;
	if (!*group)
		*group = choose_group(builder, event);
	return *group;
}

/* The part of its weight that stands for others. A wait or block that has none is exact. */
static double dispersion_of(const struct profile *profile, const struct profile_event *event)
{
	uint64_t own = profile_wait_at(profile, event->wait)->length_ns;

	if (event->block)
		own = metric_of_kind(event->kind)->unit == &unit_bytes
			      ? profile_block_at(profile, event->block)->size
			      : 1;
	return event->weight - MIN(own, event->weight);
}

static void add_block_to_totals(struct profile *profile, const struct profile_event *event)
{
	struct profile_total *total = &profile->by_kind[event->kind];

	total->coarsest = MAX(total->coarsest, dispersion_of(profile, event));
	if (metric_counts(heap_level_metric(profile), event->kind))
		profile->heap->by_age[profile_block_at(profile, event->block)->age] +=
			event->weight;
}

static void add_to_totals(struct builder *builder, const struct profile_event *event, uint8_t flags)
{
	struct profile *profile = builder->profile;

	profile->samples++;
	profile->weight += event->weight;
	profile->by_kind[event->kind].count++;
	profile->by_kind[event->kind].weight += event->weight;
	profile->by_kind[event->kind].variance += event->weight * dispersion_of(profile, event);
	profile->by_kind[event->kind].estimated |= event->estimated;
	if (event->block)
		add_block_to_totals(profile, event);
	g_array_index(builder->thread_weights, uint64_t, event->thread) += event->weight;
	/* A block has up to four events, and one stack. */
	if (event->block && builder->query->needs & NEEDS_ALL_METRICS &&
	    event->kind != EVENT_ALLOCATED)
		return;
	builder->losses.user_stacks += !(flags & STACK_NOT_USER);
	builder->losses.incomplete += !!(flags & STACK_INCOMPLETE);
}

static bool are_alike(const struct profile_row *a, const struct profile_row *b)
{
	return a->stack == b->stack && a->label_set == b->label_set && a->kind == b->kind &&
	       a->unlabelled == b->unlabelled;
}

void builder_add_row(struct builder *builder, uint32_t group, const struct profile_row *row)
{
	const uint32_t key[] = { group, row->stack, row->label_set,
				 2 * row->kind + row->unlabelled };
	struct profile_group *owner = profile_group_at(builder->profile, group);
	size_t place = (size_t)row->stack * EVENT_KIND_COUNT + row->kind;
	uint32_t *recent;

	if (place >= builder->recent_rows->len)
		g_array_set_size(builder->recent_rows, place + 1);
	recent = &g_array_index(builder->recent_rows, uint32_t, place);
	/* Without groups or labels, this spares the search. */
	if (*recent >= owner->rows->len || !are_alike(profile_row_at(owner, *recent), row)) {
		uint32_t *id = table_id(&builder->rows, key, sizeof(key));

		if (!*id) {
			*id = g_array_append_vals(owner->rows, row, 1)->len;
			*recent = *id - 1;
			return;
		}
		*recent = *id - 1;
	}
	profile_row_at(owner, *recent)->samples += row->samples;
	profile_row_at(owner, *recent)->weight += row->weight;
}

static void add_to_group(struct builder *builder, uint32_t group, const struct profile_event *event)
{
	unsigned needs = builder->query->needs;
	struct profile_row row = {
		.stack = needs & NEEDS_NO_STACKS ? 0 : event->stack,
		.label_set = needs & NEEDS_LABELS ? event->label_set : 0,
		.weight = event->weight,
		.samples = 1,
		.kind = event->kind,
		.unlabelled = event->unlabelled,
	};

	profile_group_at(builder->profile, group)->samples++;
	profile_group_at(builder->profile, group)->weight += row.weight;
	if (!(needs & NEEDS_NO_ROWS))
		builder_add_row(builder, group, &row);
	if (builder->profile->slices)
		builder_add_to_slices(builder, group, event);
}

uint32_t builder_admit(struct builder *builder, struct profile_event *event, bool *is_undecided)
{
	uint8_t flags = builder->node_flags->data[event->stack];
	uint32_t group;

	if (flags & STACK_IGNORED || (builder->query->focus->len && !(flags & STACK_FOCUSED)))
		return 0;
	event->stack = builder_shown_stack(builder, event->stack);
	group = group_of(builder, event);
	*is_undecided = group == UNDECIDED;
	return group == UNDECIDED || group == REJECTED ? 0 : group;
}

bool builder_count(struct builder *builder, struct profile_event *event)
{
	uint8_t flags = builder->node_flags->data[event->stack];
	bool is_undecided = false;
	uint32_t group = builder_admit(builder, event, &is_undecided);

	if (event->block && profile_block_at(builder->profile, event->block)->is_past)
		return group;
	builder->losses.undecided += is_undecided;
	if (!group)
		return false;
	add_to_group(builder, group - 1, event);
	add_to_totals(builder, event, flags);
	return true;
}
