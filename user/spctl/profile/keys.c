// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The values that events have for keys. */
#include <stdio.h>

#include "profile/heap.h"
#include "profile/spans/spans.h"

struct profile_key profile_bind_key(const struct profile *profile, const struct query_term *term)
{
	return (struct profile_key){ term->kind, term->of_waker, profile_text(profile, term->key),
				     profile_text(profile, query_label(term)) };
}

static const char *label_value(const struct profile *profile, uint32_t label_set, const char *key)
{
	const char *value = profile_label(profile, label_set, key);

	if (value)
		return value;
	return profile_label_set_at(profile, label_set)->unread ? profile->unknown : profile->none;
}

static const char *waker_value(const struct profile *profile, const struct profile_key *key,
			       const struct profile_wait *wait)
{
	if (!wait->waker)
		return wait->waker_unknown ? profile->unknown : profile->none;
	if (key->kind == KEY_LABEL)
		return label_value(profile, wait->waker_label_set, key->label);
	return profile_thread_at(profile, wait->waker)->values[key->kind];
}

static const char *cpu_value(const struct profile *profile, uint32_t cpu)
{
	char number[sizeof("4294967295")];

	snprintf(number, sizeof(number), "%u", cpu);
	return profile_text(profile, number);
}

static const char *span_value(const struct profile *profile, uint32_t span)
{
	if (span == SPAN_UNKNOWN)
		return profile->unknown;
	return span ? span_location_at(profile->spans, span)->name : profile->none;
}

uint32_t profile_event_binary(const struct profile *profile, const struct profile_event *event)
{
	uint32_t kernel = 0;

	for (uint32_t id = event->stack; id; id = profile_node_at(profile, id)->parent) {
		const struct profile_location *at =
			profile_location_at(profile, profile_node_at(profile, id)->location);

		if (event->kind != EVENT_CPU &&
		    profile_line_at(profile, at->first_line)->kind == FRAME_KERNEL)
			kernel = at->mapping;
		else if (at->mapping)
			return at->mapping;
	}
	return kernel;
}

const char *profile_event_value(const struct profile *profile, const struct profile_key *key,
				const struct profile_event *event)
{
	if (key->of_waker)
		return waker_value(profile, key, profile_wait_at(profile, event->wait));
	switch (key->kind) {
	case KEY_LABEL:
		return label_value(profile, event->label_set, key->label);
	case KEY_CPU:
		return cpu_value(profile, event->cpu);
	case KEY_SPAN:
		return span_value(profile, event->span);
	case KEY_BINARY:
		return profile_mapping_at(profile, profile_event_binary(profile, event))->path
			       ?: profile->none;
	case KEY_STATE:
		return profile_text(profile, event_kind_names[event->kind]);
	case KEY_AGE:
		return KIND(event->kind) & LIVE_KINDS
			       ? profile_text(
					 profile,
					 age_names[profile_block_at(profile, event->block)->age])
			       : profile->none;
	default:
		return profile_thread_at(profile, event->thread)->values[key->kind];
	}
}
