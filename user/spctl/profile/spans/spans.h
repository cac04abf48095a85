/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The spans that a report is about. Strings are the profile's. --from and --to do not cut them. */
#pragma once

#include "profile/profile.h"
#include "spool/reader.h"

#define SPAN_NO_LENGTH UINT64_MAX

/* What other records say of one in a log. */
struct span_link {
	/* Of the scope or request that it starts; for a request's other records, its age. */
	uint64_t length_ns;
	uint32_t end;	  /* the location at which the scope that it starts ends, or 0 */
	uint32_t request; /* from 1, or 0 if the request's start is not known */
};

struct profile_track {
	uint32_t thread; /* in profile.threads */
	uint32_t pid, tid;
	const char *comm, *cmdline;
	uint32_t modes;
	uint64_t start_ns;
	struct span_state state;
	GArray *totals;		 /* struct span_total, from the log if there were none */
	GArray *log;		 /* struct span_record */
	struct span_link *links; /* one for each of those */
	uint32_t group;		 /* from 1; 0 if --where leaves it out */
};

/* One location in one group. */
struct span_row {
	struct span_total total;
	uint64_t cpu_ns; /* of the samples inside it, at any depth */
	GArray *lengths; /* uint64_t, sorted: those that the log has */
};

struct span_group {
	const char **values; /* one for each key */
	GArray *rows;	     /* struct span_row, longest first */
};

struct profile_spans {
	const char *host;
	uint64_t start_ns;
	GArray *locations;     /* struct span_location, by id */
	GArray *raw_locations; /* the same, with the bytes as they were: not safe text */
	GArray *tracks;	       /* struct profile_track, by id */
	GArray *groups;	       /* struct span_group */
	GPtrArray *caveats;
	uint32_t thread_count; /* after --where, as is the next */
	uint32_t modes;
	uint32_t request_count;
	uint64_t unplaced_samples; /* whose scopes are not known */
	bool has_samples;	   /* and they are of time, and tell their spans */
};

#define span_location_at(spans, id) profile_at(spans, locations, span_location, id)
#define profile_track_at(spans, id) profile_at(spans, tracks, profile_track, id)
#define span_group_at(spans, i) profile_at(spans, groups, span_group, i)
#define span_row_at(group, i) profile_at(group, rows, span_row, i)
#define span_record_at(track, i) profile_at(track, log, span_record, i)
#define span_total_at(track, i) profile_at(track, totals, span_total, i)

/* As reports show them; NULL for a kind that has no row. */
extern const char *const span_kind_names[SPAN_KIND_COUNT];

/* Of its logged lengths, by nearest rank; or SPAN_NO_LENGTH. */
uint64_t span_percentile(const struct span_row *row, uint64_t percent);

/* Fills the links of the tracks from @first on: scopes within each, requests within a process. */
void profile_link_spans(struct profile_spans *spans, uint32_t first);

/* Which scopes were open at each sample. */

/* A path is its innermost node. Node 0 is the path with no scope. */
struct span_node {
	uint32_t parent;
	uint32_t location; /* 0 where it is not known what else was open */
};

struct sample_spans {
	uint32_t track; /* 0 if its thread had recorded nothing */
	uint32_t path;
};

struct span_paths {
	GArray *nodes;
	struct sample_spans *by_event[CODEC_COUNT]; /* as each began */
};

#define span_node_at(paths, id) (&g_array_index((paths)->nodes, struct span_node, id))

struct span_paths *span_paths_new(struct pool *pool, const struct spool *spool);
