// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "unwind/arch.h"

#ifdef __x86_64__

#include <ucontext.h>

bool unwind_arch_rule(const struct elf_image *image, uint64_t address, struct unwind_rule *rule)
{
	/* mov $15,%rax; syscall. As a return address, it is looked up one byte early. */
	static const uint8_t sigreturn[] = { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 };
	/* syscall; test %rax,%rax; jl ...: glibc ends clone()'s CFI here, up to the parent's ret.
	 */
	static const uint8_t clone_result[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c };
	const unsigned int clone_length = 10;
	GElf_Shdr section;

	if (elf_image_holds(image, address + 1, sigreturn, sizeof(sigreturn))) {
		*rule = (struct unwind_rule){ .kind = RULE_SIGNAL };
		return true;
	}
	for (unsigned int back = 0; back < clone_length; back++) {
		if (elf_image_holds(image, address - back, clone_result, sizeof(clone_result))) {
			*rule = (struct unwind_rule){ RULE_FROM_SP, 8, -8, 0, true };
			return true;
		}
	}
	/* These stubs only jump. */
	if (elf_image_in_section(image, ".plt.sec", address, &section) ||
	    elf_image_in_section(image, ".plt.got", address, &section)) {
		*rule = (struct unwind_rule){ RULE_FROM_SP, 8, -8, 0, false };
		return true;
	}
	return false;
}

enum unwind_end unwind_arch_step_signal(const struct unwind_stack *stack,
					struct unwind_registers *registers)
{
	static const uint8_t slots[REGISTER_COUNT] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};
	uint64_t saved = registers->value[REGISTER_SP] + offsetof(ucontext_t, uc_mcontext.gregs);
	uint64_t value;

	for (unsigned int i = 0; i < REGISTER_COUNT; i++) {
		if (!unwind_stack_read(stack, saved + slots[i] * sizeof(value), &value))
			return UNWIND_NOT_COPIED;
		unwind_register_set(registers, i, value);
	}
	return UNWIND_STEPPED;
}

#endif
