/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A USDT probe is a no-op, and a note that says where that and its arguments are. */
#pragma once

/*
 * Once in each file that has a probe. A reader tells by this section's address whether the file
 * was moved after linking, so all the objects of a program must share its one byte.
 */
#define SP_USDT_BASE                                                             \
	".ifndef _.stapsdt.base\n"                                               \
	".pushsection .stapsdt.base, \"aG\", %progbits, .stapsdt.base, comdat\n" \
	".weak _.stapsdt.base\n"                                                 \
	".hidden _.stapsdt.base\n"                                               \
	"_.stapsdt.base: .byte 0\n"                                              \
	".popsection\n"                                                          \
	".endif\n"

/* @semaphore may be 0. */
#define SP_USDT(provider, name, semaphore, arguments)                \
	"1: nop\n"                                                   \
	".pushsection .note.stapsdt, \"\", %%note\n"                 \
	".balign 4\n"                                                \
	".4byte 8, 3f - 2f, 3\n"                                     \
	".asciz \"stapsdt\"\n"                                       \
	"2: .8byte 1b, _.stapsdt.base, " #semaphore "\n"             \
	".asciz \"" provider "\", \"" name "\", \"" arguments "\"\n" \
	"3: .balign 4\n"                                             \
	".popsection\n"
