/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One row of CFI from libdw: reduced to a rule, or followed in full. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/rule.h"
#include "unwind/state.h"

struct unwind_rule unwind_cfi_reduce(Dwarf_Frame *row);

/* Replaces @registers with the caller's. */
enum unwind_end unwind_cfi_step(Dwarf_Frame *row, const struct unwind_stack *stack,
				struct unwind_registers *registers);
