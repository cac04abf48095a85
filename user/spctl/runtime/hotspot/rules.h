/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How to leave a frame of compiled code or of a stub, from its blob and its instructions. */
#pragma once

#include "blobs.h"
#include "unwind/instructions/machine.h"
#include "unwind/rule.h"

/* For code that is between two frames: its caller's PC and SP, in terms of the leaf's registers. */
struct jvm_handover {
	struct value pc, sp;
};

extern const struct stackpulse_rule jvm_frame_record;

/* For a call that the compiler has described. */
struct stackpulse_rule jvm_rule_of_call(const struct jvm_blob *blob);

/* For any other address. RULE_UNKNOWN if nothing is certain. @text is the JVM's memory. */
struct stackpulse_rule jvm_rule_at(const struct jvm_blob *blob, struct unwind_text *text,
				   uint64_t address, bool is_caller);

struct jvm_handover jvm_adapter_handover(const struct jvm *jvm, const struct jvm_blob *blob,
					 struct unwind_text *text, uint64_t address);

/* Whether @address is in one of the jumps that lead a method's calls to the interpreter. */
bool jvm_is_in_call_stub(const struct jvm_blob *blob, uint64_t address);
