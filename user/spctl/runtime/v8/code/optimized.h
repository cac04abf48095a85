/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What Maglev's and TurboFan's code is made of. */
#pragma once

#include "code.h"

/* Fills in its function, inlinings, exits and spans. @positions may be NULL. */
bool v8_read_optimized(struct v8_process *process, struct v8_code *code,
		       const struct v8_object *object, const struct v8_object *deopt,
		       GBytes *positions);

/*
 * The offset that stands for a frame at @pc, or -1 if none does. @calls_script says that it has
 * called JavaScript, which the code that is kept out of line never does.
 */
int64_t v8_optimized_offset(const struct v8_code *code, uint64_t pc, bool is_caller,
			    bool calls_script);
