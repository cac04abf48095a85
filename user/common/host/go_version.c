// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "go_version.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define BUILD_INFO_MAGIC "\xff Go buildinf:"
#define VERSION_IS_INLINE 2

/* The runtime's structures are no ABI. These are from each release's DWARF. */
static const struct sp_go_layout layouts[] = {
	{ 18, 20, STACKPULSE_FORMAT_GO_MAP, 192, 360, 104, 144, 189, 24 },
	{ 21, 21, STACKPULSE_FORMAT_GO_MAP, 192, 344, 104, 144, 188, 32 },
	{ 22, 22, STACKPULSE_FORMAT_GO_MAP, 192, 344, 104, 144, 191, 32 },
	{ 23, 23, STACKPULSE_FORMAT_GO_MAP, 192, 352, 104, 152, 199, 32 },
	{ 24, 24, STACKPULSE_FORMAT_GO_SLICE, 192, 352, 104, 152, 199, 32 },
	{ 25, 25, STACKPULSE_FORMAT_GO_SLICE, 184, 344, 96, 144, 191, 32 },
	{ 26, 27, STACKPULSE_FORMAT_GO_SLICE, 184, 352, 96, 144, 191, 32 },
};

struct build_info {
	char magic[sizeof(BUILD_INFO_MAGIC) - 1];
	uint8_t pointer_size;
	uint8_t flags;
	uint8_t unused[16];
	uint8_t version_size;
	char version[15];
};

/* A development version begins with "devel", and may have any layout. */
static unsigned int minor_version(struct build_info *info)
{
	info->version[MIN(info->version_size, sizeof(info->version) - 1)] = '\0';
	if (!(info->flags & VERSION_IS_INLINE) || strncmp(info->version, "go1.", 4) != 0)
		return 0;
	return strtoul(info->version + 4, NULL, 10);
}

bool sp_go_version(struct sp_elf *elf, unsigned int *minor)
{
	struct build_info info;
	Elf64_Shdr section;

	if (!sp_elf_find_section(elf, ".go.buildinfo", &section) ||
	    !sp_elf_copy(elf, section.sh_offset, &info, sizeof(info)) ||
	    memcmp(info.magic, BUILD_INFO_MAGIC, sizeof(info.magic)) != 0)
		return false;
	*minor = minor_version(&info);
	return true;
}

const struct sp_go_layout *sp_go_layout(unsigned int minor)
{
	for (size_t i = 0; i < sizeof(layouts) / sizeof(*layouts); i++)
		if (layouts[i].first <= minor && minor <= layouts[i].last)
			return &layouts[i];
	return NULL;
}
