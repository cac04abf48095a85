// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "annotate/code.h"

#include <stdlib.h>

#include "annotate/disassembler.h"

#define MAX_FUNCTION_BYTES (4 << 20)
#define LONGEST_INSTRUCTION 15

/* It is empty if unknown: a caller's address lies inside its call, and is no place to begin. */
static struct elf_segment extent_around(const struct survey *survey, uint64_t address)
{
	for (size_t i = 0; i < survey->extents->len; i++) {
		struct elf_segment extent = g_array_index(survey->extents, struct elf_segment, i);

		if (address - extent.address < extent.size && extent.size <= MAX_FUNCTION_BYTES)
			return extent;
	}
	return (struct elf_segment){ .address = address };
}

static uint64_t end_of(const GArray *code)
{
	const struct instruction *last = code->len ? instruction_at(code, code->len - 1) : NULL;

	return last ? last->address + last->size : 0;
}

static void decode(GArray *code, const struct survey *survey,
		   const struct disassembler *disassembler, struct elf_segment extent,
		   GStringChunk *texts)
{
	size_t room = extent.size + LONGEST_INSTRUCTION;
	g_autofree uint8_t *bytes = g_malloc(room);
	size_t size = survey_read(survey, extent.address, bytes, room);
	size_t at = MAX(end_of(code), extent.address) - extent.address;

	while (at < MIN(size, extent.size)) {
		struct decoded decoded =
			disassemble(disassembler, bytes + at, size - at, extent.address + at);
		struct instruction instruction = { extent.address + at, decoded.size,
						   g_string_chunk_insert_const(texts, decoded.text),
						   .target = decoded.target };

		g_array_append_val(code, instruction);
		at += decoded.size;
	}
}

static void add_names(struct pool *pool, GArray *code, const struct survey *survey)
{
	struct symbol_batch *batch = pool_own(pool, symbol_batch_new(), symbol_batch_free);

	for (uint32_t i = 0; i < code->len; i++) {
		symbol_batch_add(batch, instruction_at(code, i)->address, 2 * i);
		if (instruction_at(code, i)->target)
			symbol_batch_add(batch, instruction_at(code, i)->target, 2 * i + 1);
	}
	survey_name(survey, batch);
	for (size_t i = 0; i < batch->queries->len; i++) {
		const struct symbol_query *query = symbol_query(batch, i);
		struct instruction *instruction = instruction_at(code, query->id / 2);

		*(query->id % 2 ? &instruction->target_lines : &instruction->lines) = query->lines;
	}
}

GArray *code_around(struct pool *pool, const struct survey *survey, const GArray *addresses,
		    const char **problem)
{
	GArray *code = pool_array(pool, struct instruction, 0);
	GStringChunk *texts = pool_strings(pool);
	const struct disassembler *disassembler = disassembler_new(pool, survey->machine, problem);

	for (size_t i = 0; disassembler && i < addresses->len; i++) {
		uint64_t address = g_array_index(addresses, uint64_t, i);

		if (address >= end_of(code))
			decode(code, survey, disassembler, extent_around(survey, address), texts);
	}
	if (code->len)
		add_names(pool, code, survey);
	else if (disassembler)
		*problem =
			"nothing in it says where that code begins; keep its symbols, or install its debug file";
	return code;
}

static int compare_with_instruction(const void *key, const void *element)
{
	const struct instruction *instruction = element;
	uint64_t address = *(const uint64_t *)key;

	return address < instruction->address ? -1
					      : address - instruction->address >= instruction->size;
}

const struct instruction *code_find(const GArray *code, uint64_t address)
{
	return code->len ? bsearch(&address, code->data, code->len, sizeof(struct instruction),
				   compare_with_instruction)
			 : NULL;
}
