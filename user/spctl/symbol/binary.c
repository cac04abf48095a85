// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Names the addresses of one ELF file, from it and from its separate debug file. */
#include <unistd.h>

#include "symbol/internal.h"

static void offsets_to_addresses(struct symbol_batch *batch, const struct elf_image *image)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->queries->len; i++) {
		struct symbol_query query = *symbol_query(batch, i);

		if (elf_image_address(image, query.address, &query.address))
			*symbol_query(batch, kept++) = query;
	}
	g_array_set_size(batch->queries, kept);
	batch_sort(batch);
}

static void name_remainder(struct symbol_batch *batch, const struct elf_symbol *symbols)
{
	g_autofree char *name = NULL;
	const char *mangled = NULL;

	for (size_t i = 0; i < batch->queries->len; i++) {
		if (symbol_query(batch, i)->lines || !symbols[i].name)
			continue;
		if (symbols[i].name != mangled) {
			mangled = symbols[i].name;
			g_free(name);
			name = name_of_symbol(&symbols[i]);
		}
		batch_add_line(batch, i, name, NULL, 0);
	}
}

static void name_image(struct symbol_batch *batch, const struct elf_image *image,
		       int debug_fd, const char *path)
{
	struct located debug =
		located_from(debug_fd >= 0 ? dup(debug_fd) : symbol_open_debug_file(image, -1, path));
	g_autofree struct elf_symbol *symbols = g_new0(struct elf_symbol, batch->queries->len + 1);

	offsets_to_addresses(batch, image);
	symtab_search(image->elf, batch, symbols);
	if (debug.image)
		symtab_search(debug.image->elf, batch, symbols);
	debuginfo_search(debug.image ? debug.image->elf : image->elf, batch, symbols);
	name_remainder(batch, symbols);
	located_close(&debug);
}

bool symbol_name_fd(struct symbol_batch *batch, int fd, const struct symbol_build_id *id)
{
	return symbol_name_fds(batch, fd, -1, "", id);
}

bool symbol_name_fds(struct symbol_batch *batch, int fd, int debug_fd, const char *path,
		     const struct symbol_build_id *id)
{
	struct elf_image *image = elf_image_open(fd);
	/* Even a file that was held open may have been overwritten in place. */
	bool matches = image && image_has_build_id(image, id);

	if (matches)
		name_image(batch, image, debug_fd, path);
	elf_image_close(image);
	return matches;
}

bool symbol_name_path(struct symbol_batch *batch, const char *path,
		      const struct symbol_build_id *id)
{
	struct located file = locate_file(-1, path, id);

	if (!file.image)
		return false;
	name_image(batch, file.image, -1, path);
	located_close(&file);
	return true;
}
