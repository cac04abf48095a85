/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The command lines of `record`, `attach` and `top`. */
#pragma once

#include <glib.h>
#include <pwd.h>
#include <stdbool.h>

#include <stackpulse/stackpulse.h>

#include "arguments.h"
#include "record/label_filter.h"
#include "record/targets.h"
#include "rotate/rotation.h"
#include "spans/spans.h"

#define TOP_FREQUENCY 99

/* As a list for people. */
char *source_names(void);

struct record_options {
	struct stackpulse_options capture;
	uint32_t default_frequency; /* 0 for the library's */
	struct rotation_options rotation;
	char *spool_path;  /* or the folder of the rotation */
	char *export_path; /* NULL unless -o names another format */
	const char *command_line;
	uint64_t duration_ns; /* 0 for no limit */
	enum spool_heap heap;
	uint64_t heap_interval; /* 0 for the library's */
	double probe_percent;
	bool no_children;
	bool no_symbolize;
	struct label_filter labels;
	struct wanted *wanted; /* NULL if no variables are */
	GArray *tags;	       /* struct spool_tag */
	struct span_options spans;
	char **command;		   /* record's */
	const struct passwd *user; /* record's, or NULL */
	GArray *targets;	   /* struct target */
};

/* On misuse, these say why and return false. */
bool parse_record_options(struct record_options *options, const struct arguments *arguments);
bool parse_attach_options(struct record_options *options, const struct arguments *arguments);
bool parse_top_options(struct record_options *options, struct arguments *arguments);

/* Opens @session as @options say. */
bool record_options_open(struct record_options *options, struct session *session, GError **error);

void record_options_clear(struct record_options *options);

/* An array of struct spool_tag. @texts may be NULL. On misuse, says why and returns NULL. */
GArray *tags_parse(char **texts);

/* Leaves @wanted alone if no label is asked for. On misuse, says why and returns false. */
bool variable_options_parse(const struct arguments *arguments, struct wanted **wanted);

/* Adds to @targets. On misuse, says why and returns false. */
bool target_options_parse(const struct arguments *arguments, GArray *targets);
