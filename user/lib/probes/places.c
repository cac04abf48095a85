// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds a function's or a USDT probe's places in one ELF file. */
#include <string.h>
#include <sys/param.h>

#include "arguments.h"
#include "common/host/elf_file.h"
#include "common/probes.h"

#ifdef __x86_64__
#define MACHINE EM_X86_64
#define ARCH STACKPULSE_ARCH_X86_64
#else
#define MACHINE EM_AARCH64
#define ARCH STACKPULSE_ARCH_ARM64
#endif

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3
#define MAX_NOTES 65536
#define MAX_SEGMENTS 64

struct usdt_note {
	uint64_t address;
	uint64_t base; /* of the section .stapsdt.base, when the file was linked */
	uint64_t semaphore;
	char strings[1024]; /* the provider, the name and the arguments */
};

/* Returns 0 unless a segment with @flag has @address among its bytes from the file. */
static uint64_t offset_of(struct sp_elf *elf, uint64_t address, uint32_t flag)
{
	Elf64_Phdr load;

	for (uint64_t i = 0; i < MAX_SEGMENTS && sp_elf_segment(elf, i, &load); i++)
		if (load.p_type == PT_LOAD && (load.p_flags & flag) &&
		    address - load.p_vaddr < load.p_filesz)
			return load.p_offset + address - load.p_vaddr;
	return 0;
}

/* NULL for one that is there already, or in code that the linker has dropped. */
static struct stackpulse_probe *add(struct sp_places *places, struct sp_elf *elf, uint64_t address)
{
	uint64_t offset = address ? offset_of(elf, address, PF_X) : 0;

	for (unsigned int i = 0; i < places->count; i++)
		if (places->place[i].offset == offset)
			return NULL;
	if (!offset)
		return NULL;
	if (places->count == SP_MAX_PLACES) {
		places->problem = "it has over 128 places there; probe a caller instead";
		return NULL;
	}
	places->place[places->count] = (struct stackpulse_probe){ .offset = offset };
	return &places->place[places->count++];
}

/* Versions of a function, and static ones, may share a name. */
static void find_in_table(struct sp_places *places, struct sp_elf *elf, uint32_t table,
			  const char *name)
{
	struct stackpulse_probe *place;
	Elf64_Sym symbol;

	for (int i = 0; (i = sp_elf_next_symbol(elf, table, name, i, &symbol));) {
		if (symbol.st_shndx == SHN_UNDEF)
			places->absence = "the file only calls it; name the library that has it";
		else if (ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC)
			places->problem = "the loader chooses among its variants; probe a caller";
		else if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC)
			places->absence = "that is no function; give a function's name";
		else if ((place = add(places, elf, symbol.st_value)))
			sp_arguments_of_function(place, ARCH);
	}
}

static void find_function(struct sp_places *places, struct sp_elf *elf, const char *name)
{
	Elf64_Shdr table;

	places->absence =
		sp_elf_next_section(elf, 0, SHT_SYMTAB, &table)
			? "it has no such function; `nm` lists the names, as they must be given"
			: "it is stripped, and exports no such function; `nm -D` lists those "
			  "that it does";
	find_in_table(places, elf, SHT_DYNSYM, name);
	find_in_table(places, elf, SHT_SYMTAB, name);
}

/* @base is where .stapsdt.base is now, or 0. */
static void take_note(struct sp_places *places, struct sp_elf *elf, const struct sp_probe *probe,
		      const struct usdt_note *note, uint64_t base)
{
	const char *provider = note->strings, *name = provider + strlen(provider) + 1;
	uint64_t shift = base && note->base ? base - note->base : 0, semaphore = 0;
	struct stackpulse_probe *place;

	if (strcmp(provider, probe->provider) != 0 || strcmp(name, probe->name) != 0)
		return;
	if (note->semaphore)
		semaphore = offset_of(elf, note->semaphore + shift, PF_W);
	if (note->semaphore && !semaphore) {
		places->problem = "its semaphore has no bytes in the file; put it in .probes";
		return;
	}
	place = add(places, elf, note->address + shift);
	if (!place)
		return;
	place->semaphore = semaphore;
	sp_arguments_parse(place, ARCH, name + strlen(name) + 1);
}

static void find_usdt(struct sp_places *places, struct sp_elf *elf, const struct sp_probe *probe)
{
	struct {
		Elf64_Nhdr header;
		char owner[sizeof(NOTE_OWNER)];
	} start;
	Elf64_Shdr notes, base;
	uint64_t at = 0;

	places->absence = "it has no USDT probes; use a build that has them, or probe a function";
	if (!sp_elf_find_section(elf, ".note.stapsdt", &notes))
		return;
	places->absence = "it has no such USDT probe; `readelf -n` lists those that it has";
	if (!sp_elf_find_section(elf, ".stapsdt.base", &base))
		base.sh_addr = 0;
	for (int i = 0; i < MAX_NOTES && at + sizeof(start) <= notes.sh_size &&
			sp_elf_copy(elf, notes.sh_offset + at, &start, sizeof(start));
	     i++) {
		/* What is left of it ends the three strings. */
		struct usdt_note note = { 0 };

		at += sizeof(start.header) + roundup((uint64_t)start.header.n_namesz, 4);
		if (start.header.n_type == NOTE_TYPE &&
		    !memcmp(start.owner, NOTE_OWNER, sizeof(start.owner)) &&
		    start.header.n_descsz <= sizeof(note) - 3 &&
		    sp_elf_copy(elf, notes.sh_offset + at, &note, start.header.n_descsz))
			take_note(places, elf, probe, &note, base.sh_addr);
		at += roundup((uint64_t)start.header.n_descsz, 4);
	}
}

void sp_places_find(struct sp_places *places, int fd, const struct sp_probe *probe)
{
	struct sp_elf elf;

	places->count = 0;
	places->problem = NULL;
	places->absence = "it is no program or library of this machine; name one that is";
	if (!sp_elf_open(&elf, fd) || elf.header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    elf.header.e_machine != MACHINE)
		return;
	if (probe->provider)
		find_usdt(places, &elf, probe);
	else
		find_function(places, &elf, probe->name);
	if (elf.gave_up)
		places->problem = "its tables are too large to search; probe another file";
}
