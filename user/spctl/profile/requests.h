/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The requests of --per: the events that share a key's value, or that lie in one logged scope. */
#pragma once

#include "profile/timeline.h"

struct profile_request {
	const char *name; /* the key's value */
	uint64_t start_ns;
	/* A scope's length. For other keys, from the first event or lifetime to the last one's end.
	 */
	uint64_t wall_ns;
	uint32_t thread;
	bool has_start, has_end; /* they were seen, so its wall time is exact */
	bool is_in_blind_spot;	 /* some probes were off meanwhile */
	uint64_t unexplained_ns; /* of its wall time, by any sample or wait */
	uint64_t waited_until_ns;
	uint64_t latest_ns; /* its end, but for a last wait for a CPU */

	/* The rest counts only the events that the query keeps. */
	struct profile_total by_kind[EVENT_KIND_COUNT];
	struct profile_event heaviest;
	struct profile_total top_wait;	     /* of the stack and kind with the most waiting */
	struct profile_event top_wait_event; /* the longest of those */
	uint32_t first_in_chain;	     /* for that one; see wake_chains.c */
};

struct profile_requests {
	struct profile_key key;
	GArray *list;	     /* struct profile_request, slowest first */
	uint32_t count;	     /* before --slower-than and --where */
	uint32_t slow_count; /* before --where */
	bool limited;	     /* by --slower-than */
	bool is_count_exact; /* or else it is of those that were seen */
	bool sampled;	     /* some waits were, so a request may lack short ones */
};

#define profile_request_at(requests, i) profile_at(requests, list, profile_request, i)

static inline bool request_is_exact(const struct profile_request *request)
{
	return request->has_start && request->has_end;
}

/* Whether samples and waits should add up to a request's wall time. */
static inline bool requests_are_explained(const struct profile *profile)
{
	return profile_has_states(profile) && profile->sample_ns;
}

/* Takes the argument of --per as typed. @slower_than_ns may be 0. */
bool query_set_requests(struct query *query, const char *per, uint64_t slower_than_ns,
			GError **error);

/* Of every blocked or suspended wait that is now in the timeline. */
GArray *wakings_of(const struct profile *profile);

/* The wait whose waker began the chain that ended @event; 0 if that is its own. */
uint32_t first_in_chain(const struct profile *profile, const GArray *wakings,
			const struct profile_event *event);
