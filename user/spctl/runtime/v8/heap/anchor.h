/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Finds the function of a frame that the module did not witness. A closure often moves within
 * milliseconds, so the frame is known by its bytecode, which seldom does.
 */
#pragma once

#include "function.h"

/*
 * Takes the two words from the frame, and returns NULL if they lead to no function now. Sets
 * @is_sure if they led to the same one before the sample too.
 */
struct v8_function *v8_function_anchored(struct v8_process *process, uint64_t closure,
					 uint64_t bytecode, bool *is_sure);

/* The module has seen that @pointer is such a word of @function's, which serves later frames. */
void v8_anchor_witnessed(struct v8_process *process, struct v8_function *function,
			 uint64_t pointer);
