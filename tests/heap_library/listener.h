/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Does the kernel's part for the heap library, from inside the process: raises its semaphores, puts
 * breakpoints on its probes, and keeps account of the hits. $PROBES comes from the script `probes`.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CHECK(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

struct heard {
	uint64_t allocations, frees, weighted_bytes;
	uint64_t unknown_frees;
	uintptr_t block, freed; /* the last of each */
	uint64_t size, weight;
};

/* It aborts if a block is announced while it is live. */
extern volatile struct heard heard;

void listener_attach(void);
void listener_detach(void);

#ifdef __cplusplus
}
#endif
