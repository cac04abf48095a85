/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A stretch of a file that takes memory only where it is looked at. It is no mapping of the file,
 * whose owner could shrink it and so kill us with SIGBUS.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ELF_WINDOW_BLOCK (4 << 10)

/* All zeros is an empty one. */
struct elf_window {
	uint8_t *bytes;
	uint64_t size;
	size_t memory; /* that it takes by now */
	int fd;
	uint64_t offset;
	bool *loaded; /* for each block; NULL if all are */
};

/* Borrows @fd. What lies beyond the file's end reads as zeros. */
bool elf_window_open(struct elf_window *window, int fd, uint64_t offset, uint64_t size);
/* Takes over @bytes, which are from g_malloc(). */
void elf_window_adopt(struct elf_window *window, uint8_t *bytes, size_t size);
void elf_window_close(struct elf_window *window);

void elf_window_load(struct elf_window *window, uint64_t at, uint64_t size);

/* NULL unless all @size bytes lie within it. They stay in place until it is closed. */
static inline const uint8_t *elf_window_at(struct elf_window *window, uint64_t at, uint64_t size)
{
	if (at >= window->size || size > window->size - at)
		return NULL;
	if (window->loaded && (!window->loaded[at / ELF_WINDOW_BLOCK] ||
			       at % ELF_WINDOW_BLOCK + size > ELF_WINDOW_BLOCK))
		elf_window_load(window, at, size);
	return window->bytes + at;
}
