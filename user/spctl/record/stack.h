/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns a sample's kernel frames, registers and stack bytes into a stack of the spool. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "spool/writer.h"

struct stacks;

struct stacks *stacks_new(struct spool_writer *writer);
void stacks_free(struct stacks *stacks);

/* Returns the stack's id, and sets @root to why it ends. */
uint32_t stacks_intern(struct stacks *stacks, const struct stackpulse_sample *sample,
		       enum spool_root *root);

/* Generated code cannot be named later, so call this even where no other names are stored. */
bool stacks_write_jit_names(struct stacks *stacks, GError **error);

/* Includes those. Needs the capture still open, since that holds the files. */
bool stacks_write_names(struct stacks *stacks, GError **error);
