/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the machine code that V8 has made in its heap, and what each part of it stands for. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "base/hash.h"
#include "runtime/v8/heap/collector.h"
#include "runtime/v8/heap/function.h"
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
	uint64_t renewed_ns;  /* when v8_renew_sightings() last tried it */
	uint32_t first_count; /* no more collections had begun when it was first seen */
	/* So many had ended before a sample that ran it, in the heap of that thread. */
	uint32_t last_count, last_tid;

	/* Baseline code does not say whose it is, so it has none until a frame has shown that. */
	const struct v8_function *function;
	GArray *spans;
	GArray *inlinings;
	/* A frame that is to be deoptimised has one of these exits as its return address. */
	uint32_t exits_start, lazy_exits_start;
	GArray *lazy_returns; /* the true return offset for each, as int32_t */

	uint8_t *instructions; /* NULL until they are asked for */
};

/* These give the code that is at @address, or else was there last. NULL if none is known. */
struct v8_code *v8_known_code(struct v8_process *process, uint64_t address);
/* Reads what is new or stale. That may free code that was given earlier. */
struct v8_code *v8_find_code(struct v8_process *process, const struct stackpulse_mapping *mapping,
			     uint64_t address);
void v8_code_free(struct v8_code *code);

/* Has it read again for the next sample. */
void v8_code_discard(struct v8_process *process, struct v8_code *code);

/* Whether the frame ran this very code. @is_witnessed if the module saw the frame's function. */
bool v8_code_is_certain(struct v8_process *process, const struct v8_code *code, bool is_witnessed);

/* False if they cannot be read. */
bool v8_code_text(struct v8_process *process, struct v8_code *code, struct unwind_text *text);

static inline struct v8_code **v8_recent_slot(struct v8_process *process, uint64_t address)
{
	return &process->recent_code[hash_fold(address >> 4) % V8_RECENT_CODE];
}

/* As v8_known_code(), but it may miss. */
static inline struct v8_code *v8_recent_code(struct v8_process *process, uint64_t address)
{
	struct v8_code *code = *v8_recent_slot(process, address);

	return code && address >= code->start && address < code->end ? code : NULL;
}

/* Whether it has not been sought since the sample. */
static inline bool v8_code_is_stale(const struct v8_process *process, const struct v8_code *code)
{
	return code->looked_ns < process->sampled_ns;
}

static inline void v8_code_note_sighting(struct v8_code *code, uint64_t now_ns)
{
	code->looked_ns = code->sighting.last_ns = now_ns;
}

/* For code that has just been seen, and is surely on the sample's stack. Dead code looks alike. */
static inline void v8_code_note_alive(struct v8_process *process, struct v8_code *code)
{
	code->last_count = v8_collector_settled(v8_collector(process), process->sampled_ns);
	code->last_tid = process->heap.tid;
}
