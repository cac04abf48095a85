/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How HotSpot's interpreter uses an architecture's registers and stack. */
#pragma once

#include "unwind/state.h"

#define JVM_WORD 8L

/* In an interpreted frame, from its frame pointer. */
#define JVM_SLOT_CALLER_SP (-1 * JVM_WORD)
#define JVM_SLOT_METHOD (-3 * JVM_WORD)

#ifdef __x86_64__
#define JVM_SLOT_BYTECODE (-8 * JVM_WORD)
#define JVM_REGISTER_METHOD 3	 /* rbx, while a method is entered */
#define JVM_REGISTER_BYTECODE 13 /* r13 */
#define JVM_REGISTER_RETURN 0	 /* rax has the return address while the arguments are moved */
#define JVM_REGISTER_CALLER_SP(version) ((void)(version), 13)
#else
#define JVM_SLOT_BYTECODE (-9 * JVM_WORD)
#define JVM_REGISTER_METHOD 12
#define JVM_REGISTER_BYTECODE 22
#define JVM_REGISTER_RETURN REGISTER_RETURN
#define JVM_REGISTER_CALLER_SP(version) ((version) < 20 ? 13 : 19)
#endif
