// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What tells a file of this machine from the one that a record names. */
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "perf.h"

bool perf_read_status(int fd, struct statx *status)
{
	return fd >= 0 && !statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, status);
}

bool perf_is_same_inode(int fd, const struct statx *status, const struct perf_file_key *key)
{
	unsigned long generation = 0;

	return (uint32_t)status->stx_ino == (uint32_t)key->inode &&
	       (!key->generation || ioctl(fd, FS_IOC_GETVERSION, &generation) ||
		(uint32_t)generation == (uint32_t)key->generation);
}

struct symbol_build_id perf_build_id_of(int fd)
{
	struct elf_image *image = elf_image_open(fd);
	struct symbol_build_id id = image ? symbol_build_id(image->build_id, image->build_id_size)
					  : (struct symbol_build_id){ 0 };

	elf_image_close(image);
	return id;
}
