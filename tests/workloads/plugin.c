// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A loop that runs wherever it is mapped. It is built under two names, at the same offset. */
#include <stdint.h>

#ifndef NAME
#define NAME plugin
#endif

void NAME(uint64_t steps);

void NAME(uint64_t steps)
{
	while (steps--)
		__asm__ volatile("");
}
