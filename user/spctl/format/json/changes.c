// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The changes between two profiles, for programs. */
#include "base/json.h"
#include "format/text/changes.h"
#include "format/text/columns.h"

static void put_amounts(struct json *json, const struct difference *difference)
{
	json_real(json, "a", difference->amounts[0]);
	json_real(json, "b", difference->amounts[1]);
	json_real(json, "change", difference_change(difference));
	json_bool(json, "sure", difference->sure);
}

static void put_difference(struct json *json, const char *key, const struct difference *difference)
{
	json_begin_object(json, key);
	put_amounts(json, difference);
	json_end_object(json);
}

static void put_side(struct json *json, const struct comparison *comparison, int side)
{
	const struct profile *profile = comparison->sides[side];

	json_begin_object(json, side ? "b" : "a");
	json_text(json, "name", comparison->names[side]);
	json_text(json, "event", profile->event);
	json_text(json, "filter", profile->filter);
	json_number(json, "total", profile->weight);
	json_bool(json, "estimated", is_estimated(profile));
	json_number(json, "samples", profile->samples);
	json_number(json, "recorded_ns", profile->coverage.ns);
	json_number(json, "runs", profile->coverage.runs);
	json_texts(json, "warnings", profile->caveats);
	json_end_object(json);
}

static void put_changes(struct json *json, const struct comparison *comparison, bool of_groups)
{
	g_autoptr(pool_t) pool = pool_new();
	GPtrArray *changes =
		comparison_list(pool, comparison, of_groups, changes_least(comparison));

	json_begin_array(json, of_groups ? "groups" : "functions");
	for (size_t i = 0; i < changes->len; i++) {
		const struct change *change = changes->pdata[i];

		json_begin_object(json, NULL);
		json_text(json, "name", change->name);
		if (!of_groups)
			put_difference(json, "self", &change->self);
		put_difference(json, "total", &change->total);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_gate(struct json *json, const struct gate *gate)
{
	static const char *const scopes[] = {
		[RISE_IN_ALL] = "all", [RISE_IN_SELF] = "self", [RISE_IN_TOTAL] = "total"
	};

	json_begin_object(json, "gate");
	json_bool(json, "failed", gate->failed);
	json_real(json, "threshold_percent", gate->percent);
	json_real(json, "least_sure_percent", gate->least_sure_percent);
	json_begin_array(json, "rises");
	for (size_t i = 0; i < gate->rises->len; i++) {
		const struct rise *rise = gate_rise_at(gate, i);

		json_begin_object(json, NULL);
		json_text(json, "in", scopes[rise->scope]);
		if (rise->function)
			json_text(json, "function", rise->function);
		put_amounts(json, &rise->difference);
		json_real(json, "percent", rise->percent);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void write_changes_json(const struct comparison *comparison, FILE *out)
{
	const struct profile *profile = comparison->sides[0];
	struct difference all = comparison_of_all(comparison);
	struct json json = { .out = out, .indented = true };

	json_begin_object(&json, NULL);
	json_text(&json, "metric", profile->metric->name);
	json_text(&json, "compare", basis_names[comparison->basis]);
	json_text(&json, "unit",
		  comparison->basis == BASIS_SHARE ? "percent" : unit_of(profile)->name);
	for (int side = 0; side < SIDES; side++)
		put_side(&json, comparison, side);
	if (comparison->gate)
		put_gate(&json, comparison->gate);
	put_difference(&json, "all", &all);
	if (profile->group_keys->len)
		put_changes(&json, comparison, true);
	put_changes(&json, comparison, false);
	json_end_object(&json);
	json_finish(&json);
}
