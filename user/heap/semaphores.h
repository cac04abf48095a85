/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Those of the library's two USDT probes, which the kernel raises. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "contract.h"

#pragma GCC visibility push(hidden)

extern uint16_t sp_heap_alloc_semaphore, sp_heap_free_semaphore;

static inline bool sp_heap_is_watched(void)
{
	return __builtin_expect(__atomic_load_n(&sp_heap_alloc_semaphore, __ATOMIC_RELAXED), 0);
}

#pragma GCC visibility pop
