/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a listing needs of one binary: its functions' code, and the files that it was made from. */
#pragma once

#include "base/pool.h"
#include "symbol/symbol.h"

struct compiled_file {
	const char *path; /* joined with the compiler's working folder */
	const char *md5;  /* in hexadecimal; "" if the compiler noted none */
};

struct survey {
	uint16_t machine;  /* EM_X86_64 and so on; EM_NONE if only a debug file was found */
	uint64_t built_ns; /* when the binary last changed, since the epoch; or 0 */
	GHashTable *files; /* struct compiled_file, by the name that frames have for it */
	GArray *extents; /* struct elf_segment, of the functions, or parts, that hold the addresses
			  */
	struct sources *sources;
};

/*
 * Looks at the functions and the units that hold @batch's addresses, which are those of symbols
 * and not offsets. It forks, and may wait for debuginfod. What is not found stays empty.
 *
 * A file without a build ID, as Go has long made them, must have the first segment of @file, and
 * must not have changed since @recorded_ns.
 */
struct survey *survey_file(struct pool *pool, const struct symbol_file *file, uint64_t recorded_ns,
			   struct symbol_batch *batch);

/* Returns how many of the @size bytes at @address it has read. */
size_t survey_read(const struct survey *survey, uint64_t address, uint8_t *bytes, size_t size);

/* Names a batch of such addresses. */
void survey_name(const struct survey *survey, struct symbol_batch *batch);

/* Where debuginfod has put the source file @path of the build @id, or NULL. */
char *symbol_fetch_source(const struct symbol_build_id *id, const char *path);
