/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Label sources with any attributes, and targets that are sampled through one. */
#pragma once

#include "labels.h"

/* By STACKPULSE_SOURCE_A_*. Zeros are left out, except the offset. */
struct source_attributes {
	uint64_t value[__STACKPULSE_SOURCE_A_END];
};

#define WITH(name) .value[STACKPULSE_SOURCE_A_##name]

/* A source in @format whose variable is pointer_v1. */
struct source_attributes source_through_pointer(enum stackpulse_label_format format);

/* Adds the source and the tag to @request, and submits it. */
int submit_with_source(struct nl_msg *request, const struct source_attributes *source,
		       uint64_t tag);

/* Runs @body as a new target, and returns one of its samples. The target is ended. */
const struct sample *sample_through(int capture, const struct source_attributes *source,
				    void (*body)(void *), void *argument);

void assert_labels(const struct sample *sample, enum stackpulse_label_state state, size_t count);
