/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads a target's memory through /proc, which unlike process_vm_readv() waits for no userfaultfd.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It stays with the image that the thread had when it was opened. */
struct sp_memory {
	int bytes;
	int pages;
};

#define SP_MAX_PAGE_STATES 1024

enum sp_page_state {
	SP_PAGE_UNKNOWN,
	SP_PAGE_ABSENT,	 /* neither in memory nor in swap */
	SP_PAGE_OF_FILE, /* present, and no private copy */
	SP_PAGE_PRIVATE,
};

/* If this fails, so does each read. */
void sp_memory_open(struct sp_memory *memory, uint32_t tid);
/* Likewise, and for sp_memory_page_state() too. */
void sp_memory_open_with_pages(struct sp_memory *memory, uint32_t tid);
void sp_memory_close(struct sp_memory *memory);

/* This brings absent pages in. False unless all was read. */
bool sp_memory_read(const struct sp_memory *memory, void *to, uint64_t address, size_t size);
enum sp_page_state sp_memory_page_state(const struct sp_memory *memory, uint64_t address);
/* For up to SP_MAX_PAGE_STATES pages in a row. The kernel walks hundreds even to answer for one. */
void sp_memory_page_states(const struct sp_memory *memory, uint64_t address,
			   enum sp_page_state *states, size_t count);
