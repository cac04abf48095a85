// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Perf reads the build IDs of its list when the recording ends, from whatever is at each path by
 * then. On the machine that was recorded, that file can show that it is not the one that was
 * mapped.
 */
#include <fcntl.h>

#include "common/host/fd.h"
#include "perf.h"

/* Times of day, in nanoseconds. */
struct period {
	uint64_t start, mapped, end;
};

static bool is_between(struct statx_timestamp time, uint64_t after, uint64_t until)
{
	return import_ns_of(time) > after && import_ns_of(time) <= until;
}

/* A file gets to a path through a change of one of the folders on the way. */
static bool may_have_moved(const char *path, uint64_t since)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct statx status;

	for (char *end = strchr(folder, 0); end > folder; end = strrchr(folder, '/') ?: folder) {
		*end = 0;
		if (statx(AT_FDCWD, folder, 0, STATX_CTIME, &status) ||
		    import_ns_of(status.stx_ctime) >= since)
			return true;
	}
	return false;
}

/* When it was last written, if that was after its mapping and before perf read it. Otherwise 0. */
static uint64_t rewritten_at(const struct statx *status, const struct period *period)
{
	/* `cp -p` sets the other time back. But perf's link into its cache changes this one too. */
	if (status->stx_nlink == 1 && is_between(status->stx_ctime, period->mapped, period->end))
		return import_ns_of(status->stx_ctime);
	return is_between(status->stx_mtime, period->mapped, period->end)
		       ? import_ns_of(status->stx_mtime)
		       : 0;
}

/* Whether this recording linked the file into the cache. A copy is younger than its folder. */
static bool was_linked(const struct symbol_build_id *id, const struct statx *status,
		       const struct period *period)
{
	g_autofree char *folder = import_cache_path(id, ".");
	struct statx made;

	return !statx(AT_FDCWD, folder, 0, STATX_BTIME, &made) &&
	       made.stx_mask & status->stx_mask & STATX_BTIME &&
	       is_between(made.stx_btime, period->mapped, period->end) &&
	       import_ns_of(status->stx_btime) < import_ns_of(made.stx_btime);
}

/* The cache may still have the file that perf read, when its path has changed again. */
static uint64_t judge_by_cache(const struct perf_file_key *key, const struct symbol_build_id *id,
			       const struct period *period)
{
	g_autofree char *path = import_cache_path(id, "elf");
	SP_AUTO_CLOSE int fd = symbol_open_binary(path, NULL);
	struct statx status;

	if (!perf_read_status(fd, &status))
		return 0;
	if (perf_is_same_inode(fd, &status, key))
		return rewritten_at(&status, period);
	return was_linked(id, &status, period) ? PERF_NEVER : 0;
}

uint64_t perf_listed_id_since(const struct perf_reader *reader, const struct perf_file_key *key,
			      const struct symbol_build_id *id, uint64_t time)
{
	const struct import_input *input = reader->job->input;
	SP_AUTO_CLOSE int fd = -1;
	struct symbol_build_id present;
	struct period period;
	struct statx status;
	bool is_listed;

	if (!key->inode || !perf_facts_are_local(&reader->facts))
		return 0;
	period.end = input->written_epoch_ns;
	period.mapped = perf_epoch_ns(reader, time ?: reader->job->counters.time_ns);
	period.start = MIN(input->created_epoch_ns ?: period.mapped, period.mapped);
	period.mapped = time ? period.mapped : period.start;

	fd = symbol_open_binary(key->path, NULL);
	if (!perf_read_status(fd, &status))
		return judge_by_cache(key, id, &period);
	present = perf_build_id_of(fd);
	is_listed = !memcmp(&present, id, sizeof(*id));
	if (perf_is_same_inode(fd, &status, key)) {
		if (is_listed)
			return rewritten_at(&status, &period);
		/* Perf read another file of this path, such as a container's. */
		if (import_ns_of(status.stx_ctime) <= period.mapped)
			return PERF_NEVER;
	} else if (is_listed && import_ns_of(status.stx_btime) <= period.end &&
		   may_have_moved(key->path, period.start)) {
		return PERF_NEVER;
	}
	return judge_by_cache(key, id, &period);
}
