// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/jit_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000LL
/* Files are stamped by a clock that lags by up to a tick. */
#define TICK_NS 10000000
/* Parsing more at once would keep the rings waiting. */
#define MAX_ROUND_SIZE (8 << 20)
#define START_TIME_FIELD 22

static int64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static int64_t wall_time(clockid_t clock, uint64_t time_ns)
{
	struct timespec now, wall;

	clock_gettime(clock, &now);
	clock_gettime(CLOCK_REALTIME, &wall);
	return nanoseconds(wall) - nanoseconds(now) + (int64_t)time_ns;
}

static char *read_proc(uint32_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

/* The last number on the line of /proc/PID/status that begins with @key. */
static bool last_of(const char *status, const char *key, uint32_t *number)
{
	const char *line = status ? strstr(status, key) : NULL;
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;

	if (tab)
		*number = g_ascii_strtoull(tab, NULL, 10);
	return tab;
}

/* On the wall clock; INT64_MAX if the process is gone. */
static int64_t start_time(uint32_t pid)
{
	g_autofree char *text = read_proc(pid, "stat");
	const char *field = text ? strrchr(text, ')') : NULL;

	for (int i = 2; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return INT64_MAX;
	return wall_time(CLOCK_BOOTTIME, g_ascii_strtoull(field, NULL, 10) *
						 (NS_PER_SECOND / sysconf(_SC_CLK_TCK)));
}

void jit_file_open(struct jit_file *file, uint32_t pid, uint64_t began_ns, uint64_t seen_ns)
{
	g_autofree char *status = read_proc(pid, "status");
	g_autofree char *folder = g_strdup_printf("/proc/%u/root/tmp", pid);
	uint32_t own_pid = pid;
	int64_t started;

	*file = (struct jit_file){ .folder = -1, .fd = -1 };
	last_of(status, "\nNSpid:", &own_pid);
	if (!last_of(status, "\nUid:", &file->owner))
		return;
	snprintf(file->name, sizeof(file->name), "perf-%u.map", own_pid);
	file->folder = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	/* Last, so that it shows if the pid had passed to another process before any of that. */
	started = start_time(pid);
	if (started > wall_time(CLOCK_MONOTONIC, seen_ns))
		jit_file_close(file);
	file->not_before_ns = MAX(started, wall_time(CLOCK_MONOTONIC, began_ns)) - TICK_NS;
}

void jit_file_close(struct jit_file *file)
{
	if (file->folder >= 0)
		close(file->folder);
	if (file->fd >= 0)
		close(file->fd);
	file->folder = file->fd = -1;
}

static const char *refuse(const struct jit_file *file, const struct stat *status)
{
	if (!S_ISREG(status->st_mode) || status->st_nlink > 1)
		return "is a link, or not a regular file";
	if (status->st_uid && status->st_uid != file->owner)
		return "belongs neither to the process's user nor to root";
	if (nanoseconds(status->st_mtim) < file->not_before_ns)
		return "is older than the program";
	return NULL;
}

/* O_PATH first, since opening a device or a FIFO acts. */
static void open_map(struct jit_file *file)
{
	int handle = openat(file->folder, file->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	g_autofree char *again = NULL;
	struct stat status;

	if (handle < 0)
		return;
	file->refusal = fstat(handle, &status) ? "cannot be examined" : refuse(file, &status);
	again = g_strdup_printf("/proc/self/fd/%d", handle);
	if (!file->refusal)
		file->fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
}

bool jit_file_read(struct jit_file *file, struct jit_map *map)
{
	char bytes[1 << 16];
	struct stat status;

	if (file->fd < 0 && file->folder >= 0)
		open_map(file);
	if (file->fd < 0)
		return true;
	if (!fstat(file->fd, &status) && status.st_size < file->position) {
		file->position = 0;
		jit_map_rewind(map);
	}
	for (size_t total = 0; total < MAX_ROUND_SIZE; total += sizeof(bytes)) {
		ssize_t size = pread(file->fd, bytes, sizeof(bytes), file->position);

		if (size <= 0)
			return true;
		file->position += size;
		jit_map_feed(map, bytes, size);
	}
	return false;
}
