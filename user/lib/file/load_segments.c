// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "load_segments.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define MAX_PROGRAM_HEADERS 64

/* A copy of a file's first segment has its header too, and may be padded with zeros. */
static bool has_its_sections(int fd, const Elf64_Ehdr *header)
{
	Elf64_Shdr last;

	return header->e_shnum < 2 ||
	       (pread(fd, &last, sizeof(last),
		      (off_t)(header->e_shoff + (header->e_shnum - 1) * sizeof(last))) ==
			sizeof(last) &&
		last.sh_type != SHT_NULL);
}

bool sp_load_segments_read(int fd, struct sp_load_segments *segments)
{
	Elf64_Phdr all[MAX_PROGRAM_HEADERS];
	Elf64_Ehdr header;
	ssize_t size;

	segments->count = 0;
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return true;
	segments->entry = header.e_entry;
	size = pread(fd, all, MIN(header.e_phnum * sizeof(*all), sizeof(all)),
		     (off_t)header.e_phoff);
	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*all); i++)
		if (all[i].p_type == PT_LOAD && segments->count < SP_MAX_LOAD_SEGMENTS)
			segments->segment[segments->count++] = all[i];
	return has_its_sections(fd, &header);
}

const Elf64_Phdr *sp_load_segments_code(const struct sp_load_segments *segments, uint64_t offset,
					uint64_t size)
{
	for (unsigned int i = 0; i < segments->count; i++) {
		const Elf64_Phdr *segment = &segments->segment[i];

		if ((segment->p_flags & PF_X) && segment->p_offset < offset + size &&
		    offset < segment->p_offset + segment->p_filesz)
			return segment;
	}
	return NULL;
}

uint64_t sp_load_segments_code_size(const struct sp_load_segments *segments, uint64_t offset,
				    uint64_t size)
{
	const Elf64_Phdr *first = sp_load_segments_code(segments, offset, 1);
	uint64_t own_size;

	if (!first)
		return size;
	own_size = roundup(first->p_offset + first->p_filesz, (uint64_t)getpagesize()) - offset;
	if (own_size - 1 >= size ||
	    sp_load_segments_code(segments, offset + own_size, size - own_size))
		return size;
	return own_size;
}
