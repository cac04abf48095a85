/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* HotSpot's interpreter is generated code. This finds the parts of it that have no whole frame. */
#pragma once

#include "rules.h"

enum jvm_phase {
	JVM_IN_BYTECODE, /* a register points to the bytecode */
	JVM_IN_FRAME,	 /* only the frame does */
	JVM_BUILDING,	 /* the frame pointer is set, but registers still have the rest */
	JVM_ENTERING,	 /* no frame yet: a handover leads on, and a register has the method */
	JVM_BETWEEN,	 /* a handover leads on, if it has any values */
};

/* False until the JVM has made it. */
bool jvm_find_interpreter(struct jvm *jvm);

static inline bool jvm_is_in_interpreter(const struct jvm *jvm, uint64_t address)
{
	return address - jvm->interpreter < jvm->interpreter_size;
}

/* For a leaf. */
enum jvm_phase jvm_phase_at(const struct jvm *jvm, uint64_t address, struct jvm_handover *handover);
