// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/threads.h"

#include "base/table.h"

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
