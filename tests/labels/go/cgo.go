// SPDX-License-Identifier: GPL-2.0-only OR MIT

package main

/*
static void burn_in_c(unsigned long steps)
{
	while (steps--)
#ifdef __aarch64__
		__asm__ volatile("mov x28, #1" ::: "x28");
#else
		__asm__ volatile("mov $1, %%r14" ::: "r14");
#endif
}
*/
import "C"

func init() {
	burnElsewhere = func(steps uint64) { C.burn_in_c(C.ulong(steps)) }
}
