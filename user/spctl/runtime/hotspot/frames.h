/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gives Java's frames their ids in the spool. */
#pragma once

#include "runtime/frame_names.h"
#include "sites.h"

struct jvm_frames {
	struct frame_names names;
	uint32_t spool; /* counts from 1 */
};

/* For the first spool, @frames is all zeros. */
void jvm_frames_begin_spool(struct jvm_frames *frames, struct spool_writer *writer);

/* These return 0 if the work is refused. */
uint32_t jvm_frames_of_site(struct jvm_frames *frames, struct jvm *jvm, struct jvm_site *site);
/* For one of the few names that spctl itself gives. */
uint32_t jvm_frames_marker(struct jvm_frames *frames, const char *name);
