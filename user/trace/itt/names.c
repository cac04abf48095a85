// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Domains, strings and events, in lists that only grow. A lock could be held across a fork. */
#include <stdlib.h>

#include "itt.h"

#define BUCKETS 4096

#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define REPLACE(place, expected, value)                                                 \
	__atomic_compare_exchange_n(&(place), expected, value, false, __ATOMIC_ACQ_REL, \
				    __ATOMIC_ACQUIRE)

struct name {
	struct name *next;
	void *domain, *string, *event;
	char text[];
};

struct known_location {
	struct known_location *next;
	const struct itt_domain *domain;
	struct stackpulse_trace_location location;
};

static void *buckets[BUCKETS];
static struct itt_event *events[TRACE_LOCATIONS];
static unsigned int last_event;

/* What a client gets when memory is short: it may not be NULL. */
static struct itt_domain no_domain = { .name = "" };
static struct itt_string no_name = { .text = "(unnamed)" };

static struct name *intern(const char *text)
{
	void **bucket = &buckets[trace_hash_text(0, text) % BUCKETS];
	void *first = ACQUIRE(*bucket);
	size_t size = strlen(text) + 1;
	struct name *new = NULL;

	do {
		for (struct name *name = first; name; name = name->next) {
			if (!strcmp(name->text, text)) {
				free(new);
				return name;
			}
		}
		new = new ?: calloc(1, sizeof(*new) + size);
		if (!new)
			return NULL;
		memcpy(new->text, text, size);
		new->next = first;
	} while (!REPLACE(*bucket, &first, new));
	return new;
}

/* Returns what is in @place, after putting a copy of @model there if it was empty. */
static void *settle(void **place, const void *model, size_t size)
{
	void *known = ACQUIRE(*place);
	void *new = known ? NULL : malloc(size);

	if (!new)
		return known;
	memcpy(new, model, size);
	if (REPLACE(*place, &known, new))
		return new;
	free(new);
	return known;
}

void itt_adopt_names(const struct itt_client *client)
{
	for (struct itt_domain *domain = client->domains; domain; domain = domain->next) {
		struct name *name = domain->name ? intern(domain->name) : NULL;

		if (name)
			REPLACE(name->domain, &(void *){ NULL }, domain);
	}
	for (struct itt_string *string = client->strings; string; string = string->next) {
		struct name *name = string->text ? intern(string->text) : NULL;

		if (name)
			REPLACE(name->string, &(void *){ NULL }, string);
	}
}

struct itt_domain *itt_domain_create(const char *text)
{
	struct name *name = intern(text ?: "");
	struct itt_domain model = { .flags = 1, .name = name ? name->text : NULL };

	return (name ? settle(&name->domain, &model, sizeof(model)) : NULL) ?: &no_domain;
}

struct itt_string *itt_string_create(const char *text)
{
	struct name *name = text ? intern(text) : NULL;
	struct itt_string model = { .text = name ? name->text : NULL };

	return (name ? settle(&name->string, &model, sizeof(model)) : NULL) ?: &no_name;
}

int itt_event_create(const char *text, int length)
{
	char *copy = text ? strndup(text, length > 0 ? (size_t)length : SIZE_MAX) : NULL;
	struct name *name = intern(copy ?: no_name.text);
	struct itt_event model = { .location.kind = STACKPULSE_TRACE_SCOPE }, *event;

	free(copy);
	if (!name)
		return 0;
	if (!ACQUIRE(name->event)) {
		model.location.name = name->text;
		model.handle = __atomic_add_fetch(&last_event, 1, __ATOMIC_RELAXED);
	}
	event = settle(&name->event, &model, sizeof(model));
	if (!event || event->handle >= TRACE_LOCATIONS)
		return 0;
	__atomic_store_n(&events[event->handle], event, __ATOMIC_RELEASE);
	return event->handle;
}

struct itt_event *itt_event(int handle)
{
	return handle > 0 && handle < TRACE_LOCATIONS ? ACQUIRE(events[handle]) : NULL;
}

/* Two threads may each add the same one; the recorder merges equal locations. */
struct stackpulse_trace_location *itt_location(const struct itt_domain *domain,
					       struct itt_string *name, int kind)
{
	struct known_location *known;
	void *first;

	name = name ?: &no_name;
	first = ACQUIRE(name->ours);
	for (known = first; known; known = known->next)
		if (known->domain == domain && known->location.kind == kind)
			return &known->location;
	known = malloc(sizeof(*known));
	if (!known)
		return NULL;
	known->domain = domain;
	known->location = (struct stackpulse_trace_location){ .name = name->text,
							      .function = domain->name,
							      .kind = kind };
	do
		known->next = first;
	while (!REPLACE(name->ours, &first, known));
	return &known->location;
}

struct itt_frames *itt_frames(struct itt_domain *domain)
{
	struct itt_frames model = { .location = { .name = domain->name,
						  .kind = TRACE_KIND_FRAME } };

	return settle(&domain->ours, &model, sizeof(model));
}
