/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which samples a report takes, and how it groups them: --where and --group-by. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum key_kind {
	KEY_PID,
	KEY_TID,
	KEY_COMM,
	KEY_EXE,
	KEY_CPU,
	KEY_CMDLINE,
	KEY_CGROUP,
	KEY_UNIT,
	KEY_CONTAINER,
	KEY_SPAN,
	KEY_LABEL,
};

/* Names and values are in the form that reports show. */
struct query_term {
	enum key_kind kind;
	char *key;

	/* The rest is for --where. */
	char *value; /* or the pattern, as typed */
	bool negated;
	bool is_pattern;
	GRegex *text_pattern; /* for values that are valid UTF-8; either may be NULL */
	GRegex *byte_pattern;
};

typedef struct query {
	GArray *group_by; /* struct query_term */
	GArray *where;
	bool of_spans; /* the report is about spans, and not samples */
} query_t;

#define query_term_at(terms, i) (&g_array_index(terms, struct query_term, i))

/* "=", "!=", "~" or "!~". */
const char *query_operator(const struct query_term *term);

enum verdict {
	VERDICT_NO,
	VERDICT_YES,
	VERDICT_UNKNOWN,
};

/* Whether @value, as reports show it, meets the condition. (unknown) meets only KEY=(unknown). */
enum verdict query_judge(const struct query_term *term, const char *value);

/* Makes it a query of spans, which have only their threads' keys. */
bool query_choose_spans(struct query *query, GError **error);
bool query_has_kind(const struct query *query, enum key_kind kind);

/* Takes the options' arguments as typed; either list may be NULL. */
struct query *query_parse(char **group_by, char **where, GError **error);
void query_free(struct query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(query_t, query_free)
