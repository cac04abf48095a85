/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where a loader puts the parts of an ELF file. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

#define SP_MAX_LOAD_SEGMENTS 12

struct sp_load_segments {
	uint64_t entry;
	unsigned int count; /* 0 unless it is a 64-bit ELF file */
	Elf64_Phdr segment[SP_MAX_LOAD_SEGMENTS];
};

/* False if @fd is no ELF file, or only the beginning of one. */
bool sp_load_segments_read(int fd, struct sp_load_segments *segments);

/* The executable segment that has bytes among the @size at @offset, or NULL. */
const Elf64_Phdr *sp_load_segments_code(const struct sp_load_segments *segments, uint64_t offset,
					uint64_t size);

/*
 * How many of the @size bytes that were mapped at @offset stay code. If a file begins with its
 * code, as on arm64, a loader maps all of it so, and nothing reports that the rest is replaced.
 */
uint64_t sp_load_segments_code_size(const struct sp_load_segments *segments, uint64_t offset,
				    uint64_t size);

/* What the loader added to the file's addresses, if @segment has @offset at @address. */
static inline uint64_t sp_load_bias(const Elf64_Phdr *segment, uint64_t address, uint64_t offset)
{
	return address - offset - (segment->p_vaddr - segment->p_offset);
}
