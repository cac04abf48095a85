// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Says what a profile's events lack. */
#include <inttypes.h>

#include "builder.h"
#include "profile/heap.h"

static void add_if(struct profile *profile, bool holds, const char *caveat)
{
	if (holds)
		g_ptr_array_add(profile->caveats, g_strdup(caveat));
}

static void add_share(struct profile *profile, uint64_t part, uint64_t whole, const char *what)
{
	if (part)
		g_ptr_array_add(profile->caveats,
				g_strdup_printf("%" PRIu64 " of %" PRIu64 " %s (%.1f%%)", part,
						whole, what, 100.0 * part / whole));
}

static void add_losses(struct profile *profile, const struct event_codec *codec,
		       const struct codec_losses *losses)
{
	g_autofree char *absent = g_strconcat("recordings were made without ", codec->option, NULL);
	g_autofree char *lost = g_strconcat(codec->name, " were lost", NULL);
	g_autofree char *untracked = g_strdup_printf(
		"some %s%s were not recorded", codec->has_wakers ? "threads' " : "", codec->name);

	add_share(profile, losses->spools_without, profile->spool_count, absent);
	add_share(profile, losses->lost, losses->stored + losses->lost, lost);
	add_if(profile, losses->untracked, untracked);
}

static void add_unsampled(struct profile *profile, const struct losses *losses)
{
	if (losses->unsampled_ns)
		g_ptr_array_add(
			profile->caveats,
			g_strdup_printf("%.2f s of the targets' %.2f s of CPU time is missing",
					losses->unsampled_ns / 1e9, losses->counted_ns / 1e9));
	else
		add_if(profile, losses->unsampled,
		       profile->sample_ns ? "some CPU time was not sampled"
					  : "some events were not sampled");
}

static void add_lost_frees(struct profile *profile)
{
	const struct profile_heap *heap = profile->heap;
	g_autofree char *doubt = unit_bytes.describe(heap->in_doubt, true);

	if (heap->lost_frees)
		g_ptr_array_add(profile->caveats,
				g_strdup_printf("%" PRIu64 " free%s lost", heap->lost_frees,
						heap->lost_frees == 1 ? " was" : "s were"));
	if (heap->in_doubt)
		g_ptr_array_add(
			profile->caveats,
			g_strdup_printf(
				"%s is left out of the live blocks, as it may have been freed unseen",
				doubt));
}

void builder_add_damage_caveats(const struct builder *builder, GPtrArray *caveats)
{
	const char *which = builder->profile->spool_count > 1 ? "a" : "the";

	if (builder->losses.has_holes)
		g_ptr_array_add(
			caveats,
			g_strdup_printf("a damaged part of %s recording is missing", which));
	if (builder->losses.lacks_end)
		g_ptr_array_add(caveats,
				g_strdup_printf("the end of %s recording is missing", which));
}

void builder_add_caveats(struct builder *builder)
{
	struct profile *profile = builder->profile;
	const struct losses *losses = &builder->losses;
	unsigned kinds = query_kinds(builder->query) & profile->kinds;

	builder_add_damage_caveats(builder, profile->caveats);
	for (enum codec_id id = 0; id < CODEC_COUNT; id++)
		if (event_codecs[id]->kinds & kinds)
			add_losses(profile, event_codecs[id], &losses->by_codec[id]);
	builder_add_blind_spot_caveats(builder);
	if (profile->heap)
		add_lost_frees(profile);
	add_share(profile, losses->incomplete, losses->user_stacks, "stacks are incomplete");
	if (kinds & KIND(EVENT_CPU))
		add_unsampled(profile, losses);
	add_share(profile, losses->undecided, profile->recorded,
		  kinds != KIND(EVENT_CPU)
			  ? "stacks are left out because --where cannot tell their value"
			  : "samples are left out because --where cannot tell their value");
}
