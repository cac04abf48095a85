// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <mntent.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "error.h"

struct sp_cgroup {
	uint64_t id;
	bool checked; /* against the file system: the kernel's path ignores our cgroup namespace */
	bool used;
	LIST_ENTRY(sp_cgroup) link;
	char path[];
};

static bool find_mount(char root[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char line[2 * PATH_MAX];
	struct mntent entry;

	*root = '\0';
	while (mounts && !*root && getmntent_r(mounts, &entry, line, sizeof(line)))
		if (!strcmp(entry.mnt_type, "cgroup2"))
			snprintf(root, PATH_MAX, "%s", entry.mnt_dir);
	if (mounts)
		endmntent(mounts);
	return *root;
}

int sp_cgroup_open_root(struct stackpulse_error *error)
{
	char root[PATH_MAX];
	int fd = find_mount(root) ? open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;

	return fd >= 0 ? fd
		       : sp_fail(error, ENOENT,
				 "no cgroup2 file system is mounted; mount one, or attach by pid");
}

/* What follows @prefix, if that is @path's first components. */
static const char *skip_folder(const char *path, const char *prefix)
{
	size_t length = strlen(prefix);

	return !strncmp(path, prefix, length) && strchr("/", path[length]) ? path + length : path;
}

char *sp_cgroup_normalise(const char *path)
{
	char root[PATH_MAX], *plain = malloc(strlen(path) + 1), *end = plain;

	if (!plain)
		return NULL;
	/* A line of /proc/PID/cgroup, or a folder in the mount. */
	if (find_mount(root))
		path = skip_folder(skip_folder(path, "0::"), root);
	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = strcspn(path, "/");
		if (length == 2 && !strncmp(path, "..", 2)) {
			end = memrchr(plain, '/', end - plain) ?: plain;
		} else if (length > 1 || (length && *path != '.')) {
			if (end > plain)
				*end++ = '/';
			end = mempcpy(end, path, length);
		}
	}
	*end = '\0';
	return plain;
}

static int compare_ids(const void *left, const void *right)
{
	const struct sp_cgroup *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static struct sp_cgroup *find(struct sp_cgroups *cgroups, uint64_t id)
{
	struct sp_cgroup **slot =
		tfind(&(struct sp_cgroup){ .id = id }, &cgroups->by_id, compare_ids);

	return slot ? *slot : NULL;
}

static void drop(struct sp_cgroups *cgroups, struct sp_cgroup *cgroup)
{
	tdelete(cgroup, &cgroups->by_id, compare_ids);
	LIST_REMOVE(cgroup, link);
	cgroups->last = NULL;
	free(cgroup);
}

static void add(struct sp_cgroups *cgroups, uint64_t id, const char *path, bool checked)
{
	struct sp_cgroup *cgroup = find(cgroups, id);
	size_t size = strlen(path) + 1;

	if (cgroup && cgroup->checked)
		return;
	if (cgroup)
		drop(cgroups, cgroup);
	cgroup = malloc(sizeof(*cgroup) + size);
	if (!cgroup)
		return;
	*cgroup = (struct sp_cgroup){ .id = id, .checked = checked, .used = true };
	memcpy(cgroup->path, path, size);
	if (tsearch(cgroup, &cgroups->by_id, compare_ids))
		LIST_INSERT_HEAD(&cgroups->all, cgroup, link);
	else
		free(cgroup);
}

void sp_cgroups_note(struct sp_cgroups *cgroups, uint64_t id, const char *path)
{
	add(cgroups, id, path, false);
}

static void add_all(struct sp_cgroups *cgroups, char *root)
{
	FTS *tree = fts_open((char *[]){ root, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
	const FTSENT *entry;

	while (tree && (entry = fts_read(tree)))
		if (entry->fts_info == FTS_D)
			add(cgroups, entry->fts_ino,
			    entry->fts_level ? entry->fts_path + strlen(root) : "/", true);
	if (tree)
		fts_close(tree);
}

static bool is_there(const char *root, const struct sp_cgroup *cgroup)
{
	char path[2 * PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s%s", root, cgroup->path);
	return !stat(path, &status) && status.st_ino == cgroup->id;
}

/* Searches at most once for each id. */
static struct sp_cgroup *look_up(struct sp_cgroups *cgroups, uint64_t id)
{
	struct sp_cgroup *cgroup = find(cgroups, id);
	char root[PATH_MAX];

	if (cgroup && cgroup->checked)
		return cgroup;
	if (find_mount(root) && !(cgroup && is_there(root, cgroup)))
		add_all(cgroups, root);
	if (!find(cgroups, id))
		add(cgroups, id, "", true);
	cgroup = find(cgroups, id);
	if (cgroup)
		cgroup->checked = true;
	return cgroup;
}

const char *sp_cgroups_path(struct sp_cgroups *cgroups, uint64_t id)
{
	if (cgroups->last && cgroups->last->id == id)
		return cgroups->last->path;
	cgroups->last = id ? look_up(cgroups, id) : NULL;
	if (!cgroups->last)
		return "";
	cgroups->last->used = true;
	return cgroups->last->path;
}

void sp_cgroups_sweep(struct sp_cgroups *cgroups)
{
	struct sp_cgroup *cgroup, *next;

	cgroups->last = NULL;
	for (cgroup = LIST_FIRST(&cgroups->all); cgroup; cgroup = next) {
		next = LIST_NEXT(cgroup, link);
		if (cgroup->used)
			cgroup->used = false;
		else
			drop(cgroups, cgroup);
	}
}

void sp_cgroups_free(struct sp_cgroups *cgroups)
{
	while (!LIST_EMPTY(&cgroups->all))
		drop(cgroups, LIST_FIRST(&cgroups->all));
}
