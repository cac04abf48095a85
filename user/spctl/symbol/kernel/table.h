/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The symbols of kallsyms in order, as one block of bytes that can be stashed. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* One for each address, by its best name. It states no size, so it reaches to the next one. */
struct kernel_symbol {
	uint64_t address;
	uint32_t name;	      /* as is the next, for kernel_table_string() */
	uint32_t module : 30; /* 0 in the kernel proper */
	uint32_t is_text : 1;
	uint32_t is_function : 1;
};

/* Enough of a function's symbol to count the statics that share its name. */
struct kernel_namesake {
	uint64_t hash; /* first, as the key */
	uint64_t address;
};

/* Both ends belong to it. */
struct kernel_range {
	uint64_t lowest, highest;
};

struct kernel_table {
	uint64_t digest;	    /* of the modules and BPF programs that there were */
	struct kernel_range proper; /* the code that stays as it is until the next boot */
	uint32_t symbol_count, namesake_count;
	struct kernel_symbol symbols[]; /* and after them the namesakes, and the strings */
};

/* NULL if it cannot be read, or hides its addresses. It may hold for no more than @wanted. */
GBytes *kernel_table_read(const char *kallsyms_path, struct kernel_range wanted);

/* In the order of their hashes, and then of the file. */
static inline const struct kernel_namesake *kernel_table_namesakes(const struct kernel_table *table)
{
	return (const void *)(table->symbols + table->symbol_count);
}

static inline const char *kernel_table_string(const struct kernel_table *table, uint32_t offset)
{
	return (const char *)(kernel_table_namesakes(table) + table->namesake_count) + offset;
}

static inline bool kernel_table_is_proper(const struct kernel_table *table,
					  struct kernel_range range)
{
	return table->proper.lowest <= range.lowest && range.highest < table->proper.highest;
}

/* Of the first @length bytes of @name. */
uint64_t kernel_hash_name(uint32_t module, const char *name, size_t length);
