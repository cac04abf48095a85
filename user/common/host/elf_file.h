/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Answers questions about an ELF file that a target may have made, and may change meanwhile. It
 * allocates nothing and reads only so much, whatever the headers claim. libelf would load each
 * table whole, and a check beforehand would not hold for what it then reads.
 */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SP_ELF_BLOCK_SIZE 8192

/* The headers of a 32-bit file are widened. Its tables count as empty. */
struct sp_elf {
	int fd;
	Elf64_Ehdr header;
	uint64_t section_count;
	Elf64_Shdr names;
	uint64_t allowance; /* the bytes that may still be read */
	bool gave_up;	    /* some answer is "none" for want of that */
	struct sp_elf_block {
		uint64_t offset;
		size_t size;
		uint8_t bytes[SP_ELF_BLOCK_SIZE];
	} blocks[2];
	unsigned int newest;
};

/* Borrows @fd. After false, @elf is an empty file. There is nothing to close. */
bool sp_elf_open(struct sp_elf *elf, int fd);

/* Copies bytes by their file offset, or by their address, as they are before relocation. */
bool sp_elf_copy(struct sp_elf *elf, uint64_t offset, void *to, size_t size);
bool sp_elf_read(struct sp_elf *elf, uint64_t address, void *to, size_t size);

/* These are false beyond the last. */
bool sp_elf_segment(struct sp_elf *elf, uint64_t index, Elf64_Phdr *header);
bool sp_elf_section(struct sp_elf *elf, uint64_t index, Elf64_Shdr *header);
bool sp_elf_entry(struct sp_elf *elf, const Elf64_Shdr *table, uint64_t index, void *to,
		  size_t size);

/* The index of the first section of @type after section @index, or 0. */
uint64_t sp_elf_next_section(struct sp_elf *elf, uint64_t index, uint32_t type, Elf64_Shdr *header);
bool sp_elf_find_section(struct sp_elf *elf, const char *name, Elf64_Shdr *header);
/* The first segment of @type that has all of @flags. */
bool sp_elf_find_segment(struct sp_elf *elf, uint32_t type, uint32_t flags, Elf64_Phdr *header);
bool sp_elf_find_dynamic(struct sp_elf *elf, int64_t tag, Elf64_Dyn *entry);

/* Returns its size, or 0 if there is none that fits. */
size_t sp_elf_build_id(struct sp_elf *elf, uint8_t *id, size_t capacity);

/* Returns the index of @name in @table, SHT_DYNSYM or SHT_SYMTAB, or 0. It may be undefined. */
int sp_elf_find_symbol(struct sp_elf *elf, uint32_t table, const char *name, Elf64_Sym *symbol);
/* Likewise, but only past the index @after. */
int sp_elf_next_symbol(struct sp_elf *elf, uint32_t table, const char *name, int after,
		       Elf64_Sym *symbol);

#define SP_ELF_NAME_START 128

/* @name is cut to SP_ELF_NAME_START bytes. */
typedef void sp_symbol_visitor(void *data, const char *name, const Elf64_Sym *symbol);

/* For those of SHT_SYMTAB that have @part within that start, as a mangled name has its path. */
void sp_elf_each_symbol_with(struct sp_elf *elf, const char *part, sp_symbol_visitor *visit,
			     void *data);

static inline bool sp_elf_defines(struct sp_elf *elf, uint32_t table, const char *name,
				  Elf64_Sym *symbol)
{
	return sp_elf_find_symbol(elf, table, name, symbol) && symbol->st_shndx != SHN_UNDEF;
}
