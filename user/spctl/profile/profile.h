/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The events that a report is about, counted by group, labels and stack. Every string in it is
 * safe text (see text.h), and equal strings are the same pointer. A weight is in the unit of its
 * kind's metric.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/pool.h"
#include "profile/query.h"

struct profile_mapping {
	const char *path;
	const char *build_id; /* in hexadecimal, or "" */
	uint64_t start;
	uint64_t limit;
	uint64_t offset;
};

enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_JIT,
	FRAME_INCOMPLETE, /* the root [incomplete: REASON] */
	FRAME_MARKER,	  /* any other that is not code, such as [no user stack] */
	FRAME_INTERPRETED,
};

struct profile_line {
	const char *function; /* as shown, and no other's: with _[k], FILE+0xOFFSET, or a marker */
	const char *file;
	uint32_t number;
	uint32_t identity; /* in the profile's function set; 0 for a marker */
	uint8_t kind;	   /* enum frame_kind */
	bool inlined;	   /* into the next line of its location */
};

struct profile_location {
	uint32_t mapping; /* 0 for a root's marker */
	uint64_t address;
	uint64_t offset;       /* in the file, or else an address in the kernel or the process */
	uint64_t link_address; /* as the ELF file's symbols have it; 0 if unknown */
	uint32_t first_line;   /* innermost first */
	uint32_t line_count;   /* at least 1 */
};

/* A stack is its innermost node. A parent's id is below its child's. */
struct profile_node {
	uint32_t parent; /* 0 in the outermost */
	uint32_t location;
};

struct profile_label {
	const char *key;
	const char *value;
};

struct profile_label_set {
	const char *unread; /* NULL if all the labels were read, and otherwise why not */
	uint32_t first;
	uint32_t count;
};

/* The samples that agree on every key of --group-by. Without that option there is one group. */
struct profile_group {
	const char **values; /* one for each key */
	uint64_t samples;
	uint64_t weight;
	GArray *rows; /* struct profile_row */
};

struct profile_row {
	uint32_t stack;
	uint32_t label_set; /* 0 without NEEDS_LABELS */
	uint64_t weight;
	uint32_t samples; /* events of any kind */
	uint8_t kind;	  /* enum event_kind */
	bool unlabelled;  /* as in struct profile_event */
};

struct profile_total {
	uint64_t count;
	uint64_t weight;
	double variance; /* of that weight, from the chance of sampling */
	double coarsest; /* the most of that for each unit of weight, in one heap block */
	bool estimated;
};

/* What was recorded of the window, by the recordings that the conditions do not rule out. */
struct profile_coverage {
	uint64_t ns;	    /* without gaps, and with overlaps counted once */
	uint32_t runs;	    /* 0 unless each of them is a command's whole run */
	double run_scatter; /* the sum of the squares of their deviations, as parts of their mean */
};

/* How the user wants it shown. */
struct profile_view {
	char *const *debug_dirs;	      /* those of --debug-dir, borrowed; or NULL */
	const struct source_options *sources; /* with --embed-source, borrowed; or NULL */
	bool inverted;
	bool has_min_percent;
	double min_percent; /* 0 without one */
	bool colour;
	unsigned width;		     /* in columns; 0 for no limit */
	struct shortener *shortener; /* with a width, while it is being written */
};

typedef struct profile {
	const char *event;
	const char *command;
	uint32_t spool_count;
	uint64_t period;     /* the events that a sample stands for */
	uint64_t sample_ns;  /* 0 if the event is not time */
	bool periods_differ; /* among the spools; those two are then the least */
	bool time_estimated;
	const struct metric *metric;
	unsigned kinds;		 /* of the events that were recorded */
	bool waits_folded;	 /* the unlabelled ones have one stack, which says so */
	uint64_t start_ns;	 /* of the recording, or of --from if that is later */
	uint64_t start_epoch_ns; /* the same moment */
	uint64_t duration_ns;
	struct profile_coverage coverage;
	double missing;	   /* the part of the metric, from 0 to 1, that was lost or never sampled */
	bool windowed;	   /* by --from or --to */
	uint64_t recorded; /* before --where */
	uint64_t recorded_weight;
	uint64_t samples; /* after it, of any kind */
	uint64_t weight;
	struct profile_total by_kind[EVENT_KIND_COUNT];
	const char *filter; /* its conditions, or "" */
	GPtrArray *caveats; /* sentences on what the samples lack */

	struct profile_view view;

	GArray *group_by;      /* struct profile_key */
	GPtrArray *group_keys; /* their names */
	GArray *groups;	       /* struct profile_group, largest first */
	GPtrArray *label_keys; /* all in the recording, sorted */

	/* Indexed by id; element 0 is unused. */
	GArray *mappings;   /* struct profile_mapping */
	GArray *locations;  /* struct profile_location */
	GArray *nodes;	    /* struct profile_node */
	GArray *label_sets; /* struct profile_label_set */
	GArray *threads;    /* struct profile_thread */
	GArray *waits;	    /* struct profile_wait */
	GArray *blocks;	    /* struct profile_block */
	uint32_t main_mapping;

	GArray *timeline;	     /* struct profile_event, in the order that enum needs gives */
	struct profile_spans *spans; /* with that, with @span, and in a profile of spans */

	struct profile_requests *requests; /* with --per */
	struct profile_heap *heap;	   /* if live blocks were asked for, and recorded */
	struct slices *slices;		   /* with NEEDS_SLICES: one for each slicing */

	GArray *lines;	/* struct profile_line */
	GArray *labels; /* struct profile_label */
	struct function_set *functions;
	GStringChunk *strings;
	const char *none, *unknown; /* TEXT_NONE and TEXT_UNKNOWN, among the strings */
	struct pool *pool;	    /* owns all of it */
} profile_t;

#define profile_at(profile, array, type, i) (&g_array_index((profile)->array, struct type, i))
#define profile_group_at(profile, i) profile_at(profile, groups, profile_group, i)
#define profile_row_at(group, i) profile_at(group, rows, profile_row, i)
#define profile_mapping_at(profile, id) profile_at(profile, mappings, profile_mapping, id)
#define profile_location_at(profile, id) profile_at(profile, locations, profile_location, id)
#define profile_node_at(profile, id) profile_at(profile, nodes, profile_node, id)
#define profile_label_set_at(profile, id) profile_at(profile, label_sets, profile_label_set, id)
#define profile_line_at(profile, i) profile_at(profile, lines, profile_line, i)
#define profile_label_at(profile, i) profile_at(profile, labels, profile_label, i)

struct profile *profile_new(void);
void profile_free(struct profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(profile_t, profile_free)

/* The profile's own copy of @text. The second frees @text. */
const char *profile_text(const struct profile *profile, const char *text);
const char *profile_take_text(const struct profile *profile, char *text);

/* Gives the lines the names that its function set has decided on. */
void profile_take_names(struct profile *profile);

/* Samples stand for time only if their event does. */
static inline const struct unit *profile_unit(const struct profile *profile,
					      const struct metric *metric)
{
	return metric_counts(metric, EVENT_CPU) && !profile->sample_ns ? &unit_events
								       : metric->unit;
}

/* Whether waits were recorded, so that @state tells events apart. */
static inline bool profile_has_states(const struct profile *profile)
{
	return profile->kinds & WAIT_KINDS;
}

/* Whether its kinds were recorded, and their weights add up. */
bool profile_has_metric(const struct profile *profile, const struct metric *metric);
/* Whether the weights of any of @kinds are estimates. */
bool profile_estimates(const struct profile *profile, unsigned kinds);

static inline double profile_percent(const struct profile *profile, uint64_t weight)
{
	return profile->weight ? 100.0 * weight / profile->weight : 0;
}

/* "KEY=VALUE  KEY=VALUE", as a new string. */
char *profile_describe_group(const struct profile *profile, const char *const *values);

/* Sets @functions to those of @stack, inlined ones included, innermost first. */
void profile_functions(const struct profile *profile, uint32_t stack, GPtrArray *functions);

/* @group's rows, merged where they differ only in their labels or kind. */
GArray *profile_rows_by_stack(const struct profile_group *group);

/* The value of @key, which must be one of the profile's strings; or NULL. */
const char *profile_label(const struct profile *profile, uint32_t label_set, const char *key);
