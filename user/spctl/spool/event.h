/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The weighted event. Samples, waits and heap blocks are stored in different ways, each by its own
 * codec, and all that reads a spool sees them in this one form.
 */
#pragma once

#include "spool/layout.h"
#include "spool/model.h"

struct cursor;
struct decoder;
struct spool;

enum event_kind {
	EVENT_CPU,
	EVENT_BLOCKED,
	EVENT_RUNNABLE,
	EVENT_SUSPENDED,
	EVENT_ALLOCATED,
	EVENT_ALLOCATED_OBJECTS,
	EVENT_LIVE, /* a block that has not been freed by the end of a range */
	EVENT_LIVE_OBJECTS,
	EVENT_KIND_COUNT,
};

/* A set of kinds is an unsigned, with this bit for each. */
#define KIND(kind) (1u << (kind))
#define ALL_KINDS (KIND(EVENT_KIND_COUNT) - 1)
#define WOKEN_KINDS (KIND(EVENT_BLOCKED) | KIND(EVENT_SUSPENDED))
#define WAIT_KINDS (WOKEN_KINDS | KIND(EVENT_RUNNABLE))
#define TIME_KINDS (KIND(EVENT_CPU) | WAIT_KINDS)
#define ALLOCATED_KINDS (KIND(EVENT_ALLOCATED) | KIND(EVENT_ALLOCATED_OBJECTS))
#define LIVE_KINDS (KIND(EVENT_LIVE) | KIND(EVENT_LIVE_OBJECTS))
#define HEAP_KINDS (ALLOCATED_KINDS | LIVE_KINDS)

/* Only tasks have these, so a list of kinds leaves them out where there are none. */
#define RARE_KINDS KIND(EVENT_SUSPENDED)

/* The values of @state. */
extern const char *const event_kind_names[EVENT_KIND_COUNT];

/* On a spool's clock. The end is left out. */
struct time_range {
	uint64_t from_ns, to_ns;
};

#define ALL_TIME ((struct time_range){ 0, UINT64_MAX })

struct event_part {
	enum event_kind kind;
	uint64_t time_ns;
	uint64_t length_ns; /* 0 for a point in time */
	uint64_t weight;    /* in the unit of its kind's metric */
};

/* What lies within a range of time of one stored event. */
struct spool_event {
	/*
	 * A wait is blocked, and then at once runnable. A block is allocated and may be live, both
	 * in bytes and in objects.
	 */
	struct event_part parts[4];
	unsigned part_count;
	bool estimated;	    /* its weights are */
	bool before_attach; /* it began before the recording did */
	bool unfinished;
	bool waker_unknown;
	uint32_t waker_thread, waker_labels, waker_stack; /* 0 without a waker */
	uint32_t task, waker_task;			  /* 0 for a thread */
	const char *marker; /* NULL, or the name of a frame to show above its stack */
};

/* How the events of a codec fared in the recorder. */
struct event_counts {
	bool recorded; /* they were asked for */
	uint64_t lost;
	uint64_t untracked; /* that a full table left out */
};

struct event_codec {
	unsigned kinds;
	size_t size; /* of an element of spool.events, which begins with a struct spool_sample */
	void (*decode)(struct decoder *decoder, struct cursor *streams);
	/* @event starts as zeros. */
	void (*weigh)(const struct spool *spool, const void *element, struct time_range range,
		      struct spool_event *event);
	struct event_counts (*counts)(const struct spool *spool);
	bool has_wakers;

	/* For messages. Samples are always recorded, and need only the first three. */
	const char *name; /* in the plural */
	const char *weights, *why_estimated;
	const char *option; /* that records them */
	const char *why_none;
	const char *if_sampled, *if_lost, *if_untracked; /* the cause, and the remedy */
};

enum codec_id {
	CODEC_SAMPLES,
	CODEC_WAITS,
	CODEC_BLOCKS,
	CODEC_COUNT,
};

extern const struct event_codec sample_codec, wait_codec, block_codec;
extern const struct event_codec *const event_codecs[CODEC_COUNT];

/* Those that were asked for when it was recorded. */
unsigned spool_kinds(const struct spool *spool);
struct spool_event spool_weigh(const struct spool *spool, enum codec_id codec, size_t i,
			       struct time_range range);
