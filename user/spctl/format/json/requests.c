// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "profile/requests.h"

#include "format/json/tables.h"

static void add_labels(struct json *json, const struct profile *profile, uint32_t label_set)
{
	const struct profile_label_set *set = profile_label_set_at(profile, label_set);

	json_begin_object(json, "labels");
	for (uint32_t i = set->first; i < set->first + set->count; i++)
		json_text(json, profile_label_at(profile, i)->key,
			  profile_label_at(profile, i)->value);
	json_end_object(json);
}

static void add_thread(struct json *json, const struct profile *profile, uint32_t thread)
{
	json_number(json, "tid", profile_thread_at(profile, thread)->tid);
	json_text(json, "comm", profile_thread_at(profile, thread)->values[KEY_COMM]);
}

static void add_stack(struct json *json, const struct profile *profile, uint32_t stack)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	profile_functions(profile, stack, names);
	json_texts(json, "stack", names);
}

static void add_waker(struct json *json, const char *key, const struct profile *profile,
		      uint32_t wait_id)
{
	const struct profile_wait *wait = profile_wait_at(profile, wait_id);

	if (!wait->waker)
		return;
	json_begin_object(json, key);
	add_thread(json, profile, wait->waker);
	add_labels(json, profile, wait->waker_label_set);
	if (wait->waker_stack)
		add_stack(json, profile, wait->waker_stack);
	json_end_object(json);
}

static void add_top_wait(struct json *json, const struct profile *profile,
			 const struct profile_request *request)
{
	const struct profile_event *event = &request->top_wait_event;

	json_begin_object(json, "top_wait");
	json_text(json, "state", event_kind_names[event->kind]);
	json_number(json, "total_ns", request->top_wait.weight);
	add_stack(json, profile, event->stack);
	if (KIND(event->kind) & WOKEN_KINDS)
		add_waker(json, "waker", profile, event->wait);
	add_waker(json, "first_waker", profile, request->first_in_chain);
	json_end_object(json);
}

static void add_request(struct json *json, const struct profile *profile,
			const struct profile_request *request)
{
	json_begin_object(json, NULL);
	json_text(json, "name", request->name);
	json_time(json, "start", profile->start_epoch_ns + request->start_ns - profile->start_ns);
	json_number(json, "wall_ns", request->wall_ns);
	json_bool(json, "wall_is_exact", request_is_exact(request));
	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		const struct metric *metric = metric_of_kind(kind);
		g_autofree char *key = g_strconcat(event_kind_names[kind], "_ns", NULL);

		if (profile_has_metric(profile, metric) &&
		    profile_unit(profile, metric) == &unit_time)
			json_number(json, key, request->by_kind[kind].weight);
	}
	if (requests_are_explained(profile))
		json_number(json, "unexplained_ns", request->unexplained_ns);
	if (request->is_in_blind_spot)
		json_bool(json, "probes_were_off", true);
	if (profile->requests->key.kind == KEY_SPAN)
		add_thread(json, profile, request->thread);
	add_labels(json, profile, request->heaviest.label_set);
	if (request->top_wait.weight)
		add_top_wait(json, profile, request);
	json_end_object(json);
}

void write_requests_json(const struct profile *profile, FILE *out)
{
	const struct profile_requests *requests = profile->requests;
	struct json json = json_begin_table(profile, out);

	json_text(&json, "per", requests->key.name);
	json_number(&json, "count", requests->count);
	json_bool(&json, "count_is_exact", requests->is_count_exact);
	json_bool(&json, "waits_sampled", requests->sampled);
	json_texts(&json, "warnings", profile->caveats);
	json_begin_array(&json, "requests");
	for (size_t i = 0; i < requests->list->len; i++)
		add_request(&json, profile, profile_request_at(requests, i));
	json_end_array(&json);
	json_end_table(&json);
}
