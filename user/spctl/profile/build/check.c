// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Warnings for a query whose keys or values no sample has. */
#include <string.h>

#include "base/text.h"
#include "builder.h"
#include "profile/requests.h"
#include "profile/spans/spans.h"

#define LISTED_MAX 12

static char *list_some(const GPtrArray *list)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(list->len, LISTED_MAX); i++) {
		g_autofree char *item = text_cut(list->pdata[i]);

		g_string_append_printf(text, "%s'%s'", i ? ", " : "", item);
	}
	if (list->len > LISTED_MAX)
		g_string_append_printf(text, " and %u more", list->len - LISTED_MAX);
	return g_string_free(text, FALSE);
}

/* Each of these returns a warning, or NULL. */

static char *check_key(const struct builder *builder, const struct profile_key *key)
{
	g_autofree char *keys = list_some(builder->profile->label_keys);

	if (key->kind != KEY_LABEL || g_hash_table_contains(builder->label_keys, key->label))
		return NULL;
	return g_strdup_printf(
		"no sample has the label '%s'; %s%s; built-in keys begin with @, as @comm does",
		key->label, *keys ? "the recording's keys are " : "the recording has no labels",
		keys);
}

static gboolean is_yes(G_GNUC_UNUSED void *value, void *verdict, G_GNUC_UNUSED void *context)
{
	return GPOINTER_TO_UINT(verdict) == VERDICT_YES + 1;
}

static char *check_value(const struct bound_term *term)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new();
	const struct query_term *typed = term->typed;
	bool means_pattern = typed->test == TEST_EQUAL && *typed->value == '~';
	g_autofree char *listed = NULL;

	if (!g_hash_table_size(term->verdicts) || g_hash_table_find(term->verdicts, is_yes, NULL))
		return NULL;
	if (typed->test == TEST_PRESENT)
		return g_strdup_printf("no sample has a value for %s", typed->key);
	text_sort_set(term->verdicts, values);
	listed = list_some(values);
	return g_strdup_printf("no sample has %s%s'%s'; its values are %s%s", typed->key,
			       query_operator(typed), typed->value, listed,
			       means_pattern ? "; for a pattern, write KEY~REGEX" : "");
}

static bool any_is_focused(const struct builder *builder)
{
	for (size_t i = 0; i < builder->location_flags->len; i++)
		if (builder->location_flags->data[i] & STACK_FOCUSED)
			return true;
	return false;
}

static char *check_focus(const struct builder *builder)
{
	if (!builder->query->focus->len || any_is_focused(builder))
		return NULL;
	return g_strdup("no function's name matches --focus; --format top lists the names");
}

static char *check_hiding(const struct builder *builder, bool of_hide)
{
	const GArray *terms = of_hide ? builder->query->hide : builder->query->collapse;

	if (!terms->len || !builder->profile->samples || builder_has_shortened(builder, of_hide))
		return NULL;
	return g_strdup_printf("no function's name matches --%s; --format top lists the names",
			       of_hide ? "hide" : "collapse");
}

static char *check_spans(const struct builder *builder)
{
	const struct query *query = builder->query;

	if (!builder->has_tracks && (query->of_spans || query_has_kind(query, KEY_SPAN)))
		return g_strdup("the recording has no spans; mark some with <stackpulse/trace.h>, "
				"or record a program that uses ITT with --itt");
	if (query->of_spans && !builder->profile->spans->thread_count)
		return g_strdup_printf("no thread with spans has %s; --format spans --group-by "
				       "lists the values",
				       builder->profile->filter);
	return NULL;
}

static char *check_metric(const struct builder *builder)
{
	const struct query *query = builder->query;

	if (query_has_kind(query, KEY_AGE) && !(query_kinds(query) & LIVE_KINDS))
		return g_strdup("@age tells live blocks apart; add --metric live");
	if (!query_has_waker(query) && !query_has_kind(query, KEY_STATE))
		return NULL;
	if (!profile_has_states(builder->profile))
		return g_strdup("@state and @waker tell waits apart, and the recording has none; "
				"record with --off-cpu");
	if (!(query_kinds(query) & WAIT_KINDS))
		return g_strdup("@state and @waker tell waits apart; add --metric off-cpu or wall");
	return NULL;
}

static char *check_requests(const struct builder *builder)
{
	const struct profile_requests *requests = builder->profile->requests;

	if (!requests || requests->slow_count)
		return NULL;
	if (requests->count)
		return g_strdup_printf(
			"none of the %u requests by %s is that slow; --format requests shows the slowest",
			requests->count, requests->key.name);
	if (requests->key.kind == KEY_SPAN)
		return g_strdup(
			"no logged scope fits --per; record with --spans log, and see --format spans for the names");
	return check_key(builder, &requests->key)
		       ?: g_strdup_printf("no sample has a value for %s", requests->key.name);
}

static char *explain_no_samples(const struct builder *builder)
{
	const struct profile *profile = builder->profile;

	if (metric_is_level(profile->metric) && builder->losses.by_codec[CODEC_BLOCKS].stored)
		return g_strdup(
			"no sampled block is live by then; try --to peak, or --metric allocated");
	if (profile->windowed)
		return g_strdup("no sample lies between --from and --to; widen the range");
	for (enum codec_id id = 0; !metric_counts(profile->metric, EVENT_CPU) && id < CODEC_COUNT;
	     id++)
		if (event_codecs[id]->kinds & profile->metric->kinds)
			return g_strdup_printf("the recording has no %s: %s",
					       event_codecs[id]->name, event_codecs[id]->why_none);
	if (builder->has_tracks)
		return g_strdup("the recording has no samples, only spans; "
				"use --format spans or --format log");
	if (builder->losses.unsampled)
		return g_strdup("the recording has no samples, but some of its targets' work was "
				"not sampled; `spctl info` says why");
	return g_strconcat("the recording has no samples: its targets ",
			   profile->sample_ns
				   ? "used too little CPU time; record longer, or raise -F"
				   : "caused too few events; record longer, or lower -c",
			   NULL);
}

static void warn(GPtrArray *warnings, char *warning)
{
	if (warning)
		g_ptr_array_add(warnings, warning);
}

static void check_conditions(const struct builder *builder, GPtrArray *warnings)
{
	for (size_t i = 0; i < builder->where->len; i++) {
		const struct bound_term *term = bound_term_at(builder->where, i);
		char *warning = check_key(builder, &term->key);

		warn(warnings, warning || builder->profile->samples ? warning : check_value(term));
	}
	warn(warnings, check_focus(builder));
	warn(warnings, check_hiding(builder, true));
	warn(warnings, check_hiding(builder, false));
}

void builder_check_query(struct builder *builder, GPtrArray *warnings)
{
	const struct profile *profile = builder->profile;
	size_t earlier = warnings->len;

	warn(warnings, check_spans(builder));
	if (builder->query->of_spans)
		return;
	if (warnings->len == earlier)
		warn(warnings, check_requests(builder));
	if (profile->requests && !profile->requests->slow_count)
		return;
	if (!profile->recorded) {
		warn(warnings, explain_no_samples(builder));
		return;
	}
	warn(warnings, check_metric(builder));
	check_conditions(builder, warnings);
	if (!profile->samples && warnings->len == earlier)
		warn(warnings, g_strdup_printf("no sample has all of %s; each --where narrows the "
					       "others, so drop one",
					       profile->filter));
	for (size_t i = 0; i < profile->group_by->len; i++)
		warn(warnings, check_key(builder, profile_key_at(profile, i)));
}
