/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which samples a report takes, and how it groups them: --where and --group-by. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "profile/metric.h"

enum key_kind {
	KEY_PID,
	KEY_TID,
	KEY_COMM,
	KEY_EXE,
	KEY_CMDLINE,
	KEY_CGROUP,
	KEY_UNIT,
	KEY_CONTAINER,
	KEY_HOST,
	KEY_CPU,
	KEY_SPAN,
	KEY_STATE,
	KEY_AGE,
	KEY_LABEL,
	KEY_BINARY, /* it follows from the stack */
	KEY_KIND_COUNT,
};

#define THREAD_KEY_COUNT KEY_CPU /* the keys before it are a thread's own */

/* "@pid" and so on, by kind; NULL for KEY_LABEL. */
extern const char *const built_in_keys[KEY_KIND_COUNT];

/* As a list for people. */
char *built_in_key_names(void);

/* What a format wants of a profile, beyond the metric's weights by group and stack. */
enum needs {
	NEEDS_LABELS = 1,      /* rows by label set too */
	NEEDS_TIMELINE = 2,    /* each event in time order (see timeline.h), and the spans */
	NEEDS_ALL_METRICS = 4, /* events of all kinds, whatever the metric */
	NEEDS_NO_STACKS = 8,   /* with NEEDS_LABELS: rows by label set alone, whose stack is 0 */
	NEEDS_NO_ROWS = 16,    /* it reads the timeline instead */
	NEEDS_BY_THREAD = 32,  /* the timeline by process and thread id, and only then by time */
	NEEDS_SLICES = 64,     /* the weight by clock time; see slices.h */
	NEEDS_HISTORY = 128,   /* the timeline also has the blocks that were live earlier */
	NEEDS_NO_HEAP = 256,   /* with NEEDS_ALL_METRICS: only those of time */
};

enum {
	SLICES_SHOWN,
	SLICES_FINE, /* in which to find the peak */
	SLICING_COUNT,
};

struct slicing {
	uint64_t start_epoch_ns;
	uint64_t length_ns; /* 0 for no slices */
};

enum test {
	TEST_EQUAL,
	TEST_PATTERN,
	TEST_PRESENT,
};

/* Names and values are in the form that reports show. */
struct query_term {
	enum key_kind kind;
	bool of_waker;
	char *key;

	/* The rest is for --where, --focus and --ignore. */
	enum test test;
	bool negated;
	char *value;	      /* or the pattern, as typed */
	GRegex *text_pattern; /* for values that are valid UTF-8; either may be NULL */
	GRegex *byte_pattern;
};

typedef struct query {
	GArray *group_by; /* struct query_term, as are the next five */
	GArray *where;
	GArray *focus;
	GArray *ignore;
	GArray *hide;
	GArray *collapse;
	struct slicing slicings[SLICING_COUNT];
	uint32_t last_slice;	/* of those that are shown */
	uint64_t from_epoch_ns; /* 0 without --from */
	uint64_t to_epoch_ns;	/* UINT64_MAX without --to; the moment itself is left out */
	const struct metric *metric;
	bool show_interpreter;
	bool unfold;	/* unlabelled waits keep their stacks */
	unsigned needs; /* enum needs */
	struct query_term
		per; /* its key is NULL without --per; its value names a scope, or is NULL */
	uint64_t slower_than_ns;	/* 0 for all requests */
	bool of_spans;			/* the report is about spans, and not samples */
	struct function_set *functions; /* borrowed, to share names with other profiles; or NULL */
} query_t;

#define query_term_at(terms, i) (&g_array_index(terms, struct query_term, i))

/* Its key, without "@waker.". */
const char *query_label(const struct query_term *term);

/* "=", "!=", "~", "!~" or "". */
const char *query_operator(const struct query_term *term);

enum verdict {
	VERDICT_NO,
	VERDICT_YES,
	VERDICT_UNKNOWN,
};

/* Whether @value, as reports show it, meets the condition. (unknown) meets only KEY=(unknown). */
enum verdict query_judge(const struct query_term *term, const char *value);

struct function_set;

/* Whether the pattern of one of @terms occurs in the name of a marker, or of a function. */
bool query_any_finds(const GArray *terms, const char *name);
bool query_any_finds_function(const GArray *terms, const struct function_set *set, uint32_t id);

/* The kinds of events that it takes. */
unsigned query_kinds(const struct query *query);

/* Its conditions in words, or "". */
char *query_describe(const struct query *query);

/* Makes it a query of spans, which have only their threads' keys. */
bool query_choose_spans(struct query *query, GError **error);
bool query_has_waker(const struct query *query);
bool query_has_kind(const struct query *query, enum key_kind kind);

/* Takes the options' arguments as typed; either list may be NULL. */
struct query *query_parse(char **group_by, char **where, GError **error);

/* Adds those in the argument of a --group-by that it lacks. */
bool query_add_group_keys(struct query *query, const char *list, GError **error);

/* Adds the patterns of --focus and --ignore; either list may be NULL. */
bool query_add_functions(struct query *query, char **focus, char **ignore, GError **error);
/* Likewise for --hide and --collapse. */
bool query_add_hiding(struct query *query, char **hide, char **collapse, GError **error);

/* For an output that is nothing without groups. */
void query_default_group(struct query *query);

/*
 * Moves @other's conditions, if it has any, to @query. They take the place of those on the same
 * keys, or of all if there are none such.
 */
void query_replace_conditions(struct query *query, struct query *other);
bool query_set_metric(struct query *query, const char *typed, GError **error);

/* Fills @term's kind and key, which the caller frees. Strips @typed. */
bool query_parse_key(char *typed, struct query_term *term, GError **error);

void query_free(struct query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(query_t, query_free)
