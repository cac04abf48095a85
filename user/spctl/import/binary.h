/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A file whose code a profile has addresses in. It is read only if it is the one that ran. */
#pragma once

#include "import/job.h"
#include "symbol/symbol.h"
#include "unwind/file.h"

struct import_binary {
	struct import_job *job;
	struct symbol_source source; /* its descriptors are -1 without the file */
	struct elf_image *image;     /* likewise NULL */
	struct unwind_file *rules;   /* NULL until they are asked for */
	uint32_t file;		     /* in the spool; 0 until it has a frame */
	const char *why_unknown;     /* for one that has neither the file nor a build ID */
};

/* The job's pool owns it. Takes @fd, which may be -1, and borrows @path. */
struct import_binary *import_binary_new(struct import_job *job, const char *path,
					const struct symbol_build_id *id, int fd);

/* Opens the file with that build ID: at @path, in the debug folders or in perf's cache. Or -1. */
int import_binary_find(const char *path, const struct symbol_build_id *id);
/* Where perf's cache would have the file @name of that build. */
char *import_cache_path(const struct symbol_build_id *id, const char *name);

/* Adds one more entry for it to the spool. */
uint32_t import_binary_add_file(const struct import_binary *binary);
uint32_t import_binary_frame(struct import_binary *binary, uint64_t offset);
struct unwind_file *import_binary_rules(struct import_binary *binary);

/* Looks up the frames that it has given out. */
bool import_binary_write_names(struct import_binary *binary);
