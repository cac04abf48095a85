// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Turns ITT calls into spans. */
#include "itt.h"

#define NO_TIMESTAMP UINT64_MAX
/* One more than are timed, since the library wants the end of the first that is too deep. */
#define KEPT (TRACE_DEPTH + 1)

/* An ITT end does not say which scope it closes. */
static __thread struct {
	struct {
		stackpulse_trace_scope scope;
		unsigned int events_before;
	} tasks[KEPT];
	struct {
		stackpulse_trace_scope scope;
		struct itt_event *event;
	} events[KEPT];
	unsigned int task_count, event_count;
	bool ignored;
} self;

static volatile bool paused, detached;

static bool is_collecting(void)
{
	return stackpulse_trace_is_recording() && !paused && !detached && !self.ignored;
}

static struct stackpulse_trace_location *locate(const struct itt_domain *domain,
						struct itt_string *name, int kind)
{
	return domain && is_collecting() ? itt_location(domain, name, kind) : NULL;
}

static void begin_task(const struct itt_domain *domain, struct itt_string *name, uint64_t id)
{
	struct stackpulse_trace_location *location = locate(domain, name, STACKPULSE_TRACE_SCOPE);
	stackpulse_trace_scope scope = location ? stackpulse_trace_begin(location, 0, id) : 0;
	unsigned int place = self.task_count++;

	if (place >= KEPT) {
		stackpulse_trace_abandon(scope);
		return;
	}
	self.tasks[place].scope = scope;
	self.tasks[place].events_before = self.event_count;
}

static void task_begin(const struct itt_domain *domain, struct itt_id id, struct itt_id parent,
		       struct itt_string *name)
{
	(void)parent;
	begin_task(domain, name, id.words[0]);
}

static void task_begin_fn(const struct itt_domain *domain, struct itt_id id, struct itt_id parent,
			  void *function)
{
	(void)id;
	(void)parent;
	begin_task(domain, NULL, (uintptr_t)function);
}

static void task_end(void)
{
	if (!self.task_count || --self.task_count >= KEPT)
		return;
	STACKPULSE_END(self.tasks[self.task_count].scope);
	if (self.event_count > self.tasks[self.task_count].events_before)
		self.event_count = self.tasks[self.task_count].events_before;
}

static void mark(const struct itt_domain *domain, struct itt_string *name, int kind, uint64_t key)
{
	struct stackpulse_trace_location *location = locate(domain, name, kind);

	if (location)
		stackpulse_trace_mark(location, 0, key);
}

static uint64_t key_of(struct itt_id id)
{
	return id.words[0] + id.words[1] * 0x9e3779b97f4a7c15 + id.words[2] * 0x100000001b3;
}

static void task_begin_overlapped(const struct itt_domain *domain, struct itt_id id,
				  struct itt_id parent, struct itt_string *name)
{
	(void)parent;
	mark(domain, name, STACKPULSE_TRACE_REQUEST_NEW, key_of(id));
}

static void task_end_overlapped(const struct itt_domain *domain, struct itt_id id)
{
	static struct itt_string end = { .text = "(end of task)" };

	mark(domain, &end, STACKPULSE_TRACE_REQUEST_FREE, key_of(id));
}

static void marker(const struct itt_domain *domain, struct itt_id id, struct itt_string *name)
{
	mark(domain, name, STACKPULSE_TRACE_POINT, id.words[0]);
}

/* An event's end is optional. When starts pile up, those that never ended were marks. */
static void drop_marks(void)
{
	for (unsigned int i = self.event_count; i--;) {
		struct itt_event *event = self.events[i].event;

		if (__atomic_load_n(&event->has_ended, __ATOMIC_RELAXED))
			continue;
		__atomic_store_n(&event->is_mark, true, __ATOMIC_RELAXED);
		stackpulse_trace_abandon(self.events[i].scope);
		self.event_count = i;
	}
}

static int event_start(int handle)
{
	struct itt_event *event = itt_event(handle);
	stackpulse_trace_scope scope = 0;

	if (!event)
		return 0;
	if (self.event_count == KEPT)
		drop_marks();
	if (is_collecting())
		scope = stackpulse_trace_begin(&event->location, 0, 0);
	if (self.event_count == KEPT || __atomic_load_n(&event->is_mark, __ATOMIC_RELAXED)) {
		stackpulse_trace_abandon(scope);
		return 0;
	}
	self.events[self.event_count].scope = scope;
	self.events[self.event_count++].event = event;
	return 0;
}

static int event_end(int handle)
{
	struct itt_event *event = itt_event(handle);

	if (!event)
		return 0;
	if (!__atomic_load_n(&event->has_ended, __ATOMIC_RELAXED)) {
		__atomic_store_n(&event->has_ended, true, __ATOMIC_RELAXED);
		__atomic_store_n(&event->is_mark, false, __ATOMIC_RELAXED);
	}
	for (unsigned int i = self.event_count; i--;) {
		if (self.events[i].event == event) {
			STACKPULSE_END(self.events[i].scope);
			self.event_count = i;
			break;
		}
	}
	return 0;
}

static void frame_submit(struct itt_domain *domain, const struct itt_id *id, uint64_t start,
			 uint64_t end)
{
	struct itt_frames *frames = domain && is_collecting() ? itt_frames(domain) : NULL;

	(void)id;
	if (end == NO_TIMESTAMP)
		end = stackpulse_trace_now();
	if (frames && start && start <= end)
		stackpulse_trace_frame(&frames->location, end - start);
}

/* A domain's frames do not nest, so a start within one is ignored. */
static void frame_begin(struct itt_domain *domain)
{
	struct itt_frames *frames = domain && is_collecting() ? itt_frames(domain) : NULL;

	if (frames)
		__atomic_compare_exchange_n(&frames->start, &(uint64_t){ 0 },
					    stackpulse_trace_now(), false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
}

static void frame_end(struct itt_domain *domain)
{
	struct itt_frames *frames = domain ? itt_frames(domain) : NULL;

	if (frames)
		frame_submit(domain, NULL, __atomic_exchange_n(&frames->start, 0, __ATOMIC_RELAXED),
			     NO_TIMESTAMP);
}

static void thread_set_name(const char *name)
{
	stackpulse_trace_name_thread(name, SIZE_MAX);
}

static int thread_set_counted_name(const char *name, int length)
{
	stackpulse_trace_name_thread(name, length > 0 ? (size_t)length : SIZE_MAX);
	return 0;
}

static void thread_ignore(void)
{
	self.ignored = true;
}

static void pause_all(void)
{
	paused = true;
}

static void resume_all(void)
{
	paused = false;
}

static void detach_all(void)
{
	detached = true;
}

const char *__itt_api_version(void)
{
	return "stackpulse " STACKPULSE_VERSION;
}

/* Some of these leave out trailing parameters that they have no use for. */
static const struct {
	const char *name;
	void *function;
} calls[] = {
	{ "__itt_api_version", __itt_api_version },
	{ "__itt_detach", detach_all },
	{ "__itt_domain_create", itt_domain_create },
	{ "__itt_event_create", itt_event_create },
	{ "__itt_event_end", event_end },
	{ "__itt_event_start", event_start },
	{ "__itt_frame_begin_v3", frame_begin },
	{ "__itt_frame_end_v3", frame_end },
	{ "__itt_frame_submit_v3", frame_submit },
	{ "__itt_get_timestamp", stackpulse_trace_now },
	{ "__itt_marker", marker },
	{ "__itt_pause", pause_all },
	{ "__itt_resume", resume_all },
	{ "__itt_string_handle_create", itt_string_create },
	{ "__itt_task_begin", task_begin },
	{ "__itt_task_begin_fn", task_begin_fn },
	{ "__itt_task_begin_overlapped", task_begin_overlapped },
	{ "__itt_task_end", task_end },
	{ "__itt_task_end_overlapped", task_end_overlapped },
	{ "__itt_thr_ignore", thread_ignore },
	{ "__itt_thr_name_set", thread_set_counted_name },
	{ "__itt_thread_ignore", thread_ignore },
	{ "__itt_thread_set_name", thread_set_name },
};

/* Runs once for each library that embeds ITT's static part. */
void __itt_api_init(struct itt_client *client, int groups)
{
	(void)groups;
	if (!client)
		return;
	itt_adopt_names(client);
	for (struct itt_call *call = client->calls; call->name; call++) {
		void *function = call->when_unused;

		for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
			if (!strcmp(call->name, calls[i].name))
				function = calls[i].function;
		*call->slot = function;
	}
}
