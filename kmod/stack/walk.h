/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_WALK_H
#define STACKPULSE_WALK_H

#include <stackpulse/abi.h>

struct sp_draft;
struct sp_rules;
struct sp_thread;
struct sp_code_map;
struct sp_walker;

/* One CPU's memory for walking. Whoever is writing to that CPU's ring has it. Free with kvfree().
 */
struct sp_walker *sp_walker_create(struct sp_rules *rules, int node);

/*
 * Adds the user frames that rules cover, and returns how many. Unless that is none or @end is the
 * root, sp_walk_hand_over() must follow before the thread's memory is closed. @map is NULL, or of
 * current's address space. Needs RCU.
 */
unsigned int sp_walk(struct sp_walker *walker, struct sp_draft *draft,
		     const struct sp_code_map *map, const struct sp_thread *thread, u8 *end);

/* Adds the section for the first @count frames of the last walk. */
void sp_walk_add_caller_sps(const struct sp_walker *walker, struct sp_draft *draft,
			    unsigned int count);

/* Turns the interrupted @registers into those of the first frame not walked. Returns its SP. */
u64 sp_walk_hand_over(struct sp_walker *walker, struct stackpulse_registers *registers);

/* That of the first frame that the last walk did not pass, if it passed any. */
u64 sp_walk_frame_pointer(const struct sp_walker *walker);

void sp_walk_frame_pointers(struct sp_draft *draft, const struct sp_thread *thread);

#endif
