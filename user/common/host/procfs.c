// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "procfs.h"

#include <dirent.h>
#include <errno.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/host/fd.h"
#include "common/limits/helper.h"
#include "common/limits/quota.h"

#define INITIAL_PID_NAMESPACE 0xeffffffcU /* its inode number, which the kernel fixes */
#define MAPS_PIECE_SIZE (64 << 10)

struct proc_path {
	char text[64];
};

static struct proc_path proc_path(uint32_t tid, const char *name)
{
	struct proc_path path;

	snprintf(path.text, sizeof(path.text), "/proc/%u/%s", tid, name);
	return path;
}

bool sp_procfs_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

bool sp_procfs_shows_machine(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == INITIAL_PID_NAMESPACE;
}

/* sysinfo() has only 16 bits for it. */
uint32_t sp_procfs_thread_count(void)
{
	char line[128];
	const char *slash;

	sp_read_file("/proc/loadavg", line, sizeof(line));
	slash = strchr(line, '/');
	return slash ? strtoul(slash + 1, NULL, 10) : 0;
}

uint64_t sp_procfs_busy_ns(void)
{
	uint64_t user = 0, nice = 0, system = 0;
	char text[128];

	sp_read_file("/proc/stat", text, sizeof(text));
	sscanf(text, "cpu %" SCNu64 " %" SCNu64 " %" SCNu64, &user, &nice, &system);
	return (user + nice + system) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

static bool has_memory(uint32_t tid)
{
	char first;

	return sp_helper_readlink(proc_path(tid, "exe").text, &first, 1) == 1;
}

void sp_procfs_each_thread(uint32_t pid, void (*visit)(void *data, uint32_t tid), void *data)
{
	struct dirent **entries;
	int count = scandir(proc_path(pid, "task").text, &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		uint32_t tid = strtoul(entries[i]->d_name, NULL, 10);

		if (tid)
			visit(data, tid);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

void sp_procfs_each_child(uint32_t tid, void (*visit)(void *data, uint32_t pid), void *data)
{
	char name[32];
	unsigned int pid;
	FILE *children;

	snprintf(name, sizeof(name), "task/%u/children", tid);
	children = fopen(proc_path(tid, name).text, "re");
	if (!children)
		return;
	while (fscanf(children, "%u", &pid) == 1)
		visit(data, pid);
	fclose(children);
}

static void note_if_live(void *data, uint32_t tid)
{
	uint32_t *live = data;

	if (!*live && has_memory(tid))
		*live = tid;
}

uint32_t sp_procfs_live_thread(uint32_t pid)
{
	uint32_t live = 0;

	if (!has_memory(pid) && !sp_work_was_refused())
		sp_procfs_each_thread(pid, note_if_live, &live);
	return live ?: pid;
}

bool sp_procfs_has_ended(uint32_t pid)
{
	/* Most have been reaped, which this finds far sooner than three lookups in /proc do. */
	if (kill(pid, 0) && errno == ESRCH)
		return true;
	return !has_memory(sp_procfs_live_thread(pid)) && (errno == ENOENT || errno == ESRCH);
}

size_t sp_read_file(const char *path, char *bytes, size_t size)
{
	SP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd >= 0 ? read(fd, bytes, size - 1) : 0;

	length = MAX(length, 0);
	bytes[length] = '\0';
	return length;
}

int sp_procfs_open(uint32_t tid, const char *name)
{
	return sp_helper_open(proc_path(tid, name).text, O_RDONLY | O_CLOEXEC);
}

size_t sp_procfs_read(uint32_t tid, const char *name, char *bytes, size_t size)
{
	SP_AUTO_CLOSE int fd = sp_procfs_open(tid, name);
	ssize_t length = fd >= 0 ? sp_helper_pread(fd, bytes, size - 1, 0) : 0;

	length = MAX(length, 0);
	bytes[length] = '\0';
	return length;
}

uint32_t sp_read_number(const char *path)
{
	char text[24];

	sp_read_file(path, text, sizeof(text));
	return strtoul(text, NULL, 10);
}

uint32_t sp_procfs_status_id(uint32_t tid, const char *field, uint32_t otherwise)
{
	char status[384];
	const char *line;

	sp_read_file(proc_path(tid, "status").text, status, sizeof(status));
	line = strstr(status, field);
	return line ? strtoul(line + strlen(field), NULL, 10) : otherwise;
}

bool sp_procfs_acts_as(uint32_t pid, uint32_t uid)
{
	struct stat status;

	/* A set-user-ID program keeps the group of whoever runs it. */
	return !stat(proc_path(pid, "").text, &status) && status.st_uid == uid &&
	       (uid || !status.st_gid);
}

uint32_t sp_procfs_process_of(uint32_t tid)
{
	return sp_procfs_status_id(tid, "\nTgid:", 0);
}

bool sp_procfs_comm(uint32_t tid, char name[16])
{
	size_t length = sp_read_file(proc_path(tid, "comm").text, name, 16);

	if (length && name[length - 1] == '\n')
		name[length - 1] = '\0';
	return length;
}

/* Steps over a number and the @separator after it, or sets @text to NULL. */
static uint64_t take_number(char **text, int base, char separator)
{
	uint64_t number = *text ? strtoull(*text, text, base) : 0;

	*text = *text && **text == separator ? *text + 1 : NULL;
	return number;
}

/* Not by sscanf(), which took longer than the kernel does to write the line. */
static bool parse_area(char *line, struct sp_area *area)
{
	const size_t permissions = strlen("rwxp ");
	unsigned int major;

	*area = (struct sp_area){ .start = take_number(&line, 16, '-') };
	area->end = take_number(&line, 16, ' ');
	if (!line || strnlen(line, permissions) < permissions)
		return false;
	area->executable = line[2] == 'x';
	area->shared = line[3] == 's';
	line += permissions;
	area->offset = take_number(&line, 16, ' ');
	major = take_number(&line, 16, ':');
	area->device = makedev(major, take_number(&line, 16, ' '));
	area->inode = take_number(&line, 10, ' ');
	area->path = line ? line + strspn(line, " ") : NULL;
	return line;
}

bool sp_procfs_each_area(uint32_t tid, void (*visit)(void *data, const struct sp_area *area),
			 void *data)
{
	SP_AUTO_CLOSE int maps = sp_procfs_open(tid, "maps");
	char text[MAPS_PIECE_SIZE];
	struct sp_area area;
	size_t kept = 0;
	ssize_t size;

	if (maps < 0)
		return false;
	for (off_t at = 0; (size = sp_helper_pread(maps, text + kept, sizeof(text) - kept, at)) > 0;
	     at += size) {
		char *line = text, *end = text + kept + size, *newline;

		for (; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
			*newline = '\0';
			if (parse_area(line, &area))
				visit(data, &area);
		}
		kept = end - line;
		memmove(text, line, kept);
	}
	/* The list just ends if the process dies meanwhile. */
	return !size && !kept && has_memory(tid);
}

uint64_t sp_procfs_code_size(uint32_t tid)
{
	static const char *const fields[] = { "\nVmExe:", "\nVmLib:" };
	char status[4096];
	const char *line = status;
	uint64_t size = 0;

	sp_read_file(proc_path(tid, "status").text, status, sizeof(status));
	for (size_t i = 0; line && i < sizeof(fields) / sizeof(*fields); i++) {
		line = strstr(line, fields[i]);
		if (line)
			size += strtoull(line + strlen(fields[i]), NULL, 10);
	}
	return size << 10;
}

uint64_t sp_procfs_faults(uint32_t pid)
{
	uint64_t minor = 0, major = 0;
	char text[512];

	sp_procfs_read(pid, "stat", text, sizeof(text));
	sscanf(strrchr(text, ')') ?: "", ") %*s %*s %*s %*s %*s %*s %*s %" SCNu64 " %*s %" SCNu64,
	       &minor, &major);
	return minor + major;
}

uint64_t sp_procfs_auxv(uint32_t tid, uint64_t type)
{
	Elf64_auxv_t entries[64];
	size_t size = sp_procfs_read(tid, "auxv", (char *)entries, sizeof(entries));

	for (size_t i = 0; i < size / sizeof(*entries); i++)
		if (entries[i].a_type == type)
			return entries[i].a_un.a_val;
	return 0;
}

size_t sp_path_length(const char *path, size_t length)
{
	static const char deleted[] = " (deleted)";
	size_t mark = strlen(deleted);

	return length > mark && !memcmp(path + length - mark, deleted, mark) ? length - mark
									     : length;
}

char *sp_procfs_exe(uint32_t tid)
{
	char target[PATH_MAX];
	ssize_t length = sp_helper_readlink(proc_path(tid, "exe").text, target, sizeof(target));

	return length > 0 ? strndup(target, sp_path_length(target, length)) : NULL;
}
