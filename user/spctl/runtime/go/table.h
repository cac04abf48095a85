/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The function table (pclntab) of a 64-bit program from Go 1.16 or later, which stripping leaves
 * in place. Addresses are those of elf_image_address(). Strings live as long as the table.
 */
#pragma once

#include "elf/image.h"

struct go_table;

struct go_frame {
	const char *name;
	uint64_t entry;
	uint64_t start; /* sp_delta holds from here... */
	uint64_t end;	/* ...to just before here */
	/* How far SP is below its value at entry. On x86-64 the return address lies at that value.
	 */
	int32_t sp_delta;
	bool top_frame; /* TOPFRAME: nothing called it. Go 1.16 has neither flag. */
	bool writes_sp; /* SPWRITE: it may have switched stacks, and then sp_delta is wrong */
};

struct go_line {
	const char *function;
	const char *file; /* "" if unknown */
	uint32_t number;  /* 0 if unknown */
};

/* A struct go_table, or NULL unless @image, which must outlive that, is a Go program. */
void *go_table_open(const struct elf_image *image);
void go_table_close(void *table);

/* It grows as more of the table is looked at. */
size_t go_table_memory(const void *table);

/* False outside Go's functions: in padding, or in C code. */
bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);

/*
 * Calls @visit with the start of each of the first @count functions, which come in the order of
 * their packages' imports. A start ends where the function has made room on the stack, and @end is
 * the function's own.
 */
void go_table_each_function(const struct go_table *table, uint64_t count,
			    void (*visit)(void *data, const struct go_frame *start, uint64_t end),
			    void *data);

/* Copies the Go string whose pointer and length lie at @address. False if it is none that fits. */
bool go_table_string(const struct go_table *table, uint64_t address, char *text, size_t size);

/* Fills @lines, innermost inlined function first, and returns how many of @capacity it used. */
size_t go_table_lines(struct go_table *table, uint64_t address, struct go_line *lines,
		      size_t capacity);

/* The place of @name, which is from a line, among the table's equal names; from 1. */
uint32_t go_table_instance(const struct go_table *table, const char *name);
