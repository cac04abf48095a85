// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/json/tables.h"

#include <math.h>

#include "base/text.h"
#include "format/text/columns.h"
#include "profile/heap.h"

void json_time(struct json *json, const char *key, uint64_t epoch_ns)
{
	g_autofree char *time = text_of_time(epoch_ns);

	json_text(json, key, g_strdelimit(time, " ", 'T'));
}

struct json json_begin_table(const struct profile *profile, FILE *out)
{
	struct json json = { out, .indented = true };

	json_begin_object(&json, NULL);
	json_time(&json, "start", profile->start_epoch_ns);
	json_number(&json, "duration_ns", profile->duration_ns);
	json_text(&json, "filter", profile->filter);
	return json;
}

void json_end_table(struct json *json)
{
	json_end_object(json);
	json_finish(json);
}

static void describe_level(struct json *json, const struct profile *profile)
{
	const struct profile_heap *heap = profile->heap;

	json_begin_object(json, "heap");
	json_number(json, "peak", heap->peak);
	if (heap->peak)
		json_time(json, "peak_time",
			  profile->start_epoch_ns + heap->peak_ns - profile->start_ns);
	json_begin_object(json, "by_age");
	for (unsigned age = 0; age < AGE_COUNT; age++)
		json_number(json, age_names[age], heap->by_age[age]);
	json_end_object(json);
	json_number(json, "all_live_bytes", heap->live);
	json_number(json, "bytes_in_doubt", heap->in_doubt);
	json_number(json, "lost_frees", heap->lost_frees);
	if (heap->resident.time_ns) {
		json_number(json, "resident_anonymous_bytes", heap->resident.anonymous);
		json_number(json, "resident_shared_bytes", heap->resident.shared);
	}
	json_end_object(json);
}

void json_describe_weights(struct json *json, const struct profile *profile)
{
	json_text(json, "metric", profile->metric->name);
	json_text(json, "event", profile->event);
	json_text(json, "unit", unit_of(profile)->name);
	json_bool(json, "estimated", is_estimated(profile));
	json_number(json, "total", profile->weight);
	json_number(json, "samples", profile->samples);
	if (profile->metric->kinds & HEAP_KINDS)
		json_number(
			json, "standard_error",
			llround(sqrt(
				profile->by_kind[__builtin_ctz(profile->metric->kinds)].variance)));
	if (metric_is_level(profile->metric))
		describe_level(json, profile);
	json_texts(json, "warnings", profile->caveats);
}

void json_group_keys(struct json *json, const struct profile *profile, const char *const *values)
{
	json_begin_object(json, "keys");
	for (size_t i = 0; i < profile->group_keys->len; i++)
		json_text(json, profile->group_keys->pdata[i], values[i]);
	json_end_object(json);
}

void json_write_groups(const struct profile *profile, group_writer *write, void *context, FILE *out)
{
	struct json json = json_begin_table(profile, out);

	json_describe_weights(&json, profile);
	json_begin_array(&json, "groups");
	for (size_t i = 0; i < profile->groups->len; i++) {
		const struct profile_group *group = profile_group_at(profile, i);

		if (is_under_minimum(profile, group->weight))
			continue;
		json_begin_object(&json, NULL);
		json_group_keys(&json, profile, group->values);
		json_number(&json, "total", group->weight);
		json_number(&json, "samples", group->samples);
		if (write)
			write(&json, profile, group, context);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_table(&json);
}
