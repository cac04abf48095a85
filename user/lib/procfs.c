// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define MAX_CMDLINE 4096

struct proc_path {
	char text[48];
};

static struct proc_path proc_path(uint32_t tid, const char *name)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%u/%s", tid, name);
	return path;
}

static bool has_memory(uint32_t tid)
{
	char first;

	return readlink(proc_path(tid, "exe").text, &first, 1) == 1;
}

uint32_t sp_procfs_live_thread(uint32_t pid)
{
	DIR *threads = has_memory(pid) ? NULL : opendir(proc_path(pid, "task").text);
	const struct dirent *entry;

	if (!threads)
		return pid;
	while ((entry = readdir(threads))) {
		uint32_t tid = strtoul(entry->d_name, NULL, 10);

		if (tid && has_memory(tid)) {
			pid = tid;
			break;
		}
	}
	closedir(threads);
	return pid;
}

static bool parse_executable_area(char *line, struct sp_area *area)
{
	unsigned int major, minor;
	char permissions[5];
	int path;

	*area = (struct sp_area){ 0 };
	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &area->start, &area->end, permissions, &area->offset, &major, &minor,
		   &area->inode, &path) != 7)
		return false;
	area->device = makedev(major, minor);
	area->path = line + path;
	return permissions[2] == 'x';
}

bool sp_procfs_each_area(uint32_t tid, void (*visit)(void *data, const struct sp_area *area),
			 void *data)
{
	FILE *maps = fopen(proc_path(tid, "maps").text, "re");
	struct sp_area area;
	size_t capacity = 0;
	char *line = NULL;
	bool whole;

	if (!maps)
		return false;
	while (getline(&line, &capacity, maps) > 0)
		if (parse_executable_area(line, &area))
			visit(data, &area);
	/* The list just ends if the process dies meanwhile. */
	whole = !ferror(maps) && has_memory(tid);
	free(line);
	fclose(maps);
	return whole;
}

char *sp_procfs_exe(uint32_t tid)
{
	char target[PATH_MAX];
	ssize_t length = readlink(proc_path(tid, "exe").text, target, sizeof(target));

	return length > 0 ? strndup(target, sp_path_length(target, length)) : NULL;
}

char *sp_procfs_cmdline(uint32_t tid)
{
	int fd = open(proc_path(tid, "cmdline").text, O_RDONLY | O_CLOEXEC);
	char words[MAX_CMDLINE];
	ssize_t length;

	if (fd < 0)
		return NULL;
	length = read(fd, words, sizeof(words));
	close(fd);
	while (length > 0 && !words[length - 1])
		length--;
	for (ssize_t i = 0; i < length; i++)
		if (!words[i])
			words[i] = ' ';
	return length > 0 ? strndup(words, length) : NULL;
}
