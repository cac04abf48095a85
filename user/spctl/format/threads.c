// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/threads.h"

#include "spool/table.h"

static void clear_thread(void *element)
{
	struct export_thread *thread = element;

	g_array_unref(thread->events);
	g_array_unref(thread->intervals);
}

/* A profile has a thread for each of its names; an export has one. */
static struct export_thread *find_thread(GArray *threads, struct table *ids,
					 const struct profile_thread *named)
{
	const uint32_t key[] = { named->pid, named->tid };
	uint32_t *id = table_id(ids, key, sizeof(key));
	struct export_thread *thread;

	if (!*id) {
		struct export_thread fresh = {
			named->pid, named->tid,
			.events = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
			.intervals = g_array_new(FALSE, FALSE, sizeof(struct interval))
		};

		*id = g_array_append_val(threads, fresh)->len;
	}
	thread = export_thread_at(threads, *id - 1);
	thread->comm = named->values[KEY_COMM];
	thread->cmdline = named->values[KEY_CMDLINE];
	return thread;
}

static int compare_threads(const void *left, const void *right)
{
	const struct export_thread *a = left, *b = right;

	return (a->pid > b->pid) - (a->pid < b->pid) ?: (a->tid > b->tid) - (a->tid < b->tid);
}

GArray *export_threads(const struct profile *profile)
{
	GArray *threads = g_array_new(FALSE, FALSE, sizeof(struct export_thread));
	struct table ids = { 0 };

	g_array_set_clear_func(threads, clear_thread);
	for (uint32_t id = 1; id < profile->spans->tracks->len; id++) {
		const struct profile_track *track = profile_track_at(profile->spans, id);
		const struct profile_thread *named = profile_thread_at(profile, track->thread);
		g_autoptr(GArray) intervals = intervals_of(profile, track);

		if (intervals->len)
			g_array_append_vals(find_thread(threads, &ids, named)->intervals,
					    intervals->data, intervals->len);
	}
	for (uint32_t i = 0; i < profile->timeline->len; i++) {
		const struct profile_thread *named =
			profile_thread_at(profile, profile_event_at(profile, i)->thread);

		g_array_append_val(find_thread(threads, &ids, named)->events, i);
	}
	table_release(&ids);
	g_array_sort(threads, compare_threads);
	return threads;
}

struct maker {
	const struct profile *profile;
	struct calls *calls;
	struct table by_node;  /* a group's call and a node of the profile */
	struct table by_value; /* a call, and a value of the next key */
	struct table frames;   /* a location, whose frames are in a row */
	GArray *keys;	       /* struct profile_key: those of --group-by */
	GArray *path;
};

static uint32_t add_call(struct maker *maker, uint32_t parent, uint32_t frame)
{
	return g_array_append_vals(maker->calls->calls, &(struct call){ parent, frame }, 1)->len;
}

static uint32_t add_frame(struct maker *maker, const struct profile_line *line)
{
	return g_array_append_vals(maker->calls->frames, line, 1)->len - 1;
}

static uint32_t add_location(struct maker *maker, uint32_t call, uint32_t id)
{
	const struct profile *profile = maker->profile;
	const struct profile_location *location = profile_location_at(profile, id);
	uint32_t *first = table_id(&maker->frames, &id, sizeof(id));

	if (!*first) {
		*first = maker->calls->frames->len + 1;
		for (uint32_t i = location->line_count; i--;)
			add_frame(maker, profile_line_at(profile, location->first_line + i));
	}
	for (uint32_t i = 0; i < location->line_count; i++)
		call = add_call(maker, call, *first - 1 + i);
	return call;
}

static uint32_t call_of_group(struct maker *maker, const struct profile_event *event)
{
	const struct profile *profile = maker->profile;
	uint32_t call = 0;

	for (size_t i = 0; i < maker->keys->len; i++) {
		const struct profile_key *key = profile_at(maker, keys, profile_key, i);
		const char *value = profile_event_value(profile, key, event);
		const uintptr_t both[] = { call, (uintptr_t)value };
		uint32_t *known = table_id(&maker->by_value, both, sizeof(both));

		if (!*known) {
			char *name = g_strconcat(key->name, "=", value, NULL);
			struct profile_line line = { profile_take_text(profile, name), "",
						     .kind = FRAME_MARKER };

			*known = add_call(maker, call, add_frame(maker, &line));
		}
		call = *known;
	}
	return call;
}

static uint32_t *known_call(struct maker *maker, uint32_t group, uint32_t node)
{
	return table_id(&maker->by_node, (uint32_t[]){ group, node }, 2 * sizeof(uint32_t));
}

static uint32_t call_of_event(struct maker *maker, const struct profile_event *event)
{
	uint32_t group = call_of_group(maker, event), call = 0, node = event->stack;

	g_array_set_size(maker->path, 0);
	for (; node && !call; node = profile_node_at(maker->profile, node)->parent) {
		call = *known_call(maker, group, node);
		if (!call)
			g_array_append_val(maker->path, node);
	}
	call = call ?: group;
	for (size_t i = maker->path->len; i--;) {
		node = g_array_index(maker->path, uint32_t, i);
		call = add_location(maker, call, profile_node_at(maker->profile, node)->location);
		*known_call(maker, group, node) = call;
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

struct calls *calls_of(const struct profile *profile, const struct export_thread *thread)
{
	g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) keys = bind_group_keys(profile);
	struct calls *calls = g_new(struct calls, 1);
	struct maker maker = { profile, calls, .keys = keys, .path = path };

	calls->frames = g_array_new(FALSE, FALSE, sizeof(struct profile_line));
	calls->calls = g_array_new(FALSE, FALSE, sizeof(struct call));
	calls->of_event = g_new(uint32_t, thread->events->len);
	for (size_t i = 0; i < thread->events->len; i++)
		calls->of_event[i] = call_of_event(&maker, thread_event_at(profile, thread, i));
	table_release(&maker.by_node);
	table_release(&maker.by_value);
	table_release(&maker.frames);
	return calls;
}

void calls_free(struct calls *calls)
{
	g_array_unref(calls->frames);
	g_array_unref(calls->calls);
	g_free(calls->of_event);
	g_free(calls);
}
