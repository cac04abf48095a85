/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Where one JVM keeps what is read from it, according to the tables that it exports. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "memory.h"

#define JVM_OLDEST 11
#define JVM_NEWEST 25

enum jvm_field {
#define FIELD(id, ...) JVM_##id,
#define MOVED(...)
#include "fields.inc"
#undef FIELD
#undef MOVED
	JVM_FIELD_COUNT
};

struct jvm_layout {
	unsigned int version;
	bool describes_all_code; /* as under -XX:+DebugNonSafepoints */
	/* An offset, an address or a size. */
	uint64_t at[JVM_FIELD_COUNT];
	int8_t widths[JVM_FIELD_COUNT]; /* negative if signed; 0 if this version lacks it */
};

/*
 * @library maps libjvm.so. Sets *@problem, for g_free(), if this JVM can never be read. A JVM that
 * has not started yet gives false alone.
 */
bool jvm_layout_read(struct jvm_layout *layout, int memory,
		     const struct stackpulse_mapping *library, char **problem);

/* 0 for a field that this version lacks. */
int64_t jvm_get(const struct jvm_layout *layout, const struct jvm_object *object,
		enum jvm_field field);

/* The same for a static field, and 0 if it cannot be read. */
int64_t jvm_get_static(const struct jvm_layout *layout, int memory, enum jvm_field field);

/* For a field that older versions have as an address, and later ones as an offset from @base. */
uint64_t jvm_get_address(const struct jvm_layout *layout, const struct jvm_object *object,
			 enum jvm_field field, uint64_t base);
