/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The library's two USDT probes: each is a no-op, a semaphore, and a note that points to both. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "contract.h"

#pragma GCC visibility push(hidden)

/* The kernel raises them. */
extern uint16_t sp_heap_alloc_semaphore, sp_heap_free_semaphore;

static inline bool sp_heap_is_watched(void)
{
	return __builtin_expect(__atomic_load_n(&sp_heap_alloc_semaphore, __ATOMIC_RELAXED), 0);
}

/* A reader tells by the address of this section whether the file was moved after linking. */
#define SP_USDT_BASE                                     \
	".pushsection .stapsdt.base, \"a\", %progbits\n" \
	"sp_usdt_base: .byte 0\n"                        \
	".popsection\n"

#define SP_USDT(name, semaphore, arguments)                                  \
	"1: nop\n"                                                           \
	".pushsection .note.stapsdt, \"\", %%note\n"                         \
	".balign 4\n"                                                        \
	".4byte 8, 3f - 2f, 3\n"                                             \
	".asciz \"stapsdt\"\n"                                               \
	"2: .8byte 1b, sp_usdt_base, " #semaphore "\n"                       \
	".asciz \"" SP_HEAP_PROVIDER "\", \"" name "\", \"" arguments "\"\n" \
	"3: .balign 4\n"                                                     \
	".popsection\n"

#pragma GCC visibility pop
