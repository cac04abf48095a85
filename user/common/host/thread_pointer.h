/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a thread's pointer leads to in another process, which is read through its thread @tid. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <stackpulse/abi.h>

/* As the module does for a root in TLS. @place becomes 0 if the thread has no such block yet. */
bool sp_thread_find_root(uint32_t tid, uint64_t pointer, const struct stackpulse_root *root,
			 uint64_t *place);

/* The pointer of the thread whose pthread_t is @handle, or 0. */
uint64_t sp_thread_pointer_of(uint32_t tid, uint64_t handle);
