/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads records, and holds each to the layout that abi.h promises, zero padding included. */
#pragma once

#include "test.h"

struct label {
	const uint8_t *key;
	const uint8_t *value;
	size_t key_size;
	size_t value_size;
};

struct segment {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

struct sample {
	const struct stackpulse_sample_record *record;
	bool has_registers;
	uint64_t sp;
	uint64_t pc;
	size_t kernel_frame_count;
	struct label labels[STACKPULSE_MAX_LABELS];
	size_t label_count;
	const uint8_t *otel_context;
	size_t otel_size;
	const struct stackpulse_resume_point *resume_point;
	uint64_t resume_link;
	struct segment segments[16];
	size_t segment_count;
	size_t stack_bytes;
	const char *cmdline;
	size_t cmdline_size;
	const struct stackpulse_label_pieces *label_pieces;
	size_t label_pieces_size;
	const struct stackpulse_hit *hit;
	uint64_t results_tag;
	const struct stackpulse_result
		*results[STACKPULSE_MAX_RECIPES * (1 + STACKPULSE_MAX_NEW_OBJECTS)];
	size_t result_count;
};

struct tally {
	uint64_t samples;
	uint64_t lost;
	uint64_t ring_full;
};

/* Each result lasts until the next call of any of these. */
const struct sample *parse_sample(const struct stackpulse_record *record);
/* Waits for a live process's sample. It drops others that arrive with it, so it cannot count. */
const struct sample *next_sample(int capture);
const struct sample *next_sample_after(int capture, uint64_t time);

void tally_record(struct tally *tally, const struct stackpulse_record *record);
/* Adds the records of one read(), whose result it returns. Samples must all be of @pid. */
ssize_t tally_read(struct tally *tally, int capture, pid_t pid);
/* Stops the capture and reads what is left: the whole tally must then match its counters. */
void assert_all_delivered(struct tally *tally, int capture, pid_t pid);

void assert_target_holds(pid_t target, uint64_t address, const void *bytes, size_t size);
/* For a target that has not changed its stack since. */
void assert_stack_is_the_targets(const struct sample *sample);
