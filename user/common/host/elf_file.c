// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "elf_file.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Holes do not count, since they cost their maker nothing. */
#define LEAST_ALLOWANCE (32 << 20)
#define MOST_ALLOWANCE (256 << 20)
#define ALLOWANCE_PER_STORED_BYTE 16
#define MAX_NAME 128
#define MAX_NOTES 256
/* A name is in a string table once, and perhaps as the end of longer ones. */
#define MAX_MATCHES 32
#define PIECE_SIZE (32 << 10)

static bool is_narrow(const struct sp_elf *elf)
{
	return elf->header.e_ident[EI_CLASS] == ELFCLASS32;
}

static bool spend(struct sp_elf *elf, size_t size)
{
	elf->gave_up |= size > elf->allowance;
	elf->allowance -= MIN(size, elf->allowance);
	return !elf->gave_up;
}

static bool holds(const struct sp_elf_block *block, uint64_t offset, size_t size)
{
	return offset - block->offset < block->size &&
	       size <= block->size - (offset - block->offset);
}

bool sp_elf_copy(struct sp_elf *elf, uint64_t offset, void *to, size_t size)
{
	struct sp_elf_block *block = &elf->blocks[elf->newest];

	if (!spend(elf, size))
		return false;
	if (size > SP_ELF_BLOCK_SIZE)
		return pread(elf->fd, to, size, (off_t)offset) == (ssize_t)size;
	if (!holds(block, offset, size))
		block = &elf->blocks[elf->newest ^= 1];
	if (!holds(block, offset, size) && spend(elf, SP_ELF_BLOCK_SIZE / 2)) {
		ssize_t got = pread(elf->fd, block->bytes, SP_ELF_BLOCK_SIZE, (off_t)offset);

		block->offset = offset;
		block->size = MAX(got, 0);
	}
	if (!holds(block, offset, size))
		return false;
	memcpy(to, block->bytes + (offset - block->offset), size);
	return true;
}

static bool widen_header(struct sp_elf *elf)
{
	Elf32_Ehdr narrow;

	if (!sp_elf_copy(elf, 0, &narrow, sizeof(narrow)))
		return false;
	elf->header.e_entry = narrow.e_entry;
	elf->header.e_phoff = narrow.e_phoff;
	elf->header.e_shoff = narrow.e_shoff;
	elf->header.e_phnum = narrow.e_phnum;
	elf->header.e_shnum = narrow.e_shnum;
	elf->header.e_shstrndx = narrow.e_shstrndx;
	return true;
}

static bool read_header(struct sp_elf *elf)
{
	const unsigned char *ident = elf->header.e_ident;

	return sp_elf_copy(elf, 0, &elf->header, sizeof(elf->header)) &&
	       !memcmp(ident, ELFMAG, SELFMAG) && ident[EI_DATA] == ELFDATA2LSB &&
	       (is_narrow(elf) ? widen_header(elf) : ident[EI_CLASS] == ELFCLASS64);
}

/* Numbers that do not fit the file's header are in that of section 0. */
static void count_sections(struct sp_elf *elf)
{
	const Elf64_Ehdr *header = &elf->header;
	Elf64_Shdr first;

	elf->section_count = 1;
	if (!header->e_shoff || !sp_elf_section(elf, 0, &first)) {
		elf->section_count = 0;
		return;
	}
	elf->section_count = header->e_shnum ?: first.sh_size;
	sp_elf_section(elf, header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx,
		       &elf->names);
}

bool sp_elf_open(struct sp_elf *elf, int fd)
{
	struct stat status;

	memset(elf, 0, offsetof(struct sp_elf, blocks));
	elf->blocks[0].offset = elf->blocks[1].offset = 0;
	elf->blocks[0].size = elf->blocks[1].size = elf->newest = 0;
	elf->fd = fd;
	if (fstat(fd, &status))
		return false;
	elf->allowance =
		MIN(LEAST_ALLOWANCE + status.st_blocks * 512ULL * ALLOWANCE_PER_STORED_BYTE,
		    MOST_ALLOWANCE);
	if (!read_header(elf)) {
		elf->header = (Elf64_Ehdr){ 0 };
		return false;
	}
	count_sections(elf);
	return true;
}

bool sp_elf_segment(struct sp_elf *elf, uint64_t index, Elf64_Phdr *header)
{
	uint64_t table = elf->header.e_phoff;
	Elf32_Phdr narrow;

	if (index >= elf->header.e_phnum)
		return false;
	if (!is_narrow(elf))
		return sp_elf_copy(elf, table + index * sizeof(*header), header, sizeof(*header));
	if (!sp_elf_copy(elf, table + index * sizeof(narrow), &narrow, sizeof(narrow)))
		return false;
	*header = (Elf64_Phdr){ narrow.p_type,	narrow.p_flags,	 narrow.p_offset, narrow.p_vaddr,
				narrow.p_paddr, narrow.p_filesz, narrow.p_memsz,  narrow.p_align };
	return true;
}

bool sp_elf_section(struct sp_elf *elf, uint64_t index, Elf64_Shdr *header)
{
	uint64_t table = elf->header.e_shoff;
	Elf32_Shdr narrow;

	if (index >= elf->section_count)
		return false;
	if (!is_narrow(elf))
		return sp_elf_copy(elf, table + index * sizeof(*header), header, sizeof(*header));
	if (!sp_elf_copy(elf, table + index * sizeof(narrow), &narrow, sizeof(narrow)))
		return false;
	*header = (Elf64_Shdr){ narrow.sh_name,	  narrow.sh_type,   narrow.sh_flags,
				narrow.sh_addr,	  narrow.sh_offset, narrow.sh_size,
				narrow.sh_link,	  narrow.sh_info,   narrow.sh_addralign,
				narrow.sh_entsize };
	return true;
}

bool sp_elf_entry(struct sp_elf *elf, const Elf64_Shdr *table, uint64_t index, void *to,
		  size_t size)
{
	return !is_narrow(elf) && index < table->sh_size / size &&
	       sp_elf_copy(elf, table->sh_offset + index * size, to, size);
}

uint64_t sp_elf_next_section(struct sp_elf *elf, uint64_t index, uint32_t type, Elf64_Shdr *header)
{
	while (sp_elf_section(elf, ++index, header))
		if (header->sh_type == type)
			return index;
	return 0;
}

bool sp_elf_find_section(struct sp_elf *elf, const char *name, Elf64_Shdr *header)
{
	size_t size = strlen(name) + 1;
	char found[MAX_NAME];

	for (uint64_t i = 1; size <= sizeof(found) && sp_elf_section(elf, i, header); i++)
		if (header->sh_name + size <= elf->names.sh_size &&
		    sp_elf_copy(elf, elf->names.sh_offset + header->sh_name, found, size) &&
		    !memcmp(found, name, size))
			return true;
	return false;
}

bool sp_elf_find_segment(struct sp_elf *elf, uint32_t type, uint32_t flags, Elf64_Phdr *header)
{
	for (uint64_t i = 0; sp_elf_segment(elf, i, header); i++)
		if (header->p_type == type && (header->p_flags & flags) == flags)
			return true;
	return false;
}

bool sp_elf_find_dynamic(struct sp_elf *elf, int64_t tag, Elf64_Dyn *entry)
{
	Elf64_Shdr table;

	if (!sp_elf_next_section(elf, 0, SHT_DYNAMIC, &table))
		return false;
	for (uint64_t i = 0; sp_elf_entry(elf, &table, i, entry, sizeof(*entry)) && entry->d_tag;
	     i++)
		if (entry->d_tag == tag)
			return true;
	return false;
}

bool sp_elf_read(struct sp_elf *elf, uint64_t address, void *to, size_t size)
{
	Elf64_Phdr load;

	for (uint64_t i = 0; sp_elf_segment(elf, i, &load); i++) {
		uint64_t offset = address - load.p_vaddr;

		if (load.p_type != PT_LOAD || offset >= load.p_memsz ||
		    size > load.p_memsz - offset)
			continue;
		if (offset < load.p_filesz)
			return sp_elf_copy(elf, load.p_offset + offset, to, size);
		memset(to, 0, size);
		return true;
	}
	return false;
}

struct notes {
	uint64_t offset, size, alignment;
};

static size_t search_notes(struct sp_elf *elf, struct notes notes, uint8_t *id, size_t capacity)
{
	uint64_t step = notes.alignment == 8 ? 8 : 4, at = 0;
	struct {
		Elf64_Nhdr header;
		char owner[4];
	} note;

	for (int i = 0; i < MAX_NOTES && at + sizeof(note) <= notes.size &&
			sp_elf_copy(elf, notes.offset + at, &note, sizeof(note));
	     i++) {
		size_t size = note.header.n_descsz;

		at = roundup(at + sizeof(note.header) + note.header.n_namesz, step);
		if (note.header.n_type == NT_GNU_BUILD_ID &&
		    note.header.n_namesz == sizeof(note.owner) &&
		    !memcmp(note.owner, ELF_NOTE_GNU, sizeof(note.owner)))
			return size <= capacity && at + size <= notes.size &&
					       sp_elf_copy(elf, notes.offset + at, id, size)
				       ? size
				       : 0;
		at = roundup(at + size, step);
	}
	return 0;
}

/* A debug file's segments are those of its binary, and may not be where they say. */
size_t sp_elf_build_id(struct sp_elf *elf, uint8_t *id, size_t capacity)
{
	Elf64_Shdr section;
	Elf64_Phdr segment;
	size_t size = 0;

	for (uint64_t i = 0; !size && (i = sp_elf_next_section(elf, i, SHT_NOTE, &section));)
		size = search_notes(
			elf,
			(struct notes){ section.sh_offset, section.sh_size, section.sh_addralign },
			id, capacity);
	for (uint64_t i = 0; !size && !elf->names.sh_size && sp_elf_segment(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			size = search_notes(elf,
					    (struct notes){ segment.p_offset, segment.p_filesz,
							    segment.p_align },
					    id, capacity);
	return size;
}

/* Returns how many places of the @size bytes at @name there are in @strings. */
static size_t find_string(struct sp_elf *elf, const Elf64_Shdr *strings, const char *name,
			  size_t size, uint64_t places[MAX_MATCHES])
{
	char piece[PIECE_SIZE];
	size_t count = 0;

	for (uint64_t at = 0; at + size <= strings->sh_size; at += sizeof(piece) - size + 1) {
		size_t length = MIN(strings->sh_size - at, sizeof(piece));

		if (!sp_elf_copy(elf, strings->sh_offset + at, piece, length))
			break;
		for (const char *next = piece;
		     (next = memmem(next, piece + length - next, name, size)); next += size) {
			places[count++] = at + (next - piece);
			if (count == MAX_MATCHES)
				return count;
		}
	}
	return count;
}

int sp_elf_find_symbol(struct sp_elf *elf, uint32_t table, const char *name, Elf64_Sym *symbol)
{
	return sp_elf_next_symbol(elf, table, name, 0, symbol);
}

static bool open_symbols(struct sp_elf *elf, uint32_t table, Elf64_Shdr *symbols,
			 Elf64_Shdr *strings)
{
	return sp_elf_next_section(elf, 0, table, symbols) &&
	       sp_elf_section(elf, symbols->sh_link, strings) && strings->sh_type == SHT_STRTAB;
}

int sp_elf_next_symbol(struct sp_elf *elf, uint32_t table, const char *name, int after,
		       Elf64_Sym *symbol)
{
	uint64_t places[MAX_MATCHES];
	Elf64_Shdr symbols, strings;
	size_t count;

	if (!open_symbols(elf, table, &symbols, &strings))
		return 0;
	/* Most files are ruled out here, before their symbols are read. */
	count = find_string(elf, &strings, name, strlen(name) + 1, places);
	for (int i = after + 1; count && sp_elf_entry(elf, &symbols, i, symbol, sizeof(*symbol));
	     i++)
		for (size_t j = 0; j < count; j++)
			if (symbol->st_name == places[j])
				return i;
	return 0;
}

void sp_elf_each_symbol_with(struct sp_elf *elf, const char *part, sp_symbol_visitor *visit,
			     void *data)
{
	uint64_t places[MAX_MATCHES];
	Elf64_Shdr symbols, strings;
	Elf64_Sym symbol;
	size_t count;

	if (!open_symbols(elf, SHT_SYMTAB, &symbols, &strings))
		return;
	count = find_string(elf, &strings, part, strlen(part), places);
	for (int i = 1; count && sp_elf_entry(elf, &symbols, i, &symbol, sizeof(symbol)); i++) {
		for (size_t j = 0; j < count; j++) {
			char name[SP_ELF_NAME_START + 1] = "";

			if (places[j] - symbol.st_name < SP_ELF_NAME_START &&
			    sp_elf_copy(elf, strings.sh_offset + symbol.st_name, name,
					MIN(SP_ELF_NAME_START, strings.sh_size - symbol.st_name)) &&
			    strstr(name, part)) {
				visit(data, name, &symbol);
				break;
			}
		}
	}
}
