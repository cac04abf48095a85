/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The pieces of a JVM's code cache: compiled methods, and stubs. */
#pragma once

#include "jvm.h"

enum jvm_blob_kind {
	JVM_BLOB_COMPILED,
	JVM_BLOB_WRAPPER,      /* of a native method */
	JVM_BLOB_DISPATCH,     /* it jumps on, and makes no frame */
	JVM_BLOB_ADAPTER,      /* likewise, but it moves arguments on the stack */
	JVM_BLOB_DEOPTIMISER,  /* it replaces its caller's frame */
	JVM_BLOB_POLL,	       /* the signal handler sends a thread here, with no return address */
	JVM_BLOB_CONTINUATION, /* it brings a virtual thread's frames back */
	JVM_BLOB_UPCALL,       /* native code calls Java through it */
	JVM_BLOB_STUB,
};

/* Addresses are absolute. Two readings of one blob are equal in every byte. */
struct jvm_blob_header {
	uint64_t start, code, end;
	uint64_t title;
	int64_t frame_size;	 /* in bytes; not above 0 if it is not fixed */
	uint64_t frame_complete; /* where the prologue ends */

	/* The rest is for the first two kinds. */
	uint64_t method, id;
	uint64_t entry, loop_entry;
	uint64_t call_stubs, handlers;
	uint64_t deopt_handlers[2];
	int64_t original_pc; /* where a deoptimised frame keeps that, from its SP */
	uint64_t points, points_end, scopes, metadata;
};

struct jvm_blob {
	struct jvm_tenure tenure;
	struct jvm_blob_header header;
	enum jvm_blob_kind kind;
	char name[]; /* of a stub, as a frame's */
};

/* The one whose code has @address. NULL if there is none, or the work is refused. */
struct jvm_blob *jvm_blob_at(struct jvm *jvm, uint64_t address);

/* The first reads it again only if it may have been freed. */
bool jvm_blob_is_there(struct jvm *jvm, struct jvm_blob *blob);
bool jvm_blob_check(struct jvm *jvm, struct jvm_blob *blob);

static inline bool jvm_blob_is_method(const struct jvm_blob *blob)
{
	return blob->kind == JVM_BLOB_COMPILED || blob->kind == JVM_BLOB_WRAPPER;
}
