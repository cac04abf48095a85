// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "symbol/rights.h"

#include <glib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns how many of the numbers after @key there were room for. */
static size_t read_ids(const char *status, const char *key, uint32_t *ids, size_t room)
{
	const char *next = strstr(status, key);
	size_t count = 0;

	for (next = next ? next + strlen(key) : ""; count < room; count++) {
		next += strspn(next, " \t");
		if (!g_ascii_isdigit(*next))
			break;
		ids[count] = g_ascii_strtoull(next, (char **)&next, 10);
	}
	return count;
}

struct rights rights_of_process(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", pid);
	g_autofree char *status = NULL;
	struct rights rights = { 0 };
	/* The last of each is the one for files. */
	uint32_t uids[4], gids[4];

	if (!g_file_get_contents(path, &status, NULL, NULL) ||
	    read_ids(status, "\nUid:", uids, 4) != 4 || read_ids(status, "\nGid:", gids, 4) != 4)
		return rights;
	rights.uid = uids[3];
	rights.gid = gids[3];
	rights.group_count = read_ids(status, "\nGroups:", rights.groups, RIGHTS_MAX_GROUPS);
	return rights;
}

/* The file's group need not be one of its owner's. */
void rights_yield_to_owner(struct rights *rights, int fd)
{
	struct stat status;

	if (!rights->uid && !fstat(fd, &status))
		*rights = (struct rights){ .uid = status.st_uid, .gid = NOBODY };
}

/* The C library's setgroups() would change every thread. */
static bool become(uid_t uid, gid_t gid, size_t count, const gid_t *groups)
{
	bool has_groups = !syscall(SYS_setgroups, count, groups);

	setfsgid(gid);
	setfsuid(uid);
	return has_groups && (uid_t)setfsuid(-1) == uid && (gid_t)setfsgid(-1) == gid;
}

int rights_open(const struct rights *rights, int (*opener)(int root_fd, const char *path),
		int root_fd, const char *path)
{
	g_autofree gid_t *groups = NULL;
	int count, dumpable, death_signal = 0, fd = -1;

	if (!rights->uid || geteuid())
		return opener(root_fd, path);
	count = getgroups(0, NULL);
	groups = g_new(gid_t, count);
	count = getgroups(count, groups);
	/* A change of identity resets these two. */
	dumpable = prctl(PR_GET_DUMPABLE);
	prctl(PR_GET_PDEATHSIG, &death_signal);

	if (become(rights->uid, rights->gid, rights->group_count, rights->groups))
		fd = opener(root_fd, path);
	become(0, getegid(), count, groups);
	prctl(PR_SET_DUMPABLE, dumpable);
	prctl(PR_SET_PDEATHSIG, death_signal);
	return fd;
}
