// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "label_symbol.h"

#include <gelf.h>
#include <string.h>

#include "tls.h"

#define VERSION_SYMBOL "custom_labels_abi_version"

/* Indexed by the version symbol's value. */
static const struct abi {
	const char *variable;
	enum stackpulse_label_format format;
} abis[] = {
	{ "custom_labels_thread_local_data", STACKPULSE_FORMAT_CUSTOM_LABELS_V0 },
	{ "custom_labels_current_set", STACKPULSE_FORMAT_CUSTOM_LABELS_V1 },
};

/* The first section of @type after @section, which is NULL to begin with. */
static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, uint32_t type, GElf_Shdr *header)
{
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header))
		if (header->sh_type == type)
			return section;
	return NULL;
}

/* Returns the index of the definition that the file exports, or 0. */
static int find_export(Elf *elf, const char *name, GElf_Sym *symbol)
{
	GElf_Shdr header;
	Elf_Scn *section = next_section(elf, NULL, SHT_DYNSYM, &header);
	Elf_Data *symbols = elf_getdata(section, NULL);

	for (int i = 1; section && gelf_getsym(symbols, i, symbol); i++) {
		const char *found;

		if (symbol->st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol->st_info) == STT_FUNC)
			continue;
		found = elf_strptr(elf, header.sh_link, symbol->st_name);
		if (found && !strcmp(found, name))
			return i;
	}
	return 0;
}

static bool read_version(Elf *elf, const GElf_Sym *symbol, uint32_t *version)
{
	GElf_Shdr header;
	Elf_Data *bytes;

	*version = 0;
	if (symbol->st_size != sizeof(*version) ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header))
		return false;
	if (header.sh_type == SHT_NOBITS)
		return true;
	bytes = elf_getdata_rawchunk(elf, header.sh_offset + (symbol->st_value - header.sh_addr),
				     sizeof(*version), ELF_T_WORD);
	if (bytes)
		memcpy(version, bytes->d_buf, sizeof(*version));
	return bytes;
}

static bool find_segment(Elf *elf, uint32_t type, uint32_t flags, GElf_Phdr *header)
{
	for (int i = 0; gelf_getphdr(elf, i, header); i++)
		if (header->p_type == type && (header->p_flags & flags) == flags)
			return true;
	return false;
}

static bool is_marked_pie(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *entries = elf_getdata(next_section(elf, NULL, SHT_DYNAMIC, &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(entries, i, &entry); i++)
		if (entry.d_tag == DT_FLAGS_1)
			return entry.d_un.d_val & DF_1_PIE;
	return false;
}

/* Linkers put descriptors' relocations in .rela.plt or in .rela.dyn. */
static bool find_descriptor(Elf *elf, int symbol_index, uint64_t *address)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Rela entry;

	while ((section = next_section(elf, section, SHT_RELA, &header))) {
		Elf_Data *entries = header.sh_flags & SHF_ALLOC ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
			if (entry.r_info == GELF_R_INFO(symbol_index, SP_TLSDESC_RELOCATION) &&
			    !entry.r_addend) {
				*address = entry.r_offset;
				return true;
			}
		}
	}
	return false;
}

static void inspect(Elf *elf, struct sp_label_symbol *result)
{
	GElf_Phdr tls, code;
	GElf_Ehdr header;
	GElf_Sym symbol;
	uint32_t version;
	int index;

	if (!gelf_getehdr(elf, &header) || header.e_machine != SP_ELF_MACHINE ||
	    !find_segment(elf, PT_TLS, 0, &tls) || !find_segment(elf, PT_LOAD, PF_X, &code) ||
	    !find_export(elf, VERSION_SYMBOL, &symbol))
		return;
	if (!read_version(elf, &symbol, &version) || version >= sizeof(abis) / sizeof(*abis)) {
		result->kind = SP_SYMBOL_UNKNOWN_VERSION;
		return;
	}
	/* A program that only uses a label library may hold a copy of the version, and no more. */
	index = find_export(elf, abis[version].variable, &symbol);
	if (!index || GELF_ST_TYPE(symbol.st_info) != STT_TLS)
		return;

	result->kind = SP_SYMBOL_PRESENT;
	result->format = abis[version].format;
	result->in_executable = header.e_type == ET_EXEC || is_marked_pie(elf);
	result->local_exec_offset = sp_tls_executable_offset(&tls) + symbol.st_value;
	result->has_descriptor = find_descriptor(elf, index, &result->descriptor);
	result->descriptor -= code.p_vaddr - code.p_offset;
}

void sp_label_symbol_find(int fd, struct sp_label_symbol *symbol)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	/* Not mapped: the file's owner could shrink it and so kill us with SIGBUS. */
	elf = elf_begin(fd, ELF_C_READ, NULL);
	*symbol = (struct sp_label_symbol){ 0 };
	inspect(elf, symbol);
	elf_end(elf);
}
