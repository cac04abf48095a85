// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "memory.h"

#include <glib.h>
#include <string.h>

#include "common/limits/helper.h"

#define MAX_NUMBER_SIZE 5
#define LOWEST_CONTINUATION 192
#define BITS_PER_BYTE 6

static ssize_t read_some(void *memory, void *to, size_t size, uint64_t address)
{
	return sp_helper_pread(GPOINTER_TO_INT(memory), to, size, (off_t)address);
}

bool jvm_read(int memory, uint64_t address, void *to, size_t size)
{
	return read_some(GINT_TO_POINTER(memory), to, size, address) == (ssize_t)size;
}

uint64_t jvm_read_word(int memory, uint64_t address)
{
	uint64_t word;

	return jvm_read(memory, address, &word, sizeof(word)) ? word : 0;
}

bool jvm_read_object(int memory, uint64_t address, struct jvm_object *object)
{
	*object = (struct jvm_object){ 0 };
	return read_some(GINT_TO_POINTER(memory), object, sizeof(*object), address) > 0;
}

void jvm_open_window(struct unwind_text *window, int memory, uint64_t start, uint64_t end)
{
	window->read = read_some;
	window->data = GINT_TO_POINTER(memory);
	window->start = start;
	window->end = end;
	window->block_start = window->block_size = 0;
}

void jvm_read_string(struct unwind_text *window, uint64_t address, char *to, size_t size)
{
	to[address ? unwind_text_read(window, address, to, size - 1) : 0] = '\0';
}

uint8_t jvm_next_byte(struct jvm_numbers *numbers)
{
	numbers->ran_out |= numbers->next == numbers->end;
	return numbers->ran_out ? 0 : *numbers->next++;
}

uint32_t jvm_next_number(struct jvm_numbers *numbers)
{
	uint32_t sum = 0;

	for (unsigned int i = 0; i < MAX_NUMBER_SIZE; i++) {
		uint32_t byte = jvm_next_byte(numbers);

		sum += (byte - numbers->excludes_zero) << i * BITS_PER_BYTE;
		if (byte < LOWEST_CONTINUATION)
			break;
	}
	return sum;
}
