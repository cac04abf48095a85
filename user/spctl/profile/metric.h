/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a report measures: the weights of some kinds of events, added up. */
#pragma once

#include "spool/event.h"

struct unit {
	const char *name;   /* as pprof and OTLP have it */
	const char *symbol; /* in the keys of JSON */
	const char *title;  /* of a column */
	const char *noun;   /* in a sentence */
	/* Folded stacks and markup count whole steps of this size. */
	uint64_t step;
	const char *step_name;
	/* Such as "12.5 ms", or "~12.5 ms" for an estimate. */
	char *(*describe)(double amount, bool estimated);
};

extern const struct unit unit_time, unit_bytes, unit_events, unit_objects;

struct metric {
	const char *name; /* for --metric, and its sample type in pprof */
	unsigned kinds;
	bool counts_samples;	 /* its events all weigh one period, so outputs just count them */
	bool in_otlp;		 /* it has a profile of its own there */
	bool has_standard_type;	 /* pprof's readers know it by its type for servers */
	const struct unit *unit; /* but see profile_unit() */
	const char *server_type; /* its sample type for servers, which refuse a dash */
	const char *title;	 /* on the page's button */
	const char *noun;
	const char *phrase; /* that follows an amount */
};

/* The first is the default. The last has no name. */
extern const struct metric metrics[];

static inline bool metric_counts(const struct metric *metric, enum event_kind kind)
{
	return metric->kinds & KIND(kind);
}

/* Whether it is an amount at one instant, and so does not add up over time. */
static inline bool metric_is_level(const struct metric *metric)
{
	return metric->kinds & LIVE_KINDS;
}

/* The first that counts it. */
const struct metric *metric_of_kind(enum event_kind kind);
/* Ignores letter case and dashes, and returns NULL if there is none. */
const struct metric *metric_named(const char *name);
/* All the names, as a list for people. */
char *metric_names(void);
