/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where this architecture keeps thread-local variables, and what the loader tells code of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "elf_file.h"

/* Static TLS lies on this side of the thread pointer. */
#ifdef __x86_64__
#define SP_ELF_MACHINE EM_X86_64
#define SP_TLS_DIRECTION (-1)
#else
#define SP_ELF_MACHINE EM_AARCH64
#define SP_TLS_DIRECTION 1
#endif

/* The later, the more directly it leads to the variable. */
enum sp_tls_model {
	SP_TLS_NONE,
	SP_TLS_GENERAL_DYNAMIC,
	SP_TLS_DESCRIPTOR,
	SP_TLS_INITIAL_EXEC,
	SP_TLS_LOCAL_EXEC,
};

struct sp_tls_relocation {
	enum sp_tls_model model;
	bool named; /* else it is for the file's own block, plus @addend */
	int64_t addend;
	uint64_t address; /* in the file */
	/* What is at that address while the loader has the file mapped in one piece. */
	uint64_t unloaded_word;
};

/* The best relocation against dynamic symbol @index, or else, if @own, for the file's own TLS. */
void sp_tls_find_relocation(struct sp_elf *elf, int index, bool own,
			    struct sp_tls_relocation *relocation);

/* The offset of the executable's TLS block from the thread pointer. */
int64_t sp_tls_executable_offset(const Elf64_Phdr *tls);

/* A relocation's result. */
struct sp_tls_place {
	uint64_t module; /* 0 if @offset is from the thread pointer, and not in a module's block */
	int64_t offset;
	uint64_t word_address; /* a word that the loader has set, and leaves alone until dlclose */
	uint64_t word;
};

/* Reads it from thread @tid, where the file is loaded with @bias. False if it cannot be one yet. */
bool sp_tls_read_place(uint32_t tid, uint64_t bias, const struct sp_tls_relocation *relocation,
		       struct sp_tls_place *place);

/* False unless all of it was read. */
bool sp_read_target(uint32_t tid, void *to, uint64_t from, size_t size);
