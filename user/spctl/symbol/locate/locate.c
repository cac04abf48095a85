// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the file that has a given build ID. */
#include <fcntl.h>
#include <link.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/host/fd.h"
#include "common/host/target_file.h"
#include "symbol/budget.h"

bool image_has_build_id(const struct elf_image *image, const struct symbol_build_id *id)
{
	return image->build_id_size == id->size && !memcmp(image->build_id, id->bytes, id->size);
}

bool image_has_dwarf(const struct elf_image *image)
{
	return image &&
	       (elf_image_has(image, ".debug_info") || elf_image_has(image, ".zdebug_info"));
}

/* Paths come from other people's files: opening a FIFO would block, and a device might act. */
static int reopen_if_regular(int handle)
{
	struct stat status;
	int fd = handle >= 0 && !fstat(handle, &status) && S_ISREG(status.st_mode)
			 ? sp_reopen(handle)
			 : -1;

	sp_close(handle);
	return fd;
}

/* A link in /proc would let in by rights that a change of user leaves us. */
static int open_as_target(int root_fd, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_NO_MAGICLINKS |
					   (root_fd < 0 ? 0 : RESOLVE_IN_ROOT) };

	return reopen_if_regular(
		syscall(SYS_openat2, root_fd < 0 ? AT_FDCWD : root_fd, path, &how, sizeof(how)));
}

int open_regular(struct seeker seeker, const char *path)
{
	if (seeker.root_fd < 0 && !seeker.rights->uid)
		return reopen_if_regular(open(path, O_PATH | O_CLOEXEC));
	return budget_open(seeker.rights, open_as_target, seeker.root_fd, path);
}

struct located located_from(int fd)
{
	struct located file = { fd, fd >= 0 ? elf_image_open(fd) : NULL };

	if (!file.image)
		located_close(&file);
	return file;
}

struct located locate_file(struct seeker seeker, const char *path, const struct symbol_build_id *id)
{
	struct located file =
		located_from(strcmp(path, "[vdso]") ? open_regular(seeker, path) : sp_open_vdso());

	if (file.image && (!id->size || !image_has_build_id(file.image, id)))
		located_close(&file);
	return file;
}

struct located locate_in_tree(struct seeker seeker, const char *dir,
			      const struct symbol_build_id *id)
{
	g_autofree char *hex = symbol_build_id_text(id);
	g_autofree char *path =
		g_strdup_printf("%s/.build-id/%.2s/%s.debug", dir, hex, hex + (id->size ? 2 : 0));

	return locate_file(seeker, path, id);
}

void located_close(struct located *file)
{
	elf_image_close(file->image);
	sp_close(file->fd);
	*file = NOT_LOCATED;
}

int symbol_open_binary(const char *path, const struct symbol_build_id *id)
{
	struct located file;

	if (!id)
		return open_regular(AS_OPERATOR, path);
	file = locate_file(AS_OPERATOR, path, id);
	if (!file.image)
		file = locate_in_debug_dirs(id, true);
	elf_image_close(file.image);
	return file.fd;
}
