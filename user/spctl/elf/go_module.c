// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "elf/go_module.h"

#include <stdlib.h>
#include <string.h>

#define READ_MAX (256u << 20)
#define HEADER_SIZE_MAX 256
#define CANDIDATES_MAX 4 /* each costs a read of its tables */

struct relocation {
	uint64_t address;
	uint64_t value;
};

static int compare_relocations(const void *left, const void *right)
{
	const struct relocation *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static GArray *read_relocations(Elf *elf)
{
	GArray *relocations = g_array_new(FALSE, FALSE, sizeof(struct relocation));
	Elf_Scn *section = NULL;
	uint64_t total = 0;
	GElf_Shdr header;
	GElf_Rela entry;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data;

		if (header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC) ||
		    header.sh_size > READ_MAX - total)
			continue;
		total += header.sh_size;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getrela(data, i, &entry); i++) {
			struct relocation relocation = { entry.r_offset, entry.r_addend };

			if (entry.r_info == R_X86_64_RELATIVE || entry.r_info == R_AARCH64_RELATIVE)
				g_array_append_val(relocations, relocation);
		}
	}
	g_array_sort(relocations, compare_relocations);
	return relocations;
}

uint64_t go_module_pointer(const struct go_module *module, uint64_t address, uint64_t stored)
{
	const struct relocation key = { address, 0 }, *found;

	if (stored || !module->relocations || !module->relocations->len)
		return stored;
	found = bsearch(&key, module->relocations->data, module->relocations->len, sizeof(key),
			compare_relocations);
	return found ? found->value : 0;
}

const uint8_t *go_module_read(const struct go_module *module, uint64_t address, uint64_t size)
{
	GElf_Phdr header;

	for (int i = 0; size <= READ_MAX && gelf_getphdr(module->elf, i, &header); i++) {
		uint64_t offset = address - header.p_vaddr;
		const Elf_Data *data;

		if (header.p_type != PT_LOAD || offset >= header.p_filesz ||
		    size > header.p_filesz - offset)
			continue;
		data = elf_getdata_rawchunk(module->elf, header.p_offset + offset, size,
					    ELF_T_BYTE);
		return data ? data->d_buf : NULL;
	}
	return NULL;
}

/* Five full slices in a row: lengths need no relocation, so this test comes first. */
static bool has_slices(const uint8_t *bytes)
{
	for (size_t slice = GO_MODULE_NAMES; slice <= GO_MODULE_FUNCTIONS; slice += 3) {
		uint64_t sizes[2];

		memcpy(sizes, bytes + (slice + 1) * sizeof(uint64_t), sizeof(sizes));
		if (!sizes[0] || sizes[0] != sizes[1] || sizes[0] > READ_MAX)
			return false;
	}
	return true;
}

/* Returns whether the names follow the header, as they do in a real one. */
static bool load_words(struct go_module *module, const uint8_t *bytes, uint64_t address)
{
	uint64_t *words = module->words;

	memcpy(words, bytes, sizeof(module->words));
	/* lld leaves a pointer zero, with its value in the relocation alone. */
	if (!words[GO_MODULE_HEADER] && !module->relocations)
		module->relocations = read_relocations(module->elf);
	for (size_t i = 0; i < GO_MODULE_WORDS; i++)
		words[i] = go_module_pointer(module, address + i * sizeof(*words), words[i]);
	return words[GO_MODULE_NAMES] - words[GO_MODULE_HEADER] - 1 < HEADER_SIZE_MAX;
}

bool go_module_find(struct go_module *module, const struct elf_image *image,
		    bool (*accept)(void *context), void *context)
{
	Elf_Scn *section = elf_image_section(image, ".go.module");
	int candidates = 0;
	const uint8_t *bytes;
	GElf_Shdr header;

	*module = (struct go_module){ .elf = image->elf };
	if (!gelf_getshdr(section ? section : elf_image_section(image, ".noptrdata"), &header))
		return false;
	bytes = go_module_read(module, header.sh_addr, header.sh_size);
	for (size_t at = 0; bytes && at + sizeof(module->words) <= header.sh_size; at += 8) {
		if (!has_slices(bytes + at) || !load_words(module, bytes + at, header.sh_addr + at))
			continue;
		if (accept(context))
			return true;
		if (++candidates == CANDIDATES_MAX)
			break;
	}
	return false;
}

void go_module_release(struct go_module *module)
{
	g_clear_pointer(&module->relocations, g_array_unref);
}
