/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which methods and lines an address in a compiled method stands for. */
#pragma once

#include "blobs.h"
#include "methods.h"

/* The compilers stop at 15 levels, apart from method handles. */
#define JVM_MAX_INLINED 128

struct jvm_place {
	struct jvm_method *method;
	uint32_t line;
};

struct jvm_scopes {
	bool is_exact; /* the compiler described this very address, and not one nearby */
	size_t count;
	struct jvm_place places[JVM_MAX_INLINED]; /* innermost first */
};

/* @address is a return address if @is_caller. False if they cannot be read. */
bool jvm_read_scopes(struct jvm *jvm, const struct jvm_blob *blob, uint64_t address, bool is_caller,
		     struct jvm_scopes *scopes);
