/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_STACK_READS_H
#define STACKPULSE_STACK_READS_H

#include <stackpulse/abi.h>

struct sp_draft;
struct sp_recipes;
struct sp_thread;

#define SP_KNOWN_OBJECT_BITS 11

/* The objects that one CPU has described. Whoever is writing to that CPU's ring has it. */
struct sp_known_objects {
	u32 tags[1 << SP_KNOWN_OBJECT_BITS][2];
	/* The places of those that the last event with stack recipes added. */
	u16 added[STACKPULSE_MAX_NEW_OBJECTS];
	unsigned int added_count;
};

/*
 * Adds the section of stack results. Records begin at @frame_pointer, unless that is 0. The
 * thread's memory is open. Safe in NMI.
 */
void sp_read_with_stack(struct sp_draft *draft, const struct stackpulse_sample_record *sample,
			const struct sp_recipes *recipes, const struct sp_thread *thread,
			u64 frame_pointer, struct sp_known_objects *known);

/* The record that described them is lost. */
void sp_known_objects_take_back(struct sp_known_objects *known);

#endif
