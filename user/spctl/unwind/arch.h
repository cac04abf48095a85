/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Code that has no CFI, but whose frames this architecture's ABI describes. */
#pragma once

#include "elf/image.h"
#include "unwind/rule.h"
#include "unwind/state.h"

/* Sets @rule if the code at @address is of such a kind. */
bool unwind_arch_rule(const struct elf_image *image, uint64_t address, struct unwind_rule *rule);

/* Restores the registers that the kernel saved for a signal handler, from its trampoline. */
enum unwind_end unwind_arch_step_signal(const struct unwind_stack *stack,
					struct unwind_registers *registers);
