/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A target's files say where their debug files are, so those are opened as the target would. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define RIGHTS_MAX_GROUPS 32
#define NOBODY 65534
/* A user may have any number of ids from here on, so they count as one. */
#define FIRST_SUBORDINATE_ID 100000

/* All zeros is root's. */
struct rights {
	uid_t uid;
	gid_t gid;
	size_t group_count;
	gid_t groups[RIGHTS_MAX_GROUPS];
};

/* Those of process @pid; or root's, if it is gone. */
struct rights rights_of_process(uint32_t pid);

/* Gives root's @rights to the owner of @fd, who has chosen its links. */
void rights_yield_to_owner(struct rights *rights, int fd);

/* Calls @opener with this thread's access to files cut down to @rights. Returns its result, or -1.
 */
int rights_open(const struct rights *rights, int (*opener)(int root_fd, const char *path),
		int root_fd, const char *path);
