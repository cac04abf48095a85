/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * To enter a signal handler, and to return from one, the kernel replaces a thread's saved registers
 * one at a time. A sample from in between has some of each set, which may lead to wrong callers.
 */
#pragma once

#include "unwind/state.h"

/* For a thread that is in the kernel. @is_at_trampoline if its PC is where handlers return to. */
bool unwind_is_between_contexts(const struct unwind_registers *registers,
				const struct unwind_stack *stack, bool is_at_trampoline);
