// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the ELF symbols that cover a batch's addresses. */
#include "symbol/internal.h"

static bool is_code(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	/* Without a type or a size it is a mere label, as arm64's $x and $d are. */
	return type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && symbol->st_size);
}

/* Of nested symbols the innermost wins. */
static bool is_better(const struct elf_symbol *symbol, const struct elf_symbol *other)
{
	if (!other->name)
		return true;
	if (!symbol->size != !other->size)
		return symbol->size;
	if (symbol->start != other->start)
		return symbol->start > other->start;
	if (symbol->size != other->size)
		return symbol->size < other->size;
	return name_is_better(symbol->name, symbol->global, other->name, other->global);
}

static void offer(Elf *elf, size_t names, const GElf_Sym *entry, const struct symbol_batch *batch,
		  struct elf_symbol *symbols)
{
	struct elf_symbol symbol = { NULL, entry->st_value, entry->st_size,
				     GELF_ST_BIND(entry->st_info) != STB_LOCAL };

	for (size_t i = batch_search(batch, symbol.start); i < batch->queries->len; i++) {
		/* A function of no stated size owns its first byte, and not the gap after it. */
		if (symbol_query(batch, i)->address - symbol.start >= MAX(symbol.size, 1))
			break;
		symbol.name = elf_strptr(elf, names, entry->st_name);
		if (symbol.name && *symbol.name && is_better(&symbol, &symbols[i]))
			symbols[i] = symbol;
	}
}

void symtab_search(Elf *elf, const struct symbol_batch *batch, struct elf_symbol *symbols)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym entry;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data;

		if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &entry); i++)
			if (is_code(&entry))
				offer(elf, header.sh_link, &entry, batch, symbols);
	}
}
