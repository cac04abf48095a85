// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Checks the descriptions of a probe's arguments, and follows them at each hit. */
#include <linux/bitops.h>
#include <linux/log2.h>
#include <linux/string.h>

#include "arch/arch.h"
#include "memory.h"
#include "probe.h"

static bool is_valid(const struct stackpulse_argument *argument)
{
	if (argument->kind == STACKPULSE_ARGUMENT_UNKNOWN)
		return !memchr_inv(argument, 0, sizeof(*argument));
	return argument->kind <= STACKPULSE_ARGUMENT_FIELD && is_power_of_2(argument->size) &&
	       argument->size <= sizeof(u64) && argument->is_signed <= 1 &&
	       argument->base < SP_ARCH_REGISTERS && argument->index < SP_ARCH_REGISTERS &&
	       (!argument->field || argument->kind == STACKPULSE_ARGUMENT_FIELD);
}

bool sp_arguments_are_valid(const struct stackpulse_probe *request)
{
	unsigned int i;

	if (request->argument_count > STACKPULSE_MAX_ARGUMENTS)
		return false;
	for (i = 0; i < request->argument_count; i++)
		if (!is_valid(&request->arguments[i]))
			return false;
	return true;
}

static bool read_one(const struct stackpulse_argument *argument, const u64 *registers, u64 *value)
{
	unsigned int top_bit = argument->size * BITS_PER_BYTE - 1;
	u64 word = registers[argument->base];

	switch (argument->kind) {
	case STACKPULSE_ARGUMENT_CONSTANT:
		word = argument->offset;
		break;
	case STACKPULSE_ARGUMENT_REGISTER:
		break;
	case STACKPULSE_ARGUMENT_MEMORY:
	case STACKPULSE_ARGUMENT_FIELD:
		word += registers[argument->index] * argument->scale + argument->offset;
		if (argument->kind == STACKPULSE_ARGUMENT_FIELD &&
		    !sp_memory_read_once(&word, word, sizeof(word)))
			return false;
		/* Both architectures are little-endian. */
		if (!sp_memory_read_once(&word, word + argument->field, argument->size))
			return false;
		break;
	default:
		return false;
	}
	*value =
		argument->is_signed ? sign_extend64(word, top_bit) : word & GENMASK_ULL(top_bit, 0);
	return true;
}

u32 sp_arguments_read(const struct stackpulse_probe *request, const struct pt_regs *regs,
		      u64 *values)
{
	struct {
		struct stackpulse_registers header;
		u64 values[SP_ARCH_REGISTERS];
	} registers;
	unsigned int i;
	u32 valid = 0;

	sp_arch_save_registers(&registers.header, regs);
	for (i = 0; i < request->argument_count; i++) {
		values[i] = 0;
		if (read_one(&request->arguments[i], registers.values, &values[i]))
			valid |= BIT(i);
	}
	return valid;
}
