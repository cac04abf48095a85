/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Java's methods: their names, files and lines. */
#pragma once

#include "jvm.h"

struct jvm_method {
	struct jvm_tenure tenure;
	uint64_t address;	  /* of its Method */
	uint64_t code, code_size; /* its bytecodes; a native method has none */
	const char *name;	  /* as in a stack trace */
	const char *file;	  /* below its package's folder; or "" */
	const uint8_t *lines;
	size_t lines_size;
};

/* NULL if there is none, or the work is refused. */
struct jvm_method *jvm_method_at(struct jvm *jvm, uint64_t address);

/* Reads it again if it may have been unloaded. */
bool jvm_method_is_there(struct jvm *jvm, struct jvm_method *method);

/* 0 if it is not known. */
uint32_t jvm_method_line(const struct jvm *jvm, const struct jvm_method *method, uint32_t bytecode);
