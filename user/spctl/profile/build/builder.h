/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The steps that make a profile, and what they share. */
#pragma once

#include "base/nodes.h"
#include "base/table.h"
#include "build.h"
#include "profile/functions/functions.h"
#include "profile/timeline.h"

/* A condition of the query, with its key among the profile's strings. */
struct bound_term {
	const struct query_term *typed;
	struct profile_key key;
	GHashTable *verdicts; /* each value seen, with its verdict plus one */
};

#define bound_term_at(terms, i) (&g_array_index(terms, struct bound_term, i))

struct codec_losses {
	uint64_t stored, lost;
	bool untracked;
	uint32_t spools_without;
};

/* What the spools lack, added up. */
struct losses {
	bool lacks_end;
	bool has_holes;
	bool unsampled;
	uint64_t counted_ns; /* CPU time, by the kernel's account */
	uint64_t unsampled_ns;
	struct codec_losses by_codec[CODEC_COUNT];
	uint64_t user_stacks; /* among the events counted, as are the next */
	uint64_t incomplete;
	uint64_t undecided;
};

/* A spool's part of the window, since the epoch. The masks have a bit for each condition. */
struct recorded_interval {
	uint64_t from_ns, to_ns;
	bool whole_run;
	uint64_t weight; /* of the metric, whatever the conditions */
	uint64_t facts;	 /* its key is the spool's host, or one of its tags */
	uint64_t failed; /* nothing in the spool meets it */
};

/* As struct spool_lifetime. Its event has its start, thread and labels. */
struct lifetime {
	struct profile_event event;
	uint64_t length_ns;
	bool has_start, has_end;
};

struct builder {
	struct pool *pool;
	struct profile *profile;
	const struct query *query;
	GArray *where; /* struct bound_term */
	uint64_t end_ns;
	uint64_t epoch_offset_ns; /* of the first spool, whose clock is the profile's */
	bool has_labels;	  /* other than tags */
	bool has_tracks;
	struct losses losses;
	GArray *intervals;     /* struct recorded_interval */
	uint64_t spool_weight; /* for the next of those */

	/* What is equal has one id, whichever spool it is from. */
	struct table mappings, locations, label_sets, threads, span_locations;
	struct node_table nodes;
	GByteArray *node_flags; /* enum stack_flag, by node */
	GByteArray *location_flags;
	GArray *function_flags; /* uint16_t, by identity */
	GArray *builds;		/* uint32_t, by mapping: its id in the function set */
	GHashTable *label_keys;

	/* Groups are numbered from 1. */
	uint32_t used_fields; /* enum event_field: those that decide an event's group */
	uint32_t only_group;  /* where there are none */
	struct table verdicts, groups, rows, span_groups, span_rows;
	GArray *recent_rows; /* uint32_t, by stack and kind: the last that it had, in any group */
	GArray *thread_weights; /* uint64_t, by thread */

	GArray *lifetimes;   /* struct lifetime; only with --per */
	GArray *blind_spots; /* struct spool_blind_spot, with the profile's text and clock */

	struct hiding *hiding; /* NULL without --hide and --collapse */
	struct levels *levels; /* NULL until a spool has live blocks that are wanted */
	GArray *callers; /* uint32_t, by node: the same stack without the allocator's frames */
	struct table slice_cells; /* of a group in a slice: its place in the next */
	GArray *slice_weights;	  /* uint64_t */
};

enum stack_flag {
	STACK_FOCUSED = 1,
	STACK_IGNORED = 2,
	STACK_INCOMPLETE = 4,
	STACK_NOT_USER = 8,
	STACK_ALLOCATOR = 16, /* it has the preload library, or operator new */
};

/* The spool that is being added, and the profile's ids for its own. */
struct spool_map {
	struct pool *pool;
	const struct spool *spool;
	uint64_t shift_ns; /* from its clock to the profile's, modulo 2^64 */
	uint32_t *stacks;
	uint32_t *label_sets;
	uint32_t *threads;
	uint32_t *span_locations; /* these two are NULL unless the query needs spans */
	struct span_paths *span_paths;
};

void builder_add_stacks(struct builder *builder, struct spool_map *map);
void builder_add_label_sets(struct builder *builder, struct spool_map *map);
void builder_add_threads(struct builder *builder, struct spool_map *map);
void builder_add_spans(struct builder *builder, struct spool_map *map);
void builder_add_coverage(struct builder *builder, const struct spool_map *map);
void builder_add_events(struct builder *builder, const struct spool_map *map);

/* With all but the weight, time and kind of @sample's event. */
struct profile_event builder_map_event(const struct spool_map *map, enum codec_id codec, size_t i);
/* Counts @event, or keeps it for the timeline, if the query wants its kind. */
void builder_take(struct builder *builder, struct profile_event event);

/* Their lifetimes, and the waits that were not seen. */
void builder_add_tasks(struct builder *builder, const struct spool_map *map,
		       struct time_range window);
void builder_add_blind_spot_caveats(struct builder *builder);

/* Live blocks wait for the second of these, since a later spool may take over from theirs. */
void builder_add_blocks(struct builder *builder, const struct spool_map *map,
			struct time_range window);
void builder_finish_blocks(struct builder *builder);
uint32_t builder_without_allocator(struct builder *builder, uint32_t stack);

enum frame_role {
	ROLE_OTHER,
	ROLE_INTERPRETED,
	ROLE_INTERPRETER,
};

/* For each of @spool's frames; or NULL if none is interpreted. The caller frees it. */
uint8_t *builder_find_roles(const struct spool *spool);

/* @parent, which may be 0, with one more frame that is not code. */
uint32_t builder_add_marker(struct builder *builder, uint32_t parent, const char *name);

/* @location's lines are the profile's last, and are dropped if an equal location exists. */
uint32_t builder_intern_location(struct builder *builder, struct profile_location location);
uint32_t builder_intern_node(struct builder *builder, uint32_t parent, uint32_t location);

struct hiding *hiding_new(struct pool *pool, const struct query *query);
uint32_t builder_shown_stack(struct builder *builder, uint32_t stack);
/* Whether --hide, or else --collapse, has found a function. */
bool builder_has_shortened(const struct builder *builder, bool by_hiding);

void builder_begin_slices(struct builder *builder);
void builder_add_to_slices(struct builder *builder, uint32_t group,
			   const struct profile_event *event);
/* For a block that is live at each instant after @from_ns, up to @until_ns. */
void builder_add_level_to_slices(struct builder *builder, uint32_t group, uint64_t weight,
				 uint64_t from_ns, uint64_t until_ns);
void builder_finish_slices(struct builder *builder);

void builder_bind_query(struct builder *builder);
enum verdict builder_judge(struct builder *builder, struct bound_term *term,
			   const struct profile_event *event);

/* Its group, from 1; or 0 if it is left out. Gives it the stack that is shown. */
uint32_t builder_admit(struct builder *builder, struct profile_event *event, bool *is_undecided);

/* Adds @event to its group and row, with the stack that is shown. False if it is left out. */
bool builder_count(struct builder *builder, struct profile_event *event);

/* Rows stay in the order of their first events: an interrupted push goes on from a row's number. */
void builder_add_row(struct builder *builder, uint32_t group, const struct profile_row *row);

/* The first takes a timeline in order, and leaves in it the slow requests. */
struct request_finder *builder_find_requests(struct builder *builder);
void builder_finish_requests(struct builder *builder, struct request_finder *finder);

void builder_finish_events(struct builder *builder);
void builder_finish_coverage(struct builder *builder);
void builder_finish_spans(struct builder *builder);
void builder_add_caveats(struct builder *builder);
void builder_add_damage_caveats(const struct builder *builder, GPtrArray *caveats);
void builder_check_query(struct builder *builder, GPtrArray *warnings);
