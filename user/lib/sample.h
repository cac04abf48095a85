/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the parts of a sample record. */
#pragma once

#include <stdbool.h>

#include <stackpulse/stackpulse.h>

#include "common/interpreters.h"
#include "common/probes.h"
#include "lib/labels/untouched.h"

/* Every other page of the largest stack may be absent, and other stacks add pieces. */
#define SP_MAX_SEGMENTS (STACKPULSE_MAX_STACK_SIZE / 4096 / 2 + 8)

/* Of an OpenTelemetry thread context, before its attributes. */
#define SP_OTEL_HEADER_SIZE 28

struct sp_sample {
	struct stackpulse_sample public;
	struct stackpulse_label labels[STACKPULSE_MAX_LABELS];
	struct stackpulse_segment segments[SP_MAX_SEGMENTS];
	const uint8_t *otel_context; /* NULL if there is none */
	size_t otel_context_size;
	const char *cmdline; /* NULL if there is none */
	size_t cmdline_size;
	const struct stackpulse_label_pieces *label_pieces; /* NULL if there are none */
	size_t label_pieces_size;
	struct sp_results results;
	uint64_t results_tag; /* 0 if there are none */
	struct sp_interpreter interpreter;
	const uint64_t *resume_link;	      /* NULL if there is none */
	const struct stackpulse_hit *raw_hit; /* NULL if there is none */
	struct sp_probe_hit hit;
	struct sp_processes *processes;
	struct sp_process *known_process; /* NULL if its mappings are not known */
	/* What the pieces are put together in. */
	char joined_labels[STACKPULSE_MAX_LABEL_BYTES];
	uint8_t joined_otel_context[SP_OTEL_HEADER_SIZE + STACKPULSE_MAX_LABEL_BYTES];
};

/* A sample with no sections. */
void sp_sample_init(struct sp_sample *sample, const struct stackpulse_sample_record *record);

/* Sets all but the process and the label state. False if the record is malformed. */
bool sp_sample_parse(struct sp_sample *sample, const struct stackpulse_record *record);
