/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Makes a profile out of a spool. */
#pragma once

#include "profile/profile.h"
#include "profile/query.h"
#include "spool/reader.h"

/* Adds to @warnings what the user should know about @query: absent keys, or no match. */
struct profile *profile_build(const struct spool *spool, const struct query *query,
			      GPtrArray *warnings);

/* Its steps. Files, frames, stacks and label sets keep their ids. */
void profile_add_stacks(struct profile *profile, const struct spool *spool);
void profile_add_labels(struct profile *profile, const struct spool *spool);
void profile_add_spans(struct profile *profile, const struct spool *spool, const GArray *where,
		       const GArray *group_by);
void profile_check_query(struct profile *profile, const struct spool *spool,
			 const struct query *query, GPtrArray *warnings);

/* A term of a query, with its key among the profile's strings. */
struct bound_term {
	const struct query_term *typed;
	const char *key;
	const char **by_thread; /* the values of a built-in key, as they are needed */
};

GArray *profile_bind_terms(struct profile *profile, const struct spool *spool, const GArray *terms);
#define bound_term_at(terms, i) (&g_array_index(terms, struct bound_term, i))

/* What @sample has for @term's key, as one of the profile's strings. */
const char *profile_key_value(struct profile *profile, const struct spool *spool,
			      const struct bound_term *term, const struct spool_sample *sample);
