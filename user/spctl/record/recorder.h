/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns the library's samples into the spool's: unwinds and interns them. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "record/heap/heap.h"
#include "record/labels.h"
#include "record/stack.h"
#include "record/tasks/tasks.h"

struct recorder_totals {
	uint64_t samples;
	const struct stack_totals *stacks;
	const struct label_totals *labels;
	uint64_t waits; /* they count in none of the above */
	uint64_t waited_ns;
};

struct recorder;
struct spans;

struct recorder *recorder_new(struct spool_writer *writer, const struct label_choice *choice,
			      struct spans *spans);
void recorder_free(struct recorder *recorder);

/*
 * Borrows @heap and @tasks, which may be NULL. Their blocks and waits are carried from spool to
 * spool only if @rotates. Call it first.
 */
void recorder_follow(struct recorder *recorder, struct heap *heap, struct tasks *tasks,
		     bool rotates);

/* Whether the spool should end, for the memory that it takes to carry blocks out of it. */
bool recorder_is_full(const struct recorder *recorder);

void recorder_add(struct recorder *recorder, const struct stackpulse_sample *sample);
void recorder_end_batch(struct recorder *recorder, struct stackpulse *capture);

/* Takes the names of what has ended, and closes its files. Call it between batches. */
bool recorder_release_ended(struct recorder *recorder, struct namer *namer,
			    struct stackpulse *capture, GError **error);

/* Writes the names of generated code, and asks @namer, if not NULL, for those of files. */
bool recorder_end_spool(struct recorder *recorder, struct segment *segment, struct namer *namer,
			GError **error);

/* Goes on in another spool. The totals run on. */
bool recorder_next_spool(struct recorder *recorder, struct spool_writer *writer, GError **error);

const struct recorder_totals *recorder_totals(const struct recorder *recorder);

/* The shipped label set for a program that was sampled, or NULL. */
const char *recorder_suggested_set(const struct recorder *recorder);

/* NULL, or why an interpreter that was sampled has no frames of its own. */
const char *recorder_advice(const struct recorder *recorder);

/* Whether a runtime may free the code of samples that wait in the rings. */
bool recorder_is_impatient(const struct recorder *recorder);
/* Whether one has lately done so. */
bool recorder_is_too_late(const struct recorder *recorder);
