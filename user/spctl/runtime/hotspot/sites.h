/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The addresses that a JVM's frames have been at, each with its methods and the way to its caller.
 */
#pragma once

#include "rules.h"
#include "scopes.h"

struct jvm_site {
	struct jvm_blob *blob; /* NULL for a bytecode */
	struct stackpulse_rule rule;
	struct jvm_handover handover; /* for a leaf in an adapter */
	bool calls_java;	      /* a Java method can return here */
	bool is_deoptimised;   /* the frame has the true address, and this has nothing else */
	bool is_estimate;      /* the inlined methods are those of an address nearby */
	uint32_t frame, spool; /* its id in the spool of that number */
	const char *name;      /* if it has no places */
	/* For a call in compiled code: where its method last returned to. */
	uint64_t caller_address;
	struct jvm_site *caller;
	size_t place_count;
	struct jvm_place places[]; /* innermost first */
};

/* For an address outside the interpreter. NULL if no frame can be there, or the work is refused. */
struct jvm_site *jvm_code_site(struct jvm *jvm, uint64_t address, bool is_caller);

/* Likewise. @bytecode is an address in the code of the Method at @method, or 0 for its start. */
struct jvm_site *jvm_bytecode_site(struct jvm *jvm, uint64_t method, uint64_t bytecode);

/* For the sample at hand. */
enum jvm_trust jvm_site_trust(const struct jvm *jvm, const struct jvm_site *site);
