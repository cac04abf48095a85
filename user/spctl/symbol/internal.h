/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the files of the symbol library share. */
#pragma once

#include <elfutils/libdw.h>

#include "symbol/symbol.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

bool name_is_mangled(const char *name);
bool name_is_rust(const char *name);

/* The hash that ends a name in Rust's older mangling, or NULL. */
const char *name_rust_hash(const char *name);

/* Without what a compiler adds for a part or a clone, such as .cold or .isra.0. */
size_t name_length_without_part(const char *name);

/* A copy of @name without that, and demangled if it is mangled. The second has the parameters. */
char *name_demangle(const char *name);
char *name_signature(const char *name);

/* A line without a place, for the function that a symbol of this name is, or is part of. */
struct symbol_line describe_name(struct symbol_batch *batch, const char *name);

/* Which of two names for the same code people know it by. */
bool name_is_better(const char *name, bool global, const char *other, bool other_global);

/* An ELF file that was opened by its path. */
struct located {
	int fd;
	struct elf_image *image; /* NULL unless a regular file with the right build ID is there */
};

bool image_has_build_id(const struct elf_image *image, const struct symbol_build_id *id);

/* From where, and as whom, a path is followed. */
struct seeker {
	int root_fd; /* no link leads out of it; -1 for our own root */
	const struct rights *rights;
};

/* For the paths that our user has chosen. */
#define AS_OPERATOR ((struct seeker){ -1, &(const struct rights){ 0 } })
#define ON_HOST(rights) ((struct seeker){ -1, rights })

/* Opens @path if it is a regular file. */
int open_regular(struct seeker seeker, const char *path);

/* Takes @fd, which may be -1. */
struct located located_from(int fd);
struct located locate_file(struct seeker seeker, const char *path,
			   const struct symbol_build_id *id);
void located_close(struct located *file);

#define NOT_LOCATED ((struct located){ -1, NULL })

bool image_has_dwarf(const struct elf_image *image);

/* In the .build-id tree under @dir. */
struct located locate_in_tree(struct seeker seeker, const char *dir,
			      const struct symbol_build_id *id);

/* In the debug folders: the file that says most, or with @wants_code, one that can be run. */
struct located locate_in_debug_dirs(const struct symbol_build_id *id, bool wants_code);

/* The paths in the debug folders of the .dwo files with this base name, or of all ".dwp". */
const GSList *debug_dirs_split_files(const char *name);

/* On disk. @image is the binary that is at @path, or NULL if it is gone. */
struct located locate_debug_file(const struct elf_image *image, struct seeker seeker,
				 const char *path, const struct symbol_build_id *id);

/* Asks the servers in DEBUGINFOD_URLS. Sets @problem the first time that one fails. */
struct located locate_on_servers(const struct symbol_build_id *id, const char **problem);
struct located locate_binary_on_servers(const struct symbol_build_id *id);

/* dwz moves what files share into a supplement. Returns whether @file has one. */
bool supplement_id(const struct located *file, struct symbol_build_id *id);
/* @path is that of the binary. */
struct located locate_supplement(const struct located *file, struct seeker seeker,
				 const char *path);

/* The files that name one binary. Any of them may be missing. */
struct sources {
	struct located binary;
	struct located debug;
	struct located supplement;
	const struct located *dwarf; /* the binary, the debug file or NULL */
	const char *path;	     /* where the binary is, or was */
	struct rights rights;
};

/* False unless the binary is the one that @source expects. They must be closed either way. */
bool sources_open(struct sources *sources, const struct symbol_source *source);
void sources_close(struct sources *sources);

/* Finds the binary that a recording names, and its debug file. They must be closed. */
void sources_locate(struct sources *sources, const struct symbol_file *file, const char **problem);

/* The steps that complete them, in order. The first looks on disk, and the others may ask servers.
 */
void sources_find_debug_file(struct sources *sources, const struct symbol_build_id *id);
void sources_fetch_debug_file(struct sources *sources, const struct symbol_build_id *id,
			      const char **problem);
void sources_choose_dwarf(struct sources *sources, const char **problem);

/* The DWARF that was chosen, or NULL. Only for a child, whose end frees it. */
Dwarf *sources_open_dwarf(const struct sources *sources, const char **problem);

/* Names a sorted batch of addresses from every table in @sources, as far as they are sound. */
bool tables_search(struct symbol_batch *batch, const struct sources *sources);

struct limits {
	uint64_t seconds;	   /* of CPU time */
	uint64_t bytes;		   /* of memory, beyond what the process has */
	unsigned int wall_seconds; /* 0 for no limit */
};

/* Many times what sound files of their size need. */
struct limits tables_limits(const struct symbol_batch *batch, const struct sources *sources);

/* Runs @send in a child that has @limits, and returns what @receive makes of its output. */
bool run_in_child(const struct limits *limits, void (*send)(FILE *out, void *context),
		  bool (*receive)(FILE *in, void *context), void *context);

/* Runs @name in a child. Returns false, with nothing named, if that dies or passes @limits. */
bool name_in_child(struct symbol_batch *batch, const struct limits *limits,
		   void (*name)(struct symbol_batch *batch, const void *context),
		   const void *context);

/* Opens @file again, ready for libdw. Only for a child: it may be mapped, and then shrink. */
Elf *sections_open_dwarf(const struct located *file);

/* The section .debug_KIND as libdw has left it, or NULL. */
const Elf_Data *sections_find_expanded(Dwarf *dwarf, const char *kind);

/* The ELF file in MiniDebugInfo's section, or NULL. Its memory is never freed. */
Elf *sections_unpack_symbols(const struct elf_image *image);

/* It changes whenever a module or a BPF program comes or goes. */
uint64_t kernel_code_digest(void);

/* Whether the module has been loaded ever since symbol_note_kernel_code(). */
bool kernel_code_has_module(const char *name);

/* The same for a BPF function at @start, which must hold @address. @programs is a cache. */
bool kernel_code_has_program(GHashTable **programs, uint64_t start, uint64_t address);

struct elf_symbol {
	const char *name; /* NULL for none; lives as long as its ELF file */
	uint64_t start;
	uint64_t size;
	bool global;
	bool indirect; /* an IFUNC, whose address is that of its resolver */

	/* Set by namesakes_search(). */
	const char *source; /* NULL unless it is private to a file that is known */
	uint32_t ordinal;
};

bool symtab_is_code(const GElf_Sym *symbol);

/* Adds to @names those of the C++ functions that are local, by address. */
void symtab_list_mangled(Elf *elf, GHashTable *names);

/* Completes @symbols from the .symtab of @elf. Returns false if it has none. */
bool namesakes_search(Elf *elf, struct elf_symbol *symbols, size_t count);

/* Improves @symbols, which has an element for each query, from the tables of @elf. */
void symtab_search(Elf *elf, const struct symbol_batch *batch, struct elf_symbol *symbols);

/* Improves @symbol to an IFUNC whose resolver is at @address. */
void symtab_search_indirect(Elf *elf, uint64_t address, struct elf_symbol *symbol);

/* Names the queries that are in PLT stubs. @debug may be NULL. */
void plt_search(const struct elf_image *image, Elf *debug, struct symbol_batch *batch);

/* Linkers move the code that they discard to 0, 1, -2 or -1. */
static inline bool is_discarded(uint64_t address)
{
	return address + 2 <= 3;
}

struct source_place {
	uint32_t file; /* an index among its unit's */
	uint32_t line;
	bool known;
};

/* Sets the elements of @places, one for each query, that the line table at @offset covers. */
void lines_search(const Elf_Data *section, uint64_t offset, const struct symbol_batch *batch,
		  struct source_place *places);

/* That table's MD5 sums by file, in hexadecimal or "". It may have none at all. */
GPtrArray *lines_checksums(const Elf_Data *section, uint64_t offset);

/* Names the queries that @dwarf, which is that of @sources, covers. */
void debuginfo_search(const struct sources *sources, Dwarf *dwarf, struct symbol_batch *batch,
		      const struct elf_symbol *symbols);

struct symbol_line describe_symbol(struct symbol_batch *batch, const struct elf_symbol *symbol);
