// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds separate debug files on disk. */
#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "symbol/internal.h"

#define SYSTEM_DIR "/usr/lib/debug"
#define CHECKSUMMED_MAX (4ll << 30) /* a sparse file could keep us reading for ever */

static GPtrArray *debug_dirs;

void symbol_add_debug_dir(const char *dir)
{
	if (!debug_dirs)
		debug_dirs = g_ptr_array_new();
	g_ptr_array_add(debug_dirs, g_strdup(dir));
}

static struct located locate_in_tree(int root_fd, const char *dir, const struct symbol_build_id *id)
{
	g_autofree char *hex = symbol_build_id_text(id);
	g_autofree char *path =
		g_strdup_printf("%s/.build-id/%.2s/%s.debug", dir, hex, hex + (id->size ? 2 : 0));

	return locate_file(root_fd, path, id);
}

struct located locate_debug_file(int root_fd, const struct symbol_build_id *id)
{
	struct located file = { -1, NULL };

	for (size_t i = 0; debug_dirs && i < debug_dirs->len && !file.image; i++)
		file = locate_in_tree(-1, debug_dirs->pdata[i], id);
	return file.image ? file : locate_in_tree(root_fd, SYSTEM_DIR, id);
}

static bool has_checksum(int fd, uint32_t expected)
{
	uint8_t block[1 << 16];
	struct stat status;
	uLong sum = 0;
	ssize_t size;

	if (fstat(fd, &status) || status.st_size > CHECKSUMMED_MAX)
		return false;
	for (off_t at = 0; at < status.st_size; at += size) {
		size = pread(fd, block, sizeof(block), at);
		if (size <= 0)
			return false;
		sum = crc32(sum, block, size);
	}
	return sum == expected;
}

/* A build ID proves as much as the checksum does, without reading the file through. */
static bool is_linked(const struct elf_image *image, const struct located *file, uint32_t checksum)
{
	struct symbol_build_id id = symbol_build_id(image->build_id, image->build_id_size);

	/* A link may have the binary's own name, and mean the copy in another folder. */
	if (elf_image_section(file->image, ".gnu_debuglink") &&
	    !elf_image_section(file->image, ".debug_info"))
		return false;
	if (id.size && file->image->build_id_size)
		return image_has_build_id(file->image, &id);
	return has_checksum(file->fd, checksum);
}

static struct located follow_debuglink(const struct elf_image *image, int root_fd, const char *path)
{
	static const char *const places[] = { "%s/%s", "%s/.debug/%s", SYSTEM_DIR "/%s/%s" };
	g_autofree char *dir = g_path_get_dirname(path);
	struct located file = { -1, NULL };
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(image->elf, &checksum);

	if (!name || strchr(name, '/') || path[0] != '/')
		return file;
	for (size_t i = 0; i < G_N_ELEMENTS(places) && !file.image; i++) {
		g_autofree char *candidate = g_strdup_printf(places[i], dir, name);

		file = located_from(open_regular(root_fd, candidate));
		if (file.image && !is_linked(image, &file, checksum))
			located_close(&file);
	}
	return file;
}

int symbol_open_debug_file(const struct elf_image *image, int root_fd, const char *path)
{
	struct symbol_build_id id = symbol_build_id(image->build_id, image->build_id_size);
	struct located file = locate_debug_file(root_fd, &id);

	if (!file.image)
		file = follow_debuglink(image, root_fd, path);
	if (!file.image && root_fd >= 0)
		return symbol_open_debug_file(image, -1, path);
	elf_image_close(file.image);
	return file.fd;
}
