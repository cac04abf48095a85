/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The samples that a report is about, counted by group, labels and stack. Every string in it is
 * safe text (see text.h), and equal strings are the same pointer.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct profile_mapping {
	const char *path;
	const char *build_id; /* in hexadecimal, or "" */
	uint64_t start;
	uint64_t limit;
	uint64_t offset;
};

struct profile_line {
	const char *function; /* as shown: with _[k], or FILE+0xOFFSET, or a root's marker */
	const char *file;
	uint32_t number;
};

struct profile_location {
	uint32_t mapping; /* 0 for a root's marker */
	uint64_t address;
	uint64_t offset;       /* in the file, or else an address in the kernel or the process */
	uint64_t link_address; /* as the ELF file's symbols have it; 0 if unknown */
	uint32_t first_line;   /* innermost first */
	uint32_t line_count;   /* at least 1 */
};

/* A stack is its innermost node. */
struct profile_node {
	uint32_t parent; /* 0 in the outermost */
	uint32_t location;
};

struct profile_label {
	const char *key;
	const char *value;
};

struct profile_label_set {
	const char *doubt; /* NULL if all the labels were read, and otherwise why not */
	uint32_t first;
	uint32_t count;
};

/* The samples that agree on every key of --group-by. Without that option there is one group. */
struct profile_group {
	const char **values; /* one for each key */
	uint64_t samples;
	GArray *rows; /* struct profile_row */
};

struct profile_row {
	uint32_t stack;
	uint32_t label_set;
	uint64_t samples;
};

typedef struct profile {
	const char *event;
	const char *command;
	uint64_t period;    /* the events that a sample stands for */
	uint64_t sample_ns; /* 0 if the event is not time */
	bool time_estimated;
	uint64_t start_epoch_ns;
	uint64_t duration_ns;
	uint64_t recorded;  /* before --where */
	uint64_t samples;   /* after it */
	const char *filter; /* its conditions, or "" */
	GPtrArray *caveats; /* sentences on what the samples lack */

	char *const *debug_dirs; /* those of --debug-dir, borrowed; or NULL */

	GPtrArray *group_keys;
	GArray *groups;	       /* struct profile_group, largest first */
	GPtrArray *label_keys; /* all in the recording, sorted */

	/* Indexed by id; element 0 is unused. */
	GArray *mappings;   /* struct profile_mapping */
	GArray *locations;  /* struct profile_location */
	GArray *nodes;	    /* struct profile_node */
	GArray *label_sets; /* struct profile_label_set */
	uint32_t main_mapping;

	struct span_paths *span_paths; /* NULL unless the query needs them */
	struct profile_spans *spans;   /* NULL unless it is one of spans, which has no samples */

	GArray *lines;	/* struct profile_line */
	GArray *labels; /* struct profile_label */
	GStringChunk *strings;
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

/* The profile's own copy of @text, which this frees. */
const char *profile_take_text(struct profile *profile, char *text);

/* Sets @functions to those of @stack, inlined ones included, innermost first. */
void profile_functions(const struct profile *profile, uint32_t stack, GPtrArray *functions);

/* @group's rows, merged where they differ only in their labels. */
GArray *profile_rows_by_stack(const struct profile_group *group);

/* The value of @key, which must be one of the profile's strings; or NULL. */
const char *profile_label(const struct profile *profile, uint32_t label_set, const char *key);
