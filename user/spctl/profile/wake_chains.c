// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The threads or tasks that queue for a lock are woken one by another, so all but the first have a
 * waker that was only waiting too. This follows such a chain back.
 */
#include "profile/requests.h"

#define CHAIN_MAX 10000

struct waking {
	uint64_t time_ns;
	uint64_t who; /* that was woken */
	uint32_t wait, label_set;
};

#define waking_at(wakings, i) (&g_array_index(wakings, struct waking, i))

static int compare_wakings(const void *left, const void *right)
{
	const struct waking *a = left, *b = right;

	return COMPARE(a->who, b->who) ?: COMPARE(a->time_ns, b->time_ns);
}

static uint64_t identify(const struct profile *profile, uint32_t thread, uint32_t task)
{
	const struct profile_thread *ids = profile_thread_at(profile, thread);

	return task ? (uint64_t)ids->pid << 32 | task : ids->tid;
}

static struct waking waking_of(const struct profile *profile, const struct profile_event *event)
{
	const struct profile_wait *wait = profile_wait_at(profile, event->wait);

	return (struct waking){ event->time_ns + wait->length_ns,
				identify(profile, event->thread, wait->task), event->wait,
				event->label_set };
}

/* A thread that wakes a task may only be running the timers. */
static bool was_woken_by_peer(const struct profile_wait *wait)
{
	return wait->waker && (!wait->task || wait->waker_task);
}

GArray *wakings_of(const struct profile *profile)
{
	GArray *wakings = g_array_new(FALSE, FALSE, sizeof(struct waking));

	for (size_t i = 0; i < profile->timeline->len; i++) {
		if (KIND(profile_event_at(profile, i)->kind) & WOKEN_KINDS) {
			struct waking waking = waking_of(profile, profile_event_at(profile, i));

			g_array_append_val(wakings, waking);
		}
	}
	g_array_sort(wakings, compare_wakings);
	return wakings;
}

/* The last time before @waking that its waker was itself woken, or NULL. */
static const struct waking *waking_of_waker(const struct profile *profile, const GArray *wakings,
					    const struct waking *waking)
{
	const struct profile_wait *wait = profile_wait_at(profile, waking->wait);
	const struct waking *last;
	struct waking limit = { waking->time_ns,
				.who = identify(profile, wait->waker, wait->waker_task) };
	size_t low = 0, high = was_woken_by_peer(wait) ? wakings->len : 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_wakings(waking_at(wakings, middle), &limit) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	last = low ? waking_at(wakings, low - 1) : NULL;
	if (!last || last->who != limit.who)
		return NULL;
	/* A new goroutine may have the number of one that has ended. */
	return !wait->waker_task || last->label_set == wait->waker_label_set ? last : NULL;
}

uint32_t first_in_chain(const struct profile *profile, const GArray *wakings,
			const struct profile_event *event)
{
	const struct waking last = waking_of(profile, event), *first = &last;
	uint64_t half_ns = profile_wait_at(profile, event->wait)->length_ns / 2;

	for (int links = 0; links < CHAIN_MAX; links++) {
		const struct waking *earlier = waking_of_waker(profile, wakings, first);

		/* A waker that was awake for half of the time, or slept by itself, is the cause. */
		if (!earlier || earlier->time_ns <= event->time_ns + half_ns ||
		    !was_woken_by_peer(profile_wait_at(profile, earlier->wait)))
			break;
		first = earlier;
	}
	return first == &last ? 0 : first->wait;
}
