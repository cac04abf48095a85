/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Single events, and the values that they have for keys. */
#pragma once

#include "base/sort.h"
#include "profile/profile.h"

#define SPAN_UNKNOWN UINT32_MAX

/* A thread under one name, in one program and cgroup. */
struct profile_thread {
	uint32_t pid, tid;
	const char *values[THREAD_KEY_COUNT]; /* by enum key_kind: values[KEY_COMM] */
};

/* What only an event with a length has. */
struct profile_wait {
	/* Less than its event's weight, if that stands for other waits too. */
	uint64_t length_ns : 62;
	uint64_t waker_unknown : 1;
	uint64_t continues : 1; /* it is the runnable part of the wait that has the id before */
	uint32_t waker;		/* a thread; 0 if no thread woke it, or none is known */
	uint32_t waker_label_set;
	uint32_t waker_stack;	   /* 0 if it is not known */
	uint32_t task, waker_task; /* numbered in their process; 0 for a thread */
};

/* One part of a spool's event, such as a sample, or the blocked time of a wait. */
struct profile_event {
	uint64_t time_ns; /* on the clock of profile.start_ns and of the spans; a wait's start */
	uint64_t weight;
	uint32_t stack;
	uint32_t label_set;
	uint32_t thread;
	uint32_t span;	/* the location of the innermost open scope, 0 or SPAN_UNKNOWN */
	uint32_t wait;	/* in profile.waits; 0 unless it has a length */
	uint32_t block; /* in profile.blocks; 0 unless it is of the heap */
	uint32_t cpu : 24;
	uint32_t kind : 6;	 /* enum event_kind */
	uint32_t estimated : 1;	 /* its weight is */
	uint32_t unlabelled : 1; /* known to have had no label and no span */
};

#define profile_thread_at(profile, id) profile_at(profile, threads, profile_thread, id)
#define profile_key_at(profile, i) profile_at(profile, group_by, profile_key, i)
#define profile_wait_at(profile, id) profile_at(profile, waits, profile_wait, id)
#define profile_event_at(profile, i) profile_at(profile, timeline, profile_event, i)

static inline uint64_t profile_since_start(const struct profile *profile,
					   const struct profile_event *event)
{
	return event->time_ns - MIN(event->time_ns, profile->start_ns);
}

/* A thread that is renamed gets a new id, so the kernel's ids count. */
static inline int profile_compare_threads(const struct profile *profile, uint32_t a, uint32_t b)
{
	const struct profile_thread *s = profile_thread_at(profile, a),
				    *t = profile_thread_at(profile, b);

	return COMPARE(s->pid, t->pid) ?: COMPARE(s->tid, t->tid);
}

/* A key whose names are among a profile's strings. */
struct profile_key {
	enum key_kind kind;
	bool of_waker;
	const char *name;  /* as shown: "tenant", "@comm", "@waker.tenant" */
	const char *label; /* for KEY_LABEL: "tenant" */
};

struct profile_key profile_bind_key(const struct profile *profile, const struct query_term *term);

/* The mapping of its innermost code, or 0. Every wait ends in the kernel, so that counts last. */
uint32_t profile_event_binary(const struct profile *profile, const struct profile_event *event);

/* What @event has for @key, as one of the profile's strings: profile.none if it has nothing. */
const char *profile_event_value(const struct profile *profile, const struct profile_key *key,
				const struct profile_event *event);
