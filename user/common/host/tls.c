// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tls.h"

#include <string.h>
#include <sys/uio.h>

#include "common/limits/helper.h"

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
#define MAX_READ (64 << 10)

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
static void consider(const Elf64_Rela *entry, int index, bool own, struct sp_tls_relocation *best)
{
	enum sp_tls_model model = model_of(ELF64_R_TYPE(entry->r_info));
	bool named = ELF64_R_SYM(entry->r_info);

	if (!model || (named ? ELF64_R_SYM(entry->r_info) != (uint64_t)index : !own))
		return;
	if (named > best->named || (named == best->named && model > best->model))
		*best = (struct sp_tls_relocation){ model, named, entry->r_addend, entry->r_offset,
						    0 };
}

void sp_tls_find_relocation(struct sp_elf *elf, int index, bool own,
			    struct sp_tls_relocation *relocation)
{
	Elf64_Shdr header;
	Elf64_Phdr first;
	Elf64_Rela entry;

	*relocation = (struct sp_tls_relocation){ 0 };
	/* Linkers put descriptors' relocations in .rela.plt or in .rela.dyn. */
	for (uint64_t section = 0;
	     (section = sp_elf_next_section(elf, section, SHT_RELA, &header));)
		for (uint64_t i = 0; (header.sh_flags & SHF_ALLOC) &&
				     sp_elf_entry(elf, &header, i, &entry, sizeof(entry));
		     i++)
			consider(&entry, index, own, relocation);
	if (sp_elf_find_segment(elf, PT_LOAD, 0, &first))
		sp_elf_copy(elf, relocation->address - first.p_vaddr + first.p_offset,
			    &relocation->unloaded_word, sizeof(uint64_t));
}

int64_t sp_tls_executable_offset(const Elf64_Phdr *tls)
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

struct reading {
	uint32_t tid;
	uint64_t from;
	size_t size;
	bool done;
	uint8_t bytes[MAX_READ];
};

static void run_reading(void *job)
{
	struct reading *reading = job;
	struct iovec local = { reading->bytes, reading->size };
	struct iovec remote = { (void *)reading->from, reading->size };

	reading->done =
		process_vm_readv(reading->tid, &local, 1, &remote, 1, 0) == (ssize_t)reading->size;
}

bool sp_read_target(uint32_t tid, void *to, uint64_t from, size_t size)
{
	struct reading reading;

	reading.tid = tid;
	reading.from = from;
	reading.size = size;
	if (size > MAX_READ ||
	    !sp_helper_run(run_reading, NULL, &reading, offsetof(struct reading, bytes) + size) ||
	    !reading.done)
		return false;
	memcpy(to, reading.bytes, size);
	return true;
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
