/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The text of a perf map, in which a program names the code that it generates. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define JIT_MAP_MAX_LINE 4096

/* The map has no times. So it is read in rounds, each of which follows the samples that it serves.
 */
struct jit_map;

/* Told of each line. @name is a GRefString. */
typedef void jit_map_line_fn(void *data, uint64_t start, uint64_t end, char *name);

/* Beyond about @memory bytes, the map forgets what it has read. */
struct jit_map *jit_map_new(size_t memory, jit_map_line_fn *on_line, void *data);
void jit_map_free(struct jit_map *map);

void jit_map_begin_round(struct jit_map *map);

/* Takes the next bytes, which may end anywhere. Lines that make no sense are skipped. */
void jit_map_feed(struct jit_map *map, const char *bytes, size_t size);

/* Takes what a line would say. */
void jit_map_add(struct jit_map *map, uint64_t start, uint64_t size, const char *name);

/* Drops an unfinished line, for a file that has been started again. */
void jit_map_rewind(struct jit_map *map);

/* Whether some code has become another function in this round. */
bool jit_map_has_reuse(const struct jit_map *map);

/*
 * Returns the GRefString that names @address, or NULL. Sets @doubtful if the address had another
 * name, or may have had, earlier in this round.
 */
char *jit_map_find(const struct jit_map *map, uint64_t address, bool *doubtful);

/* Splits CPython's "py::function:file"; any other name is all function. Free both. */
void jit_map_split_name(const char *name, char **function, char **file);
