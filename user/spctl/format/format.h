/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The outputs. Each is a writer over a profile. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* The parts of struct profile_view that a format heeds. */
enum views {
	VIEW_TERMINAL = 1, /* colour and width */
	VIEW_MIN_PERCENT = 2,
	VIEW_INVERTED = 4,
};

struct format {
	const char *name;
	const char *summary;	/* for --help */
	const char *endings[3]; /* of file names that choose it, as a dot and its name does too */
	const char *shared_ending; /* that suggests it, and others too */
	bool binary;
	bool shows_caveats;
	bool of_spans;	  /* and not of events */
	bool of_requests; /* it lists those of --per */
	unsigned needs;	  /* enum needs */
	unsigned views;	  /* enum views */
	/* Adds to the query what the format must know. Most formats have none. */
	void (*prepare)(struct query *query);
	/* Whether the profile can be written. Most formats have none. */
	bool (*check)(const struct profile *profile, GError **error);
	/* The caller asks ferror() whether it failed. */
	void (*write)(const struct profile *profile, FILE *out);
	/* The same for --json. Only tables have it. */
	void (*write_json)(const struct profile *profile, FILE *out);
};

#define FORMAT(name) extern const struct format format_##name;
#include "format/table.h"
#undef FORMAT

/* Ends in NULL. */
extern const struct format *const formats[];

/* Ignores letter case, and returns NULL if there is none. */
const struct format *format_named(const char *name);
/* All the names, as a list for people. */
char *format_names(void);
/* A line for each, under a title. */
char *format_summaries(void);

/* The end of @path, in any case, that suggests a format other than the spool; or NULL. */
const char *format_ending(const char *path);

/* NULL unless the ending names exactly one of ours. */
const struct format *format_for_path(const char *path);
/* Those that share @ending, as "--format A or --format B"; or NULL. */
char *format_options_for_ending(const char *ending);
