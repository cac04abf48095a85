// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a spool says of tasks beside their waits: when they had their labels, and what it lacks. */
#include "base/text.h"
#include "builder.h"

static void add_lifetime(struct builder *builder, const struct spool_map *map,
			 const struct spool_lifetime *stored, struct time_range window)
{
	uint64_t end_ns = stored->start_ns + stored->length_ns;
	uint64_t from_ns = MAX(stored->start_ns, window.from_ns), to_ns = MIN(end_ns, window.to_ns);
	struct lifetime lifetime = {
		.event = { .time_ns = from_ns + map->shift_ns,
			   .label_set = map->label_sets[stored->labels],
			   .thread = map->threads[stored->thread] },
		.length_ns = to_ns - from_ns,
		.has_start =
			stored->flags & SPOOL_LIFETIME_HAS_START && from_ns == stored->start_ns,
		.has_end = stored->flags & SPOOL_LIFETIME_HAS_END && to_ns == end_ns,
	};

	if (from_ns <= to_ns)
		g_array_append_val(builder->lifetimes, lifetime);
}

static void add_blind_spot(struct builder *builder, const struct spool_map *map,
			   struct spool_blind_spot spot, struct time_range window)
{
	uint64_t from_ns = MAX(spot.start_ns, window.from_ns);
	uint64_t to_ns = MIN(spot.start_ns + spot.length_ns, window.to_ns);

	if (spot.length_ns && from_ns >= to_ns)
		return;
	spot.text = profile_take_text(builder->profile, text_safe(spot.text));
	spot.start_ns = from_ns + map->shift_ns;
	spot.length_ns = spot.length_ns ? to_ns - from_ns : 0;
	g_array_append_val(builder->blind_spots, spot);
}

void builder_add_tasks(struct builder *builder, const struct spool_map *map,
		       struct time_range window)
{
	const GArray *lifetimes = map->spool->lifetimes, *spots = map->spool->blind_spots;

	for (size_t i = 0; builder->query->per.key && i < lifetimes->len; i++)
		add_lifetime(builder, map, &g_array_index(lifetimes, struct spool_lifetime, i),
			     window);
	for (size_t i = 0; i < spots->len; i++)
		add_blind_spot(builder, map, g_array_index(spots, struct spool_blind_spot, i),
			       window);
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(((const struct spool_blind_spot *)left)->text,
		      ((const struct spool_blind_spot *)right)->text);
}

void builder_add_blind_spot_caveats(struct builder *builder)
{
	g_autoptr(GArray) sorted = g_array_copy(builder->blind_spots);
	const struct spool_blind_spot *spots = (const void *)sorted->data;
	struct profile *profile = builder->profile;
	double sum_ns = 0;

	g_array_sort(sorted, compare_texts);
	for (size_t i = 0; i < sorted->len; i++) {
		double percent;

		sum_ns += spots[i].length_ns;
		if (i + 1 < sorted->len && spots[i + 1].text == spots[i].text)
			continue;
		percent = MIN(100, 100 * sum_ns / MAX(profile->duration_ns, 1));
		g_ptr_array_add(profile->caveats,
				sum_ns ? g_strdup_printf("for %.1f%% of the time, %s", percent,
							 spots[i].text)
				       : g_strdup(spots[i].text));
		sum_ns = 0;
	}
}
