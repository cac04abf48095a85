/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The files that targets map as code, each opened once. release.h says for how long. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include <stackpulse/stackpulse.h>

#include "common/host/procfs.h"
#include "common/private_api.h"
#include "common/variables.h"
#include "lib/discover/label_symbol.h"
#include "linking.h"
#include "load_segments.h"

struct sp_file {
	struct stackpulse_file public;
	struct sp_user_data user;
	struct sp_claim claim; /* of the user who mapped it first */
	struct sp_claim copy_claim;
	dev_t device;
	dev_t subvolume; /* 0 unless it is on btrfs */
	uint64_t inode;
	struct timespec modified, changed;
	off_t size;
	struct sp_load_segments segments;
	struct sp_label_symbol labels;
	struct sp_file_variables *variables; /* NULL until they are asked for */
	void *interpreter;		     /* as the client describes it; NULL if it is none */
	bool was_examined;		     /* for that */
	struct sp_probed_file *probed;	     /* NULL unless a probe has a place in it */
	struct sp_linking linking;
	bool may_be_copy; /* it is no program or library, but memory that code was written to */
	bool on_overlayfs;
	bool superseded; /* its inode leads to other contents by now */
	bool warned;
	bool pinned; /* the caller may hold it, so it stays */
	bool mapped; /* as of this sweep */
	bool closed; /* what is known of it waits for its next mapping */
	bool copy_due, copy_failed;
	bool deleted;
	uint64_t copied_at, unmapped_at;
	struct sp_file *older;
};

_Static_assert(offsetof(struct sp_file, user) == sizeof(struct stackpulse_file),
	       "see sp_file_user_data()");

struct sp_files {
	void *by_inode; /* a tsearch() tree */
	struct sp_file *newest;
	struct sp_file *vdso;
	struct sp_file *anonymous;
	struct sp_probes *probes; /* NULL unless the capture has some */
	uint32_t next_index;
	bool without_labels;
	bool sweep_due; /* one may have lost its last mapping or holder */
	bool copies_due;
	size_t copied_bytes;
};

/* The file behind @area, which thread @tid has mapped. NULL if memory or the work is refused. */
struct sp_file *sp_files_get(struct sp_files *files, uint32_t tid, const struct sp_area *area);
/* A file that cannot be read, for an @area of which sp_files_get() gave a later version. */
struct sp_file *sp_files_get_superseded(struct sp_files *files, const struct sp_area *area);
/* The program of thread @tid, or NULL. */
struct sp_file *sp_files_get_executable(struct sp_files *files, uint32_t tid);
void sp_files_release(struct sp_files *files, const struct stackpulse_file *const *kept,
		      size_t count);
/* Whether the next mapping of its inode will find @file. */
bool sp_files_is_current(const struct sp_files *files, const struct sp_file *file);
/* Takes the file at *@link off the list, and frees it. */
void sp_files_remove(struct sp_files *files, struct sp_file **link);
/* Opens anew the file that a copy stands for, which thread @tid has at @mapping; or returns -1. */
int sp_file_open_original(const struct stackpulse_mapping *mapping, uint32_t tid);
void sp_files_free(struct sp_files *files);

/* @path is from the kernel. */
bool sp_file_has_path(const struct sp_file *file, const char *path);

/* For tdestroy(), where a tree does not own its keys. */
static inline void sp_keep(void *key)
{
	(void)key;
}

static inline struct sp_file *sp_file_of(const struct stackpulse_mapping *mapping)
{
	return (struct sp_file *)mapping->file;
}

/* Rather than a library, in a process that runs @exe. */
static inline bool sp_file_is_program(const struct sp_file *file, const char *exe)
{
	return file->labels.is_executable || !strcmp(file->public.path, exe);
}
