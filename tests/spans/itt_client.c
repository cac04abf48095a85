// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Loads the collector as ITT's static part would, and makes the calls that no packaged client does.
 */
#include <assert.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../../user/trace/itt/itt.h"
#include "spin.h"

/* The published layouts, which the collector's declarations must have. */
_Static_assert(sizeof(struct itt_call) == 40 && sizeof(struct itt_domain) == 48, "");
#ifdef __x86_64__
_Static_assert(offsetof(struct itt_client, calls) == 120, "");
_Static_assert(offsetof(struct itt_client, domains) == 144, "");
#endif

static struct itt_domain *(*domain_create)(const char *);
static struct itt_string *(*string_handle_create)(const char *);
static void (*task_begin)(struct itt_domain *, struct itt_id, struct itt_id, struct itt_string *);
static void (*task_end)(struct itt_domain *);
static __typeof__(task_begin) task_begin_overlapped;
static void (*task_end_overlapped)(struct itt_domain *, struct itt_id);
static void (*marker)(struct itt_domain *, struct itt_id, struct itt_string *, int);
static int (*event_create)(const char *, int);
static int (*event_start)(int), (*event_end)(int);
static void (*frame_begin_v3)(struct itt_domain *, void *),
	(*frame_end_v3)(struct itt_domain *, void *);
static void (*thread_set_name)(const char *);
static void (*pause)(void), (*resume)(void);
static void (*heap_record)(void) = abort;

static struct itt_domain early = { .flags = 1, .name = "early" };
static const struct itt_id none;

SPINNER(in_frame)

#define CALL(call)                                               \
	{                                                        \
		.name = "__itt_" #call, .slot = (void **)&(call) \
	}

static void *load(void)
{
	static struct itt_call calls[] = { CALL(domain_create),
					   CALL(string_handle_create),
					   CALL(task_begin),
					   CALL(task_end),
					   CALL(task_begin_overlapped),
					   CALL(task_end_overlapped),
					   CALL(marker),
					   CALL(event_create),
					   CALL(event_start),
					   CALL(event_end),
					   CALL(frame_begin_v3),
					   CALL(frame_end_v3),
					   CALL(thread_set_name),
					   CALL(pause),
					   CALL(resume),
					   CALL(heap_record),
					   { 0 } };
	void *library = dlopen(getenv("INTEL_LIBITTNOTIFY64"), RTLD_LAZY);
	__typeof__(__itt_api_init) *init = dlsym(library, "__itt_api_init");

	init(&(struct itt_client){ .calls = calls, .domains = &early }, -1);
	assert(!heap_record && domain_create("early") == &early);
	assert(domain_create("late") == domain_create("late") && domain_create("late")->flags);
	return library;
}

static void run_tasks(void)
{
	struct itt_string *name = string_handle_create("task");

	task_end(&early);
	for (int i = 0; i < 10; i++) {
		if (i == 7)
			pause();
		task_begin(&early, none, none, name);
		marker(&early, none, string_handle_create("marker"), 0);
		resume();
		task_end(&early);
	}
	for (uint64_t i = 1; i <= 2; i++)
		task_begin_overlapped(&early, (struct itt_id){ { i } }, none,
				      string_handle_create("overlapped"));
	for (uint64_t i = 1; i <= 2; i++)
		task_end_overlapped(&early, (struct itt_id){ { i } });
	frame_begin_v3(&early, NULL);
	in_frame(1000000);
	frame_end_v3(&early, NULL);
	frame_end_v3(&early, NULL);
}

static void run_events(void)
{
	int paired = event_create("paired, and no more", 6), lone = event_create("lone", 4);
	int results = event_end(paired) | event_start(12345) | event_end(-1);

	for (int i = 0; i < 200; i++)
		results |= event_start(lone);
	for (int i = 0; i < 5; i++) {
		results |= event_start(paired);
		results |= event_end(paired);
	}
	assert(!results);
}

static void run_generated_code(void *library)
{
#ifdef __x86_64__
	static const uint8_t countdown[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
	static const uint32_t countdown[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	__typeof__(NotifyEvent) *notify = dlsym(library, "NotifyEvent");
	uint64_t method[8] = { 1, (uintptr_t) "generated_countdown", (uintptr_t)code,
			       sizeof(countdown) };

	memcpy(code, countdown, sizeof(countdown));
#ifdef __aarch64__
	__builtin___clear_cache(code, code + sizeof(countdown));
#endif
	notify(13, method);
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
		((void (*)(long))code)(1000000);
	if (notify(2, NULL) != 1)
		abort();
}

int main(void)
{
	void *library = load();

	thread_set_name("named through ITT");
	run_tasks();
	run_events();
	run_generated_code(library);
	return 0;
}
