/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Go's frames. Its runtime moves between a goroutine's stack and the thread's own. */
#pragma once

#include "elf/go_table.h"
#include "unwind/rule.h"

struct stackpulse_rule unwind_go_rule(const struct go_frame *frame);

/* Whether the function lets go of the goroutine that its thread was running. */
bool unwind_go_leaves_goroutine(const struct go_frame *frame);
