// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/calls.h"

static uint32_t add_call(struct calls *calls, uint32_t parent, uint32_t frame)
{
	return g_array_append_vals(calls->calls, &(struct call){ parent, frame }, 1)->len;
}

static uint32_t add_frame(struct calls *calls, const struct profile_line *line)
{
	return g_array_append_vals(calls->frames, line, 1)->len - 1;
}

static uint32_t add_location(struct calls *calls, uint32_t call, uint32_t id)
{
	const struct profile *profile = calls->profile;
	const struct profile_location *location = profile_location_at(profile, id);
	uint32_t *first = table_id(&calls->by_location, &id, sizeof(id));

	if (!*first) {
		*first = calls->frames->len + 1;
		for (uint32_t i = location->line_count; i--;)
			add_frame(calls, profile_line_at(profile, location->first_line + i));
	}
	for (uint32_t i = 0; i < location->line_count; i++)
		call = add_call(calls, call, *first - 1 + i);
	return call;
}

static uint32_t call_of_group(struct calls *calls, const struct profile_event *event)
{
	const struct profile *profile = calls->profile;
	uint32_t call = 0;

	for (size_t i = 0; i < calls->keys->len; i++) {
		const struct profile_key *key = profile_at(calls, keys, profile_key, i);
		const char *value = profile_event_value(profile, key, event);
		const uintptr_t both[] = { call, (uintptr_t)value };
		uint32_t *known = table_id(&calls->by_value, both, sizeof(both));

		if (!*known) {
			char *name = g_strconcat(key->name, "=", value, NULL);
			struct profile_line line = { profile_take_text(profile, name), "",
						     .kind = FRAME_MARKER };

			*known = add_call(calls, call, add_frame(calls, &line));
		}
		call = *known;
	}
	return call;
}

static uint32_t *known_call(struct calls *calls, uint32_t group, uint32_t node)
{
	return table_id(&calls->by_node, (uint32_t[]){ group, node }, 2 * sizeof(uint32_t));
}

uint32_t call_of_event(struct calls *calls, const struct profile_event *event)
{
	uint32_t group = call_of_group(calls, event), call = 0, node = event->stack;

	g_array_set_size(calls->path, 0);
	for (; node && !call; node = profile_node_at(calls->profile, node)->parent) {
		call = *known_call(calls, group, node);
		if (!call)
			g_array_append_val(calls->path, node);
	}
	call = call ?: group;
	for (size_t i = calls->path->len; i--;) {
		node = g_array_index(calls->path, uint32_t, i);
		call = add_location(calls, call, profile_node_at(calls->profile, node)->location);
		*known_call(calls, group, node) = call;
	}
	return call;
}

static GArray *bind_group_keys(const struct profile *profile)
{
	GArray *keys = g_array_new(FALSE, FALSE, sizeof(struct profile_key));

	for (size_t i = 0; i < profile->group_keys->len; i++) {
		g_autoptr(query_t) query =
			query_parse((char *[]){ profile->group_keys->pdata[i], NULL }, NULL, NULL);
		struct profile_key key =
			profile_bind_key(profile, query_term_at(query->group_by, 0));

		g_array_append_val(keys, key);
	}
	return keys;
}

struct calls *calls_new(const struct profile *profile)
{
	struct calls *calls = g_new0(struct calls, 1);

	calls->frames = g_array_new(FALSE, FALSE, sizeof(struct profile_line));
	calls->calls = g_array_new(FALSE, FALSE, sizeof(struct call));
	calls->profile = profile;
	calls->keys = bind_group_keys(profile);
	calls->path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	return calls;
}

void calls_free(struct calls *calls)
{
	g_array_unref(calls->frames);
	g_array_unref(calls->calls);
	g_array_unref(calls->keys);
	g_array_unref(calls->path);
	table_release(&calls->by_node);
	table_release(&calls->by_value);
	table_release(&calls->by_location);
	g_free(calls);
}
