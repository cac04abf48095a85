// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* For LD_PRELOAD: delays each fstat() of a perf map, as a busy machine may. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int fstat(int fd, struct stat *buf)
{
	char link[32], path[64] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, "/tmp/perf-"))
		usleep(5000);
	return fstatat(fd, "", buf, AT_EMPTY_PATH);
}
