// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "profile/heap.h"

#include "base/text.h"

#define SECOND UINT64_C(1000000000)
/* A reading that is older than this says so. */
#define FRESH_NS (2 * SECOND)

const char *const age_names[AGE_COUNT] = { "0-1s",   "1-10s", "10s-1m", "1-10m",
					   "10m-1h", "1h-1d", "1d+" };

unsigned age_of(uint64_t ns)
{
	static const unsigned seconds[AGE_COUNT - 1] = { 1, 10, 60, 600, 3600, 86400 };
	unsigned age = 0;

	while (age < G_N_ELEMENTS(seconds) && ns >= seconds[age] * SECOND)
		age++;
	return age;
}

const struct metric *heap_level_metric(const struct profile *profile)
{
	return metric_is_level(profile->metric) ? profile->metric : metric_of_kind(EVENT_LIVE);
}

static void append_amount(GString *text, const char *before, const struct unit *unit,
			  uint64_t amount, bool estimated, const char *after)
{
	g_autofree char *described = unit->describe(amount, estimated);

	g_string_append_printf(text, "%s%s%s", before, described, after);
}

static char *describe_ages(const struct profile *profile, bool estimated)
{
	GString *text = g_string_new("By @age:");
	const char *before = " ";

	for (unsigned age = AGE_COUNT; age--;) {
		if (!profile->heap->by_age[age])
			continue;
		append_amount(text, before, profile->metric->unit, profile->heap->by_age[age],
			      estimated, " ");
		g_string_append(text, age_names[age]);
		before = ", ";
	}
	return g_string_free(text, FALSE);
}

static char *describe_peak(const struct profile *profile, bool estimated)
{
	const struct profile_heap *heap = profile->heap;
	uint64_t since_ns = heap->peak_ns - MIN(heap->peak_ns, profile->start_ns);
	g_autofree char *time = text_of_time(profile->start_epoch_ns + since_ns);
	GString *text = g_string_new(NULL);

	append_amount(text, "The peak was ", profile->metric->unit, heap->peak, estimated, "");
	if (profile->windowed || profile->spool_count > 1)
		g_string_append_printf(text, ", at %s", time);
	else
		g_string_append_printf(text, ", after %.2f s", since_ns / 1e9);
	if (heap->peak > profile->weight)
		g_string_append(text, "; --to peak shows it");
	return g_string_free(text, FALSE);
}

/* Only the total of the rest is known, so its causes are offered and not claimed. */
static void describe_resident(const struct profile_heap *heap, GPtrArray *sentences)
{
	const struct spool_resident *resident = &heap->resident;
	uint64_t age_ns = heap->instant_ns - MIN(heap->instant_ns, resident->time_ns);
	GString *text = g_string_new(NULL);

	append_amount(text, "Resident: ", &unit_bytes, resident->anonymous + resident->shared,
		      false, "");
	if (age_ns > FRESH_NS)
		g_string_append_printf(text, " (%.1f s earlier)", age_ns / 1e9);
	append_amount(text, " = ", &unit_bytes, heap->live, true, " in all live blocks");
	append_amount(text, " + ", &unit_bytes, resident->shared, false,
		      " of files and shared memory");
	if (resident->anonymous >= heap->live) {
		append_amount(text, " + ", &unit_bytes, resident->anonymous - heap->live, true,
			      " more");
		g_ptr_array_add(sentences, g_string_free(text, FALSE));
		text = g_string_new("That may be ");
		g_string_append(text, heap->was_attached ? "blocks from before the attach, " : "");
		g_string_append(text,
				"what the allocator keeps, stacks, or the program's own mappings");
	} else {
		append_amount(text, " - ", &unit_bytes, heap->live - resident->anonymous, true, "");
		g_ptr_array_add(sentences, g_string_free(text, FALSE));
		text = g_string_new(
			"That may be untouched pages, swap, growth since it was read, or the chance of sampling");
	}
	g_ptr_array_add(sentences, g_string_free(text, FALSE));
}

GPtrArray *heap_describe(const struct profile *profile)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
	bool estimated = profile_estimates(profile, HEAP_KINDS);

	if (!metric_is_level(profile->metric) || !profile->heap)
		return sentences;
	if (profile->weight)
		g_ptr_array_add(sentences, describe_ages(profile, estimated));
	if (profile->heap->peak)
		g_ptr_array_add(sentences, describe_peak(profile, true));
	if (profile->heap->resident.time_ns)
		describe_resident(profile->heap, sentences);
	return sentences;
}
