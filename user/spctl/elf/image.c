// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "elf/image.h"

#include <elfutils/libdwelf.h>
#include <string.h>

static void read_segments(struct elf_image *image)
{
	GArray *segments = g_array_new(FALSE, FALSE, sizeof(struct elf_segment));
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(image->elf, i, &header); i++) {
		struct elf_segment segment = { header.p_offset, header.p_vaddr, header.p_filesz };

		if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
			g_array_append_val(segments, segment);
	}
	image->segment_count = segments->len;
	image->segments = (struct elf_segment *)g_array_free(segments, FALSE);
}

struct elf_image *elf_image_open(int fd)
{
	struct elf_image *image;
	const void *build_id;
	GElf_Ehdr header;
	ssize_t size;
	Elf *elf;

	elf_version(EV_CURRENT);
	/* Not mapped: the file's owner could shrink it and so kill us with SIGBUS. */
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(elf, &header)) {
		elf_end(elf);
		return NULL;
	}
	image = g_new0(struct elf_image, 1);
	image->elf = elf;
	image->fd = fd;
	image->entry = header.e_entry;
	size = dwelf_elf_gnu_build_id(elf, &build_id);
	if (size > 0 && size <= ELF_BUILD_ID_MAX) {
		memcpy(image->build_id, build_id, size);
		image->build_id_size = size;
	}
	read_segments(image);
	return image;
}

void elf_image_close(struct elf_image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	g_free(image->segments);
	g_free(image);
}

const struct elf_segment *elf_image_segment(const struct elf_image *image, uint64_t offset)
{
	for (size_t i = 0; i < image->segment_count; i++)
		if (offset - image->segments[i].offset < image->segments[i].size)
			return &image->segments[i];
	return NULL;
}

bool elf_image_address(const struct elf_image *image, uint64_t offset, uint64_t *address)
{
	const struct elf_segment *segment = elf_image_segment(image, offset);

	if (segment)
		*address = segment->address + (offset - segment->offset);
	return segment;
}

Elf_Scn *elf_image_section(const struct elf_image *image, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return NULL;
	while ((section = elf_nextscn(image->elf, section)) && gelf_getshdr(section, &header))
		if (!g_strcmp0(elf_strptr(image->elf, names, header.sh_name), name))
			return section;
	return NULL;
}
