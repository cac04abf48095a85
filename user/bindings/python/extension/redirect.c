// SPDX-License-Identifier: GPL-2.0-only OR MIT
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "redirect.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#define IS_IMPORT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
#elif defined(__aarch64__)
#define IS_IMPORT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
#else
#error "stackpulse supports x86-64 and arm64"
#endif

struct request {
	const char *path;
	const struct redirection *redirections;
};

struct library {
	uintptr_t base;
	const Elf64_Dyn *dynamic;
	uintptr_t relro_start, relro_end; /* what the loader made read-only after relocating it */
};

static uintptr_t page_of(uintptr_t address)
{
	return address & -(uintptr_t)getpagesize();
}

static uintptr_t dynamic_value(const struct library *library, Elf64_Sxword tag)
{
	for (const Elf64_Dyn *entry = library->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* glibc adds the base to these in place, and musl does not. */
static const void *dynamic_table(const struct library *library, Elf64_Sxword tag)
{
	uintptr_t address = dynamic_value(library, tag);

	return (void *)(address < library->base ? library->base + address : address);
}

static void write_slot(const struct library *library, uintptr_t slot, void *function)
{
	uintptr_t page = page_of(slot);
	bool is_protected =
		page >= page_of(library->relro_start) && page < page_of(library->relro_end);

	if (is_protected && mprotect((void *)page, 1, PROT_READ | PROT_WRITE))
		return;
	__atomic_store_n((void **)slot, function, __ATOMIC_RELEASE);
	if (is_protected)
		mprotect((void *)page, 1, PROT_READ);
}

static void redirect_table(const struct library *library, Elf64_Sxword table_tag,
			   Elf64_Sxword size_tag, const struct redirection *redirections)
{
	const Elf64_Rela *table = dynamic_table(library, table_tag);
	const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
	const char *names = dynamic_table(library, DT_STRTAB);
	size_t count = dynamic_value(library, size_tag) / sizeof(*table);

	for (size_t i = 0; i < count; i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];

		/* With a value, it is the function, or a stub through which our own calls go. */
		if (!IS_IMPORT(ELF64_R_TYPE(table[i].r_info)) || symbol->st_value)
			continue;
		for (const struct redirection *to = redirections; to->name; to++)
			if (!strcmp(names + symbol->st_name, to->name))
				write_slot(library, library->base + table[i].r_offset,
					   to->replacement);
	}
}

static int redirect_library(struct dl_phdr_info *info, size_t size, void *argument)
{
	const struct request *request = argument;
	struct library library = { .base = info->dlpi_addr };

	if (request->path && strcmp(request->path, info->dlpi_name) != 0)
		return 0;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &info->dlpi_phdr[i];
		uintptr_t start = library.base + segment->p_vaddr;

		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)redirect_library - start < segment->p_memsz)
			return 0;
		if (segment->p_type == PT_DYNAMIC)
			library.dynamic = (void *)start;
		if (segment->p_type == PT_GNU_RELRO) {
			library.relro_start = start;
			library.relro_end = start + segment->p_memsz;
		}
	}
	if (library.dynamic) {
		redirect_table(&library, DT_JMPREL, DT_PLTRELSZ, request->redirections);
		redirect_table(&library, DT_RELA, DT_RELASZ, request->redirections);
	}
	return 0;
}

void redirect_imports(const char *path, const struct redirection *redirections)
{
	struct request request = { path, redirections };

	dl_iterate_phdr(redirect_library, &request);
}
