/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A walk in progress, shared by the files that take its steps. */
#pragma once

#include "unwind/walk.h"

static inline bool stackpulse_read_stack(const struct unwind_stack *stack, __u64 address,
					 __u64 *word)
{
	uint64_t value = 0;
	bool readable = unwind_stack_read(stack, address, &value);

	*word = value;
	return readable;
}

#define STACKPULSE_STACK const struct unwind_stack *
#include <stackpulse/step.h>

struct walk {
	struct unwind_input *input;
	struct unwind_site **sites;
	uint32_t *frames;
	size_t count;	    /* the last of these is the frame to step from */
	size_t replayed;    /* the frame that input->registers belong to */
	size_t first_guess; /* frames up to there are certain; 0 while all are */
	size_t last_record; /* frames up to the last one left by its frame pointer; 0 if none */
	size_t last_probe;  /* frames up to the last return probe that the sample could not undo */
	enum unwind_end flaw;  /* if set, what the walk reports, though it goes on */
	unsigned int descents; /* to lower stacks */
	bool lost_fp;	       /* an exception has overwritten it */
};

/* Leaves the instruction pointer alone if the return address is in the link register. */
static inline enum unwind_end follow_offsets(const struct stackpulse_rule *rule, uint64_t base,
					     const struct unwind_stack *stack,
					     struct unwind_cursor *cursor)
{
	struct stackpulse_cursor caller = { cursor->pc, cursor->sp, cursor->fp };
	enum stackpulse_step result = stackpulse_step(rule, base, stack, &caller);

	if (result != STACKPULSE_STEPPED)
		return result == STACKPULSE_STEP_BACKWARDS ? UNWIND_BAD_INFO : UNWIND_NOT_COPIED;
	*cursor = (struct unwind_cursor){ caller.pc, caller.sp, caller.fp };
	return UNWIND_STEPPED;
}

static inline void walk_note_trail(const struct unwind_trail *trail, size_t index,
				   struct unwind_cursor cursor)
{
	trail->pcs[index] = cursor.pc;
	trail->sps[index] = cursor.sp;
	trail->fps[index] = cursor.fp;
}

/*
 * For a step that has come to a caller with the same site and frame, and goes on from that at once.
 * Adds the frame at @cursor, or returns false if there is no room.
 */
static inline bool walk_repeat_site(struct walk *walk, struct unwind_cursor cursor)
{
	const size_t count = walk->count;

	if (count == UNWIND_MAX_FRAMES)
		return false;
	if (walk->input->trail.pcs)
		walk_note_trail(&walk->input->trail, count, cursor);
	walk->sites[count] = walk->sites[count - 1];
	walk->frames[count] = walk->frames[count - 1];
	walk->count = count + 1;
	return true;
}

/* As follow_offsets(), and takes the link register where the rule asks for it. */
enum unwind_end walk_follow(const struct walk *walk, const struct stackpulse_rule *rule,
			    uint64_t base, struct unwind_cursor *cursor);

/* Whether the frame was interrupted, and so is not in the middle of a call. */
bool walk_at_leaf(const struct walk *walk);

/* A register of a frame that was interrupted. False for any other frame. */
bool walk_leaf_register(const struct walk *walk, unsigned int number, uint64_t *value);

bool walk_link_register(const struct walk *walk, uint64_t *value);

/* Ends a step that knows none of the caller's registers but those in @cursor. */
enum unwind_end walk_restart(struct walk *walk, const struct unwind_cursor *cursor);

/* Marks the frames from here on as uncertain. */
void walk_guess(struct walk *walk);

/* The site before @pc, or NULL unless that can be a return address. */
struct unwind_site *walk_caller_at(const struct walk *walk, uint64_t pc);

/* Moves @cursor only if @rule leads to a place that a call returns to. */
bool walk_try(const struct walk *walk, const struct stackpulse_rule *rule,
	      struct unwind_cursor *cursor);

/* Steps from code that is in no table: by its deduced rule if that holds, or else by a guess. */
enum unwind_end walk_step_without_table(struct walk *walk, struct unwind_cursor *cursor);

enum unwind_end walk_step_exception(struct walk *walk, struct unwind_cursor *cursor);

/* Finds the frame pointer again after that, for a frame that has @rule. */
bool walk_find_lost_fp(const struct walk *walk, const struct stackpulse_rule *rule,
		       struct unwind_cursor *cursor);

/* Without random addresses, the uretprobes' trampoline may begin just where @mapping ends. */
bool walk_trampoline_follows(const struct unwind_input *input,
			     const struct unwind_mapping *mapping);

/*
 * For a return address that follows no call: puts the true one back, if a uretprobe took it.
 * @callee_address is that of the last frame's site.
 */
enum unwind_end walk_undo_return_probe(struct walk *walk, uint64_t callee_address,
				       struct unwind_cursor *cursor);
