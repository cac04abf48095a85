// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "file.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/host/fd.h"
#include "common/host/target_file.h"
#include "common/limits/discard.h"
#include "common/limits/helper.h"
#include "common/search.h"
#include "copy.h"
#include "lib/probes/registry.h"
#include "lib/source/sideband.h"

/* A loader leaves a few, but the target could make thousands. */
#define MAX_PIECES 16

static int compare_inodes(const void *left, const void *right)
{
	const struct sp_file *a = left, *b = right;

	if (a->inode != b->inode)
		return a->inode < b->inode ? -1 : 1;
	if (a->superseded != b->superseded)
		return a->superseded - b->superseded;
	if (a->subvolume != b->subvolume)
		return a->subvolume < b->subvolume ? -1 : 1;
	return (a->device > b->device) - (a->device < b->device);
}

static bool has_generation(int fd, uint32_t expected)
{
	unsigned long generation = 0;

	return !expected || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
	       (uint32_t)generation == expected;
}

static bool is_on(int fd, long file_system)
{
	struct statfs status;

	return !fstatfs(fd, &status) && status.f_type == file_system;
}

/* Subvolumes and snapshots repeat inode numbers, and mappings give them all one device. */
static dev_t subvolume_of(int fd)
{
	struct stat status;

	return fd >= 0 && is_on(fd, BTRFS_SUPER_MAGIC) && !fstat(fd, &status) ? status.st_dev : 0;
}

/*
 * Opens @path if it is the file that was mapped. Overlayfs and btrfs give stat() another device
 * than the mapping has, and overlayfs may tag the inode number's high bits. Once it has copied a
 * file up, as after chmod, stat() keeps the old number and only a mapping shows the new one.
 */
static int open_checked(const char *path, const struct sp_area *area)
{
	/* O_PATH first: the target chooses what is there, and opening a device or a FIFO acts. */
	SP_AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	SP_AUTO_CLOSE int fd = -1;
	struct stat status;
	bool same_number;

	if (handle < 0 || fstat(handle, &status) || !S_ISREG(status.st_mode))
		return -1;
	same_number = (uint32_t)status.st_ino == (uint32_t)area->inode;
	if (same_number || is_on(handle, OVERLAYFS_SUPER_MAGIC))
		fd = sp_reopen(handle);
	if (fd < 0 || !(same_number ? has_generation(fd, area->inode_generation)
				    : sp_sideband_would_report(fd, area)))
		return -1;
	return sp_steal_fd(&fd);
}

static int open_in_root_of(uint32_t tid, const struct sp_area *area)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "/proc/%u/root%s", tid, area->path);
	return open_checked(path, area);
}

/* The loader trims and splits its first mapping, after which the name that it had is gone. */
static int open_any_piece(uint32_t tid, const struct sp_area *area)
{
	const struct dirent *entry;
	char path[NAME_MAX + 32];
	DIR *mappings;
	int fd = -1, pieces = 0;

	snprintf(path, sizeof(path), "/proc/%u/map_files", tid);
	mappings = opendir(path);
	if (!mappings)
		return -1;
	while (fd < 0 && pieces < MAX_PIECES && (entry = readdir(mappings))) {
		if (strtoull(entry->d_name, NULL, 16) - area->start >= area->end - area->start)
			continue;
		snprintf(path, sizeof(path), "/proc/%u/map_files/%s", tid, entry->d_name);
		fd = open_checked(path, area);
		pieces++;
	}
	closedir(mappings);
	return fd;
}

/* The mapping itself reaches deleted files; the paths still work once the process is gone. */
static int open_mapped(uint32_t tid, const struct sp_area *area, bool *by_mapping)
{
	char path[80];
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, area->start,
		 area->end);
	fd = open_checked(path, area);
	*by_mapping = fd >= 0;
	if (fd >= 0)
		return fd;
	fd = open_in_root_of(tid, area);
	if (fd < 0) {
		fd = open_any_piece(tid, area);
		*by_mapping = fd >= 0;
	}
	if (fd < 0 && area->relative)
		fd = open_in_root_of(area->relative, area);
	return fd >= 0 ? fd : open_checked(area->path, area);
}

struct search {
	uint32_t tid;
	struct sp_area area;
	bool needs_proof, by_mapping;
	char path[PATH_MAX];
};

/* The target chooses where its paths lead, and could have them lead to a file that it cannot read.
 */
static int run_search(void *job)
{
	struct search *search = job;
	const struct sp_area *area = &search->area;
	struct stat status;
	int fd;

	search->area.path = search->path;
	fd = open_mapped(search->tid, area, &search->by_mapping);
	if (fd < 0 || search->by_mapping || !search->needs_proof ||
	    (!fstat(fd, &status) && status.st_dev == area->device &&
	     status.st_ino == area->inode) ||
	    sp_sideband_would_report(fd, area))
		return fd;
	close(fd);
	return -1;
}

static int open_for_target(struct search *search)
{
	snprintf(search->path, sizeof(search->path), "%s", search->area.path);
	return sp_target_file_open(run_search, search, sizeof(*search));
}

static struct sp_file *add_file(struct sp_files *files, const char *path)
{
	size_t length = sp_path_length(path, strlen(path));
	struct sp_file *file = calloc(1, sizeof(*file) + length + 1);

	if (!file)
		return NULL;
	file->public.path = strncat((char *)(file + 1), path, length);
	file->public.fd = -1;
	file->public.index = files->next_index++;
	file->older = files->newest;
	files->newest = file;
	files->sweep_due = true;
	return file;
}

static struct sp_file *get_fileless(struct sp_files *files, const char *name)
{
	bool is_vdso = !strcmp(name, "[vdso]");
	struct sp_file **file = is_vdso ? &files->vdso : &files->anonymous;

	if (*file)
		return *file;
	*file = add_file(files, is_vdso ? name : "[anon]");
	if (*file && is_vdso)
		(*file)->public.fd = sp_open_vdso();
	else if (*file)
		(*file)->public.anonymous = (*file)->may_be_copy = true;
	return *file;
}

/*
 * Holding a file keeps its inode number from being reused, but not from being overwritten. A JIT's
 * file changes all the time, and is no other program for that.
 */
static bool is_new_program(const struct sp_file *file)
{
	char magic[SELFMAG];
	struct stat status;

	return !fstat(file->public.fd, &status) &&
	       memcmp(&status.st_mtim, &file->modified, sizeof(file->modified)) != 0 &&
	       pread(file->public.fd, magic, SELFMAG, 0) == SELFMAG &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

/* Without privileges, memory that has an inode but no path cannot be opened. */
static bool names_memory(const char *path)
{
	static const char *const prefixes[] = { "/memfd:", "/anon_hugepage", "/dev/zero",
						"/SYSV",   "/dev/shm/",	     "/dev/hugepages/" };

	for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

static void inspect(const struct sp_files *files, struct sp_file *file)
{
	int fd = file->public.fd;
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		file->may_be_copy = names_memory(file->public.path);
		return;
	}
	file->modified = status.st_mtim;
	file->changed = status.st_ctim;
	file->size = status.st_size;
	file->on_overlayfs = is_on(fd, OVERLAYFS_SUPER_MAGIC);
	/* What is on a disk, and only lacks its section headers, is still a program. */
	file->may_be_copy =
		!sp_load_segments_read(fd, &file->segments) &&
		(!file->segments.count || !status.st_nlink || is_on(fd, HUGETLBFS_MAGIC));
	sp_linking_read(&file->linking, fd);
	if (!files->without_labels)
		sp_label_symbol_find(fd, &file->labels);
}

static struct sp_file *find_inode(const struct sp_files *files, const struct sp_area *area,
				  dev_t subvolume, bool superseded)
{
	const struct sp_file key = { .device = area->device,
				     .subvolume = subvolume,
				     .inode = area->inode,
				     .superseded = superseded };

	return sp_tree_find(&key, &files->by_inode, compare_inodes);
}

/* A new file steals *@fd. */
static struct sp_file *add_inode(struct sp_files *files, const struct sp_area *area, int *fd,
				 bool superseded)
{
	struct sp_file **slot, *file = NULL;
	struct sp_claim claim = { 0 };

	if (!sp_work_was_refused() && sp_target_file_claim(&claim, area->path))
		file = add_file(files, area->path);
	if (!file) {
		sp_claim_release(&claim);
		return NULL;
	}
	file->claim = claim;
	file->device = area->device;
	file->subvolume = subvolume_of(*fd);
	file->inode = area->inode;
	file->superseded = superseded;
	file->public.fd = sp_steal_fd(fd);
	inspect(files, file);
	if (files->probes)
		sp_probes_on_file(files->probes, file);
	slot = tsearch(file, &files->by_inode, compare_inodes);
	if (slot)
		*slot = file;
	return file;
}

bool sp_file_has_path(const struct sp_file *file, const char *path)
{
	size_t length = sp_path_length(path, strlen(path));

	return !strncmp(file->public.path, path, length) && !file->public.path[length];
}

/* Unlinking changes a file's status too, but a mapping that was there all along needs no such
 * proof. */
static bool is_unchanged(const struct sp_file *file, int fd, bool was_mapped_since)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_size == file->size &&
	       !memcmp(&status.st_mtim, &file->modified, sizeof(file->modified)) &&
	       (was_mapped_since ||
		!memcmp(&status.st_ctim, &file->changed, sizeof(file->changed)));
}

static bool is_held(const struct sp_file *file)
{
	return file && file->public.fd >= 0 && !file->public.is_copy && !is_new_program(file);
}

static struct sp_file *in_use(struct sp_file *file)
{
	file->public.unmapped = false;
	file->unmapped_at = 0;
	return file;
}

/* Once a file is no longer held, its inode number may pass to another. May steal *@fd. */
static struct sp_file *recognise_or_add(struct sp_files *files, struct sp_file *known,
					const struct sp_area *area, int *fd)
{
	if (!known || !(known->closed || known->public.is_copy) || !is_unchanged(known, *fd, false))
		return add_inode(files, area, fd, false);
	if (known->closed && !sp_target_file_claim(&known->claim, area->path))
		return NULL;
	if (known->closed)
		known->public.fd = sp_steal_fd(fd);
	known->closed = false;
	files->sweep_due = true;
	return in_use(known);
}

static int open_proven(const struct sp_files *files, uint32_t tid, const struct sp_area *area)
{
	bool has_only_its_rights = files->without_labels && geteuid();

	return open_for_target(
		&(struct search){ .tid = tid, .area = *area, .needs_proof = !has_only_its_rights });
}

struct sp_file *sp_files_get(struct sp_files *files, uint32_t tid, const struct sp_area *area)
{
	struct sp_file *known;
	dev_t subvolume;
	SP_AUTO_CLOSE int fd = -1;

	if (!area->inode)
		return get_fileless(files, area->path);
	known = find_inode(files, area, 0, false);
	if (is_held(known))
		return in_use(known);
	fd = open_proven(files, tid, area);
	subvolume = subvolume_of(fd);
	if (subvolume) {
		known = find_inode(files, area, subvolume, false);
		if (is_held(known))
			return in_use(known);
	}
	/* A scan may meet the mapping that the copy was made for, or the inode's next program. */
	if (known && known->public.is_copy && !known->public.unmapped && area->executable &&
	    (fd < 0 ? sp_file_has_path(known, area->path) : is_unchanged(known, fd, true)))
		return known;
	if (fd < 0 && known && known->public.fd < 0 && !known->closed &&
	    sp_file_has_path(known, area->path))
		return known;
	return recognise_or_add(files, known, area, &fd);
}

int sp_file_open_original(const struct stackpulse_mapping *mapping, uint32_t tid)
{
	const struct sp_file *file = sp_file_of(mapping);
	const struct sp_area area = { .start = mapping->start,
				      .end = mapping->end,
				      .device = file->device,
				      .inode = file->inode,
				      .path = file->public.path };
	struct search search = { .tid = tid, .area = area };
	SP_AUTO_CLOSE int fd = open_for_target(&search);

	return fd >= 0 && is_unchanged(file, fd, search.by_mapping) ? sp_steal_fd(&fd) : -1;
}

struct sp_file *sp_files_get_superseded(struct sp_files *files, const struct sp_area *area)
{
	return find_inode(files, area, 0, true) ?: add_inode(files, area, &(int){ -1 }, true);
}

/* Only a regular file can be run. */
static int open_program(void *link)
{
	return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

struct sp_file *sp_files_get_executable(struct sp_files *files, uint32_t tid)
{
	char link[32], path[PATH_MAX] = "";
	struct sp_area area = { .path = path };
	struct sp_file *known;
	struct stat status;
	SP_AUTO_CLOSE int fd = -1;

	snprintf(link, sizeof(link), "/proc/%u/exe", tid);
	fd = sp_helper_readlink(link, path, sizeof(path) - 1) > 0
		     ? sp_target_file_open(open_program, link, sizeof(link))
		     : -1;
	if (fd < 0)
		return NULL;
	fstat(fd, &status);
	area.device = status.st_dev;
	area.inode = status.st_ino;
	known = find_inode(files, &area, subvolume_of(fd), false);
	return is_held(known) ? in_use(known) : recognise_or_add(files, known, &area, &fd);
}

void sp_files_release(struct sp_files *files, const struct stackpulse_file *const *kept,
		      size_t count)
{
	size_t held = 0;

	for (struct sp_file *file = files->newest; file; file = file->older) {
		held += file->pinned && file->public.unmapped;
		file->pinned = false;
	}
	for (size_t i = 0; i < count; i++) {
		((struct sp_file *)kept[i])->pinned = true;
		held -= kept[i]->unmapped;
	}
	files->sweep_due |= held != 0;
}

bool sp_files_is_current(const struct sp_files *files, const struct sp_file *file)
{
	return sp_tree_find(file, &files->by_inode, compare_inodes) == file;
}

void sp_files_remove(struct sp_files *files, struct sp_file **link)
{
	struct sp_file *file = *link;

	if (sp_files_is_current(files, file))
		tdelete(file, &files->by_inode, compare_inodes);
	sp_file_forget_copy(files, file);
	*link = file->older;
	sp_user_data_clear(&file->user);
	if (file->variables)
		file->variables->release(file->variables);
	free(file->interpreter);
	if (files->probes)
		sp_probes_let_go(files->probes, file->probed);
	if (file->public.fd >= 0)
		sp_discard_file(file->public.fd);
	sp_claim_release(&file->claim);
	free(file);
}

void sp_files_free(struct sp_files *files)
{
	while (files->newest)
		sp_files_remove(files, &files->newest);
}
