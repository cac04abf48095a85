/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the machine code that V8 has made in its heap, and what each part of it stands for. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "function.h"
#include "unwind/instructions/text.h"

#define V8_SEALS 3

enum v8_code_kind {
	V8_CODE_STUB,
	V8_CODE_REGEXP,
	V8_CODE_BASELINE,
	V8_CODE_OPTIMIZED, /* by Maglev or TurboFan */
};

struct v8_inlining {
	const struct v8_function *function;
	struct v8_place call;
};

struct v8_code {
	uint64_t end; /* first, as the key */
	uint64_t start;
	uint64_t serial;
	enum v8_code_kind kind;
	size_t memory;

	/* Words of the heap that keep these values for as long as it lives and nothing moves. */
	uint64_t seal_addresses[V8_SEALS], seals[V8_SEALS];
	uint64_t digest; /* of what stays when its other objects move */
	struct v8_sighting sighting;
	uint64_t looked_ns;
	bool has_rival; /* it took the place of code that may have been of the same function */

	/* Baseline code does not say whose it is, so it has none until a frame has shown that. */
	const struct v8_function *function;
	GArray *spans;
	GArray *inlinings;
	/* A frame that is to be deoptimised has one of these exits as its return address. */
	uint32_t exits_start, lazy_exits_start;
	GArray *lazy_returns; /* the true return offset for each, as int32_t */

	uint8_t *instructions; /* NULL until they are asked for */
};

/*
 * The code that is at @address, or else was there last. NULL if none is known. The result lasts
 * until the next call. Without @mapping, which holds the address, nothing is read.
 */
struct v8_code *v8_code_at(struct v8_process *process, const struct stackpulse_mapping *mapping,
			   uint64_t address);
void v8_code_free(struct v8_code *code);

/* Has it read again for the next sample. */
void v8_code_discard(struct v8_process *process, struct v8_code *code);

/* False if they cannot be read. */
bool v8_code_text(struct v8_process *process, struct v8_code *code, struct unwind_text *text);
