/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns a sample's kernel frames, registers and stack bytes into a stack of the spool. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "record/code.h"
#include "record/runtimes.h"

/* In samples. */
struct stack_totals {
	uint64_t with_user_stack;
	uint64_t complete;
	uint64_t walked_in_kernel; /* all the way */
	uint64_t compared;
	uint64_t differences;
};

struct stacks;

/* Borrows all three. */
struct stacks *stacks_new(struct spool_writer *writer, struct code *code,
			  const struct recording_runtime *runtimes);
void stacks_free(struct stacks *stacks);

/* Returns the stack's id. */
uint32_t stacks_intern(struct stacks *stacks, const struct stackpulse_sample *sample);
/* It counts only among the stacks that were compared. @holder is as in struct merged_stack. */
uint32_t stacks_intern_uncounted(struct stacks *stacks, const struct stackpulse_sample *sample,
				 uint32_t *holder);

/* Hands the module the rules that the samples since the last call have needed. */
void stacks_send_rules(struct stacks *stacks, struct stackpulse *capture);

const struct stack_totals *stacks_totals(const struct stacks *stacks);

/* NULL, or why an interpreter that was sampled has no frames of its own. */
const char *stacks_advice(const struct stacks *stacks);

void stacks_next_spool(struct stacks *stacks, struct spool_writer *writer);
