/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Walks a copied stack from its registers to its root. */
#pragma once

#include "unwind/file.h"
#include "unwind/state.h"

/* More than the largest copy can hold, so only CFI that loops gets this far. */
#define UNWIND_MAX_FRAMES (1 << 17)

struct unwind_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	struct unwind_file *file;
};

struct unwind_cursor {
	uint64_t pc, sp, fp; /* fp is 0 where it is not known */
};

/* For each frame, its instruction, stack and frame pointers. */
struct unwind_trail {
	uint64_t *pcs, *sps, *fps;
};

struct unwind_input {
	struct unwind_registers registers;
	bool in_call;	/* they are a caller's, and the instruction pointer is a return address */
	bool in_kernel; /* they are those that the kernel has saved, and it may be changing them */
	uint64_t callee_address; /* then where the frame that it called was; or 0 */
	uint64_t code_mask;	 /* removes pointer authentication from return addresses */
	struct unwind_stack stack;
	/* Where a runtime left its task's own stack, and the link register there; 0 if unknown. */
	struct unwind_cursor resume;
	uint64_t resume_link;
	const struct stackpulse_return_probe *return_probes;
	size_t return_probe_count;
	bool (*find_mapping)(void *data, uint64_t address, struct unwind_mapping *mapping);
	void *data;
	struct unwind_trail trail; /* NULLs unless it is wanted */
};

struct unwind_site;

/*
 * Writes the frames' sites and names, leaf first, and says why they end. Frames found by a guess
 * are kept only if they lead to a root, or a long way to the end of the copy. Changes @input's
 * registers.
 */
enum unwind_end unwind_walk(struct unwind_input *input,
			    struct unwind_site *sites[UNWIND_MAX_FRAMES],
			    uint32_t frames[UNWIND_MAX_FRAMES], size_t *count);
