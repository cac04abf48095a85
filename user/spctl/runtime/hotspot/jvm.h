/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One process that runs HotSpot, and all that has been read from it. */
#pragma once

#include <glib.h>

#include "common/limits/quota.h"
#include "runtime/processes.h"
#include "turnover.h"

struct jvm_heap {
	uint64_t start, size;
	uint64_t map; /* a byte for each segment, which leads to the start of its block */
	unsigned int shift;
};

/* The sites of each kind are found by their address. */
enum jvm_site_kind {
	JVM_SITE_LEAF,
	JVM_SITE_CALLER,
	JVM_SITE_BYTECODE,
	JVM_SITE_KINDS,
};

struct jvm {
	struct runtime_process base;
	int memory;
	char *problem; /* why it can never be read, or NULL */
	bool is_ready;
	uint64_t retry_ns; /* until it is */
	unsigned int attempts;

	struct jvm_layout layout;
	struct jvm_turnover turnover;
	struct jvm_heap heaps[JVM_MAX_HEAPS];
	uint64_t call_stub_return;
	uint64_t interpreter, interpreter_size;
	GArray *codelets; /* see interpreter.c */
	uint64_t unwinding,
		unwinding_size; /* where the interpreter has left a frame for an exception */

	/* These only grow, and are emptied together. */
	GTree *blobs; /* by their ends */
	GHashTable *methods;
	GHashTable *sites[JVM_SITE_KINDS];
	GPtrArray *allocated;
	struct sp_claim claim;
	bool is_full;
};

struct jvm *jvm_new(uint32_t pid);
void jvm_free(struct jvm *jvm);

/* Before a sample's frames are read. @library maps libjvm.so. False if they cannot be. */
bool jvm_begin_sample(struct jvm *jvm, const struct stackpulse_mapping *library, uint64_t time_ns);

/* The part of the code cache that has @address, or NULL. */
const struct jvm_heap *jvm_heap_at(const struct jvm *jvm, uint64_t address);

/* Zeroed, and good until the sample ends or for as long as it is in a table. NULL refuses the work.
 */
void *jvm_allocate(struct jvm *jvm, size_t size);
