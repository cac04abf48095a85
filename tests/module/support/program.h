/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Programs of one looping instruction: quick to exec, and 32-bit with no second toolchain. */
#pragma once

#define PROGRAM_ADDRESS 0x400000

/* These return a descriptor for exec_program(). */
int looping_program(void);
int looping_program_32_bit(void);

/* Returns only on failure, with errno set. */
void exec_program(int program);
