// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "unwind/arch.h"

#ifdef __aarch64__

#include <signal.h>
#include <ucontext.h>

/* The first PLT entry, which calls the resolver, is the only one to touch the stack. */
#define PLT_HEADER_SIZE 32

bool unwind_arch_rule(const struct elf_image *image, uint64_t address, struct unwind_rule *rule)
{
	/* mov x8, #139; svc #0 */
	static const uint32_t sigreturn[] = { 0xd2801168, 0xd4000001 };
	/* As a return address, the trampoline is looked up one byte early. */
	uint64_t instruction = (address + 1) & ~3ULL;
	GElf_Shdr section;

	if (elf_image_holds(image, instruction, sigreturn, sizeof(sigreturn)) ||
	    elf_image_holds(image, instruction - 4, sigreturn, sizeof(sigreturn))) {
		*rule = (struct unwind_rule){ .kind = RULE_SIGNAL };
		return true;
	}
	if (elf_image_in_section(image, ".plt", address, &section) &&
	    address - section.sh_addr >= PLT_HEADER_SIZE) {
		*rule = (struct unwind_rule){ .kind = RULE_FROM_SP };
		return true;
	}
	return false;
}

enum unwind_end unwind_arch_step_signal(const struct unwind_stack *stack,
					struct unwind_registers *registers)
{
	/* x0-x30, sp and pc lie in DWARF's order. */
	uint64_t saved = registers->value[REGISTER_SP] + sizeof(siginfo_t) +
			 offsetof(ucontext_t, uc_mcontext.regs);
	uint64_t value;

	for (unsigned int i = 0; i < REGISTER_COUNT; i++) {
		if (!unwind_stack_read(stack, saved + i * sizeof(value), &value))
			return UNWIND_NOT_COPIED;
		unwind_register_set(registers, i, value);
	}
	return UNWIND_STEPPED;
}

#endif
