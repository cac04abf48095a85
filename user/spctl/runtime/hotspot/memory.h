/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads a JVM's memory. Every read is charged to the work in hand, and may be refused. */
#pragma once

#include "unwind/instructions/text.h"

/* The start of one of the JVM's objects. Each field that is used lies within it. */
struct jvm_object {
	uint8_t bytes[512];
};

bool jvm_read(int memory, uint64_t address, void *to, size_t size);

/* 0 if it cannot be read. */
uint64_t jvm_read_word(int memory, uint64_t address);

/* What lies past the end of a mapping reads as zeros. */
bool jvm_read_object(int memory, uint64_t address, struct jvm_object *object);

/* For many small reads that are close together. */
void jvm_open_window(struct unwind_text *window, int memory, uint64_t start, uint64_t end);

/* Cuts it to @size - 1 bytes. It is empty if it cannot be read. */
void jvm_read_string(struct unwind_text *window, uint64_t address, char *to, size_t size);

/* HotSpot's UNSIGNED5, which from this version on has no zero bytes. */
#define JVM_NUMBERS_WITHOUT_ZERO 20

struct jvm_numbers {
	const uint8_t *next, *end;
	bool excludes_zero;
	bool ran_out;
};

uint8_t jvm_next_byte(struct jvm_numbers *numbers);
uint32_t jvm_next_number(struct jvm_numbers *numbers);
