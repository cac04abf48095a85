/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the files of the symbol library share. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/symbol.h"

void batch_sort(struct symbol_batch *batch);

/* The first query at or above @address, in a sorted batch. */
size_t batch_search(const struct symbol_batch *batch, uint64_t address);

/* Adds the next frame outwards. */
void batch_add_line(struct symbol_batch *batch, size_t query, const char *function,
		    const char *file, uint32_t number);

/* A copy of @name, demangled if it is mangled. */
char *name_demangle(const char *name);

/* Which of two names for the same code people know it by. */
bool name_is_better(const char *name, bool global, const char *other, bool other_global);

/* An ELF file that was opened by its path. */
struct located {
	int fd;
	struct elf_image *image; /* NULL unless a regular file with the right build ID is there */
};

bool image_has_build_id(const struct elf_image *image, const struct symbol_build_id *id);
/* Opens @path if it is a regular file. With a @root_fd other than -1, no link leads out of that. */
int open_regular(int root_fd, const char *path);

/* Takes @fd, which may be -1. */
struct located located_from(int fd);
struct located locate_file(int root_fd, const char *path, const struct symbol_build_id *id);
struct located locate_debug_file(int root_fd, const struct symbol_build_id *id);
void located_close(struct located *file);

struct elf_symbol {
	const char *name; /* NULL for none; lives as long as its ELF file */
	uint64_t start;
	uint64_t size;
	bool global;
};

/* Improves @symbols, which has an element for each query, from the tables of @elf. */
void symtab_search(Elf *elf, const struct symbol_batch *batch, struct elf_symbol *symbols);

/* Names the queries that the DWARF in @elf covers. */
void debuginfo_search(Elf *elf, struct symbol_batch *batch, const struct elf_symbol *symbols);

/* The demangled or qualified name of a function's DIE, or NULL. */
char *name_of_die(Dwarf_Die *die);
char *name_of_symbol(const struct elf_symbol *symbol);
