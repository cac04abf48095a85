// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "elf/window.h"

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_READ_AT_ONCE (64 << 10)
/* Address space and page tables are not free either. */
#define RESERVED_PER_CHARGED 32

static void load(struct elf_window *window, uint64_t at, size_t size)
{
	/* It may have failed part of the way. */
	if (pread(window->fd, window->bytes + at, size, (off_t)(window->offset + at)) < 0)
		memset(window->bytes + at, 0, size);
	window->memory += size;
}

bool elf_window_open(struct elf_window *window, int fd, uint64_t offset, uint64_t size)
{
	void *bytes;

	*window = (struct elf_window){ .size = size, .fd = fd, .offset = offset };
	if (size <= MAX_READ_AT_ONCE) {
		window->bytes = g_malloc0(size ?: 1);
		load(window, 0, size);
		return true;
	}
	bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (bytes == MAP_FAILED) {
		window->size = 0;
		return false;
	}
	madvise(bytes, size, MADV_NOHUGEPAGE);
	window->bytes = bytes;
	window->loaded = g_new0(bool, size / ELF_WINDOW_BLOCK + 1);
	window->memory = size / RESERVED_PER_CHARGED;
	return true;
}

void elf_window_adopt(struct elf_window *window, uint8_t *bytes, size_t size)
{
	*window = (struct elf_window){ .bytes = bytes, .size = size, .memory = size };
}

void elf_window_close(struct elf_window *window)
{
	if (window->loaded)
		munmap(window->bytes, window->size);
	else
		g_free(window->bytes);
	g_free(window->loaded);
	*window = (struct elf_window){ 0 };
}

void elf_window_load(struct elf_window *window, uint64_t at, uint64_t size)
{
	for (uint64_t block = at / ELF_WINDOW_BLOCK; block * ELF_WINDOW_BLOCK < at + size;
	     block++) {
		uint64_t start = block * ELF_WINDOW_BLOCK;

		while (block * ELF_WINDOW_BLOCK < at + size && !window->loaded[block])
			window->loaded[block++] = true;
		if (start < block * ELF_WINDOW_BLOCK)
			load(window, start, MIN(block * ELF_WINDOW_BLOCK, window->size) - start);
	}
}
