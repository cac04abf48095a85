// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tls.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "label_elf.h"

#ifdef __x86_64__
#define MODULE_RELOCATION R_X86_64_DTPMOD64
#define DESCRIPTOR_RELOCATION R_X86_64_TLSDESC
#define OFFSET_RELOCATION R_X86_64_TPOFF64
/* mov 8(%rax),%rax; ret */
static const uint8_t static_resolver[] = { 0x48, 0x8b, 0x40, 0x08, 0xc3 };
#else
#define MODULE_RELOCATION R_AARCH64_TLS_DTPMOD
#define DESCRIPTOR_RELOCATION R_AARCH64_TLSDESC
#define OFFSET_RELOCATION R_AARCH64_TLS_TPREL
/* ldr x0, [x0, #8]; ret */
static const uint8_t static_resolver[] = { 0x00, 0x04, 0x40, 0xf9, 0xc0, 0x03, 0x5f, 0xd6 };
#endif

/* endbr64, bti or a nop may come first. */
#define LANDING_PAD 4
#define MAX_MODULE_ID 65535

static enum sp_tls_model model_of(uint32_t type)
{
	switch (type) {
	case MODULE_RELOCATION:
		return SP_TLS_GENERAL_DYNAMIC;
	case DESCRIPTOR_RELOCATION:
		return SP_TLS_DESCRIPTOR;
	case OFFSET_RELOCATION:
		return SP_TLS_INITIAL_EXEC;
	default:
		return SP_TLS_NONE;
	}
}

/* A named one comes first: another file's definition may stand in for this file's. */
static void consider(const GElf_Rela *entry, int index, bool own, struct sp_tls_relocation *best)
{
	enum sp_tls_model model = model_of(GELF_R_TYPE(entry->r_info));
	bool named = GELF_R_SYM(entry->r_info);

	if (!model || (named ? GELF_R_SYM(entry->r_info) != (uint64_t)index : !own))
		return;
	if (named > best->named || (named == best->named && model > best->model))
		*best = (struct sp_tls_relocation){ model, named, entry->r_addend, entry->r_offset,
						    0 };
}

void sp_tls_find_relocation(Elf *elf, int fd, int index, bool own,
			    struct sp_tls_relocation *relocation)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Phdr first;
	GElf_Rela entry;

	*relocation = (struct sp_tls_relocation){ 0 };
	/* Linkers put descriptors' relocations in .rela.plt or in .rela.dyn. */
	while ((section = sp_elf_next_section(elf, section, SHT_RELA, &header))) {
		Elf_Data *entries = header.sh_flags & SHF_ALLOC ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; gelf_getrela(entries, i, &entry); i++)
			consider(&entry, index, own, relocation);
	}
	if (!sp_elf_find_segment(elf, PT_LOAD, 0, &first) ||
	    pread(fd, &relocation->unloaded_word, sizeof(uint64_t),
		  (off_t)(relocation->address - first.p_vaddr + first.p_offset)) < 0)
		relocation->unloaded_word = 0;
}

int64_t sp_tls_executable_offset(const GElf_Phdr *tls)
{
	uint64_t mask = tls->p_align ? tls->p_align - 1 : 0;

	/* The block is placed so that it is as far from alignment as it is in the file. */
#ifdef __x86_64__
	return -(tls->p_memsz + ((-tls->p_vaddr - tls->p_memsz) & mask));
#else
	const uint64_t control_block = 16;

	return control_block + ((tls->p_vaddr - control_block) & mask);
#endif
}

bool sp_read_target(uint32_t tid, void *to, uint64_t from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool set_static(struct sp_tls_place *place)
{
	place->offset = (int64_t)place->word;
	return SP_TLS_DIRECTION * place->word <= INT32_MAX;
}

/* @address is that of a module's id and an offset. */
static bool read_dynamic(uint32_t tid, uint64_t address, struct sp_tls_place *place)
{
	uint64_t index[2];

	if (!sp_read_target(tid, index, address, sizeof(index)))
		return false;
	place->module = index[0];
	place->offset = (int64_t)index[1];
	return place->module && place->module <= MAX_MODULE_ID;
}

/*
 * The argument alone could be an offset or a pointer, and the resolver's code tells which. The
 * loader stores the argument first.
 */
static bool read_descriptor(uint32_t tid, uint64_t resolver, struct sp_tls_place *place)
{
	uint8_t code[LANDING_PAD + sizeof(static_resolver)];

	place->word_address += sizeof(resolver);
	if (!sp_read_target(tid, code, resolver, sizeof(code)) ||
	    !sp_read_target(tid, &place->word, place->word_address, sizeof(place->word)))
		return false;
	if (memmem(code, sizeof(code), static_resolver, sizeof(static_resolver)))
		return set_static(place);
	return read_dynamic(tid, place->word, place);
}

bool sp_tls_read_place(uint32_t tid, uint64_t bias, const struct sp_tls_relocation *relocation,
		       struct sp_tls_place *place)
{
	*place = (struct sp_tls_place){ .word_address = bias + relocation->address };
	if (!sp_read_target(tid, &place->word, place->word_address, sizeof(place->word)))
		return false;
	switch (relocation->model) {
	case SP_TLS_DESCRIPTOR:
		return read_descriptor(tid, place->word, place);
	case SP_TLS_GENERAL_DYNAMIC:
		return read_dynamic(tid, place->word_address, place);
	default:
		return set_static(place);
	}
}
