// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * One table of every group's rows would miss the cache for each event. So rows by stack are
 * appended, and merged whenever a group's have doubled, through an array that all groups share.
 */
#include "profile/rows.h"

#define VARIANTS (2 * EVENT_KIND_COUNT)
#define FIRST_MERGE 256

void row_adder_init(struct row_adder *adder, struct profile *profile, unsigned needs)
{
	*adder = (struct row_adder){ .profile = profile,
				     .by_labels = needs & NEEDS_LABELS,
				     .by_stacks = !(needs & NEEDS_NO_STACKS),
				     .merged = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
				     .places = g_array_new(FALSE, TRUE, sizeof(uint32_t)) };
}

void row_adder_release(struct row_adder *adder)
{
	table_release(&adder->ids);
	g_array_unref(adder->merged);
	g_array_unref(adder->places);
}

static uint32_t variant_of(const struct profile_row *row)
{
	return 2 * row->kind + row->unlabelled;
}

static uint32_t *place_of(const struct row_adder *adder, const struct profile_row *row)
{
	size_t stacks = adder->profile->nodes->len;

	return &g_array_index(adder->places, uint32_t, variant_of(row) * stacks + row->stack);
}

static void add_row(struct profile_row *sum, const struct profile_row *row)
{
	sum->samples += row->samples;
	sum->weight += row->weight;
}

static void merge(struct row_adder *adder, struct profile_group *group)
{
	const struct profile *profile = adder->profile;
	uint32_t kept = 0;

	g_array_set_size(adder->places, profile->nodes->len * (profile->off_cpu ? VARIANTS : 1));
	for (uint32_t i = 0; i < group->rows->len; i++) {
		const struct profile_row *row = profile_row_at(group, i);
		uint32_t *place = place_of(adder, row);

		if (*place) {
			add_row(profile_row_at(group, *place - 1), row);
		} else {
			*profile_row_at(group, kept) = *row;
			*place = ++kept;
		}
	}
	g_array_set_size(group->rows, kept);
	for (uint32_t i = 0; i < kept; i++)
		*place_of(adder, profile_row_at(group, i)) = 0;
}

static void add_by_stack(struct row_adder *adder, uint32_t index, const struct profile_row *row)
{
	struct profile_group *group = profile_group_at(adder->profile, index);
	uint32_t *merged;

	if (index >= adder->merged->len)
		g_array_set_size(adder->merged, index + 1);
	merged = &g_array_index(adder->merged, uint32_t, index);
	if (g_array_append_vals(group->rows, row, 1)->len < MAX(2 * *merged, FIRST_MERGE))
		return;
	merge(adder, group);
	*merged = group->rows->len;
}

static void add_by_labels(struct row_adder *adder, uint32_t index, const struct profile_row *row)
{
	struct profile_group *group = profile_group_at(adder->profile, index);
	uint32_t key[] = { index, row->stack, row->label_set, variant_of(row) };
	uint32_t *id = table_id(&adder->ids, key, sizeof(key));

	if (*id)
		add_row(profile_row_at(group, *id - 1), row);
	else
		*id = g_array_append_vals(group->rows, row, 1)->len;
}

void row_adder_add(struct row_adder *adder, uint32_t group, const struct profile_event *event)
{
	struct profile_row row = {
		.stack = adder->by_stacks ? event->stack : 0,
		.label_set = adder->by_labels ? event->label_set : 0,
		.weight = event->weight,
		.samples = 1,
		.kind = event->kind,
		.unlabelled = event->unlabelled,
	};

	profile_group_at(adder->profile, group)->samples++;
	profile_group_at(adder->profile, group)->weight += row.weight;
	(adder->by_labels ? add_by_labels : add_by_stack)(adder, group, &row);
}

void row_adder_finish(struct row_adder *adder)
{
	for (uint32_t i = 0; !adder->by_labels && i < adder->profile->groups->len; i++)
		merge(adder, profile_group_at(adder->profile, i));
}
