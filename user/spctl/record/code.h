/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The code that samples have landed in: each file's place in the spool, and its unwind rules. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "naming/segment.h"
#include "unwind/file.h"

struct code;

struct code *code_new(struct spool_writer *writer);
void code_free(struct code *code);

/* NULL for generated code. @pid maps the file, and may see debug files that others do not. */
struct unwind_file *code_rules(struct code *code, const struct stackpulse_file *source,
			       uint32_t pid);
uint32_t code_kernel_frame(struct code *code, uint64_t address);
uint32_t code_unmapped_frame(struct code *code, uint64_t address);

/* Gives up the files that no target maps any more, once @namer, if not NULL, has named them. */
bool code_release_ended(struct code *code, struct namer *namer, struct stackpulse *capture,
			GError **error);

/* Asks for the names of @segment's files. If @namer blocks, they are written at once. */
bool code_request_names(struct code *code, struct segment *segment, struct namer *namer,
			GError **error);

/* Goes on in another spool, and forgets the files that samples no longer land in. */
void code_next_spool(struct code *code, struct spool_writer *writer);

/* After that: the id of the file that had @old_id in the last spool, or 0 if it is forgotten. */
uint32_t code_carry_file(struct code *code, uint32_t old_id);

/* The shipped label set for one of the files so far, or NULL. */
const char *code_suggested_set(const struct code *code);
