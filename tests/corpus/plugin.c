// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Built twice. The two have their code at the same offsets, but frames of different sizes. */
#ifndef NAME
#define NAME plugin
#define FRAME_SIZE 200
#endif

void NAME(void (*callee)(void));

void NAME(void (*callee)(void))
{
	char frame[FRAME_SIZE];

	callee();
	__asm__ volatile("" : : "r"(frame) : "memory");
}
