// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Perf stores no build IDs in a pipe, with -z, or for a file that only callers lie in. On the
 * machine that was recorded, the file's inode and times can still show that it is the one that ran.
 */
#include <fcntl.h>

#include "common/clock.h"
#include "common/host/fd.h"
#include "common/host/target_file.h"
#include "perf.h"

#define SAME_MOMENT_NS (20 * NS_PER_MS)

/* A later recording links the file into perf's cache, which counts as a change of its status. */
static bool was_last_changed_by_perf(int fd, const struct statx *status)
{
	struct symbol_build_id id = perf_build_id_of(fd);
	g_autofree char *link = import_cache_path(&id, "elf");
	g_autofree char *folder = import_cache_path(&id, ".");
	struct statx linked, made;

	return !statx(AT_FDCWD, link, 0, STATX_INO, &linked) && linked.stx_ino == status->stx_ino &&
	       !statx(AT_FDCWD, folder, 0, STATX_BTIME, &made) && made.stx_mask & STATX_BTIME &&
	       import_ns_of(status->stx_ctime) <= import_ns_of(made.stx_btime) + SAME_MOMENT_NS;
}

/* `cp -p` writes over a file and then sets its time back. A package manager makes a new one. */
static bool has_true_time(const char *path, const struct statx *status)
{
	return (status->stx_mask & STATX_BTIME &&
		import_ns_of(status->stx_mtime) >= import_ns_of(status->stx_btime)) ||
	       (g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, "/usr/local/"));
}

static bool is_unchanged(int fd, const struct perf_file_key *key, uint64_t since_ns)
{
	struct statx status;

	if (!perf_read_status(fd, &status) || !perf_is_same_inode(fd, &status, key))
		return false;
	return import_ns_of(status.stx_ctime) <= since_ns ||
	       (import_ns_of(status.stx_mtime) <= since_ns &&
		import_ns_of(status.stx_btime) <= since_ns && has_true_time(key->path, &status) &&
		was_last_changed_by_perf(fd, &status));
}

int perf_open_unchanged(const struct perf_reader *reader, const struct perf_file_key *key,
			uint64_t time)
{
	SP_AUTO_CLOSE int fd = -1;

	if (!perf_facts_are_local(&reader->facts))
		return -1;
	if (!strcmp(key->path, "[vdso]"))
		return sp_open_vdso();
	fd = symbol_open_binary(key->path, NULL);
	return is_unchanged(fd, key, perf_epoch_ns(reader, time)) ? sp_steal_fd(&fd) : -1;
}
