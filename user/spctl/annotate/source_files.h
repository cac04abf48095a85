/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Finds and reads the source files that a profile's frames name. Those names come from a recording,
 * which anyone may have made, so only some files are given out: see source_access.h.
 */
#pragma once

#include <sys/types.h>

#include "profile/profile.h"

struct source_options {
	char *const *maps; /* "OLD=NEW", as typed for --source-map; or NULL */
	char *const *dirs; /* those of --source-dir; or NULL */
	uid_t owner;	   /* of the recordings' files */
};

/* The worst is last. */
enum source_state {
	SOURCE_VERIFIED,   /* by the compiler's checksum */
	SOURCE_UNVERIFIED, /* nothing speaks against it */
	SOURCE_NEWER,	   /* than the binary or the recording, so it may differ */
	SOURCE_DIFFERENT,  /* for certain */
	SOURCE_MISSING,	   /* or refused; it has no lines */
};

/* Its strings are safe text (see text.h). */
struct source_file {
	const char *path; /* where it was found, or else as it was recorded */
	enum source_state state;
	const char *warning; /* from SOURCE_NEWER on, a sentence with cause and remedy; or NULL */
	GPtrArray *lines;    /* without their ends, and with tabs as spaces */
};

struct source_files;

/* It lasts as long as @pool, and so do its files. It borrows @profile and @options' lists. */
struct source_files *source_files_new(struct pool *pool, const struct profile *profile,
				      const struct source_options *options);

/*
 * The file that a line of a location in @mapping names, as profile_line.file has it. Never NULL,
 * and the same for the same arguments. The first call for a mapping reads its debug information,
 * and any may wait for debuginfod.
 */
const struct source_file *source_files_get(struct source_files *files, uint32_t mapping,
					   const char *name);

/* Lines count from 1. NULL if it has no such line. */
static inline const char *source_file_line(const struct source_file *file, uint32_t number)
{
	return number - 1 < file->lines->len ? file->lines->pdata[number - 1] : NULL;
}

/* One word, such as "verified". */
const char *source_state_name(enum source_state state);

/* What is known of @mapping's binary; NULL for mapping 0. */
const struct survey *source_files_survey(struct source_files *files, uint32_t mapping);
