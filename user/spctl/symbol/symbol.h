/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns addresses into names. They come in batches, so that each table is read only once. */
#pragma once

#include <stdio.h>

#include "base/batch.h"
#include "elf/image.h"
#include "symbol/rights.h"

#define SYMBOL_KALLSYMS "/proc/kallsyms"
#define SYMBOL_MODULES "/sys/module"
#define SYMBOL_NO_SPLIT_UNIT                                                 \
	"its inlined frames are in .dwo or .dwp files that were not found; " \
	"name their folder with `spctl report --debug-dir`"

/*
 * For a recorder that runs on. From now on, the memory and time of its naming children, and the
 * names that it keeps, count against the budget, each for the owner of the file at @fd. The
 * children do without @lent_bytes, which the recorder needs itself.
 */
void symbol_keep_to_budget(uint64_t lent_bytes);
void symbol_batch_charge_to(struct symbol_batch *batch, int fd);

/* In a child of @parent that is to read the file at @fd: limits its time and memory. */
void symbol_confine_child(int fd, pid_t parent);

/* These carry the lines of a range of queries, and the problem, to a process that has the same. */
void symbol_send_names(FILE *out, const struct symbol_batch *batch, size_t first, size_t end);
bool symbol_receive_names(FILE *in, struct symbol_batch *batch, size_t first, size_t end);

/* Adds a folder to search for debug files: as a .build-id tree, and then file by file. */
void symbol_add_debug_dir(const char *dir);

/* A binary that is open, with what was opened for it while that could be reached; or else -1. */
struct symbol_source {
	int fd, debug_fd, supplement_fd;
	const char *path;
	struct symbol_build_id id;
	struct rights rights;
};

/*
 * Opens the separate debug file of @source, whose contents are @image. It is sought by build ID and
 * debuglink under @root_fd (-1 for none), and then here; never on the network.
 */
void symbol_open_debug_file(struct symbol_source *source, const struct elf_image *image,
			    int root_fd);

/*
 * Opens the binary with the build ID @id, at @path or in the debug folders, or returns -1. For a
 * NULL @id, any regular file at @path will do.
 */
int symbol_open_binary(const char *path, const struct symbol_build_id *id);

/* Whether a debug folder has a file with this build ID. */
bool symbol_debug_dirs_have(const struct symbol_build_id *id);

/* Whether one has any .dwo or .dwp file. */
bool symbol_debug_dirs_have_split_files(void);

/*
 * Call it before forking children that name, so that they share debuginfod's limits and answers.
 * Returns whether there are servers to ask.
 */
bool symbol_prepare_servers(void);

/* For the user, why a server gave no answer to this process or a child. NULL except once. */
const char *symbol_take_server_problem(void);

/*
 * Notes which modules and BPF programs exist, without reading kallsyms. Call it before sampling
 * starts: only code that has been in place ever since is named, besides the kernel proper.
 */
void symbol_note_kernel_code(const char *modules_dir);

/* Whether any has come or gone since. */
bool symbol_kernel_code_changed(void);

/* What a recording says of a file that may be gone. The path "[vdso]" is this process's vDSO. */
struct symbol_file {
	const char *path;
	struct symbol_build_id id;
	const struct elf_segment *segments;
	size_t segment_count;
	bool needs_debug_file; /* the file's own tables have been tried already */
	struct rights rights;
};

/*
 * A batch is named by one call of these. Each returns false if it had nothing to look in: no ELF
 * file with that build ID, or no kernel addresses. They fork, and may wait for debuginfod, so they
 * are for when sampling has stopped.
 */
bool symbol_name_fds(struct symbol_batch *batch, const struct symbol_source *source);
bool symbol_name_file(struct symbol_batch *batch, const struct symbol_file *file);
bool symbol_name_kernel(struct symbol_batch *batch, const char *kallsyms_path);
