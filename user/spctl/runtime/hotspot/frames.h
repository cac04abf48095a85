/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gives Java's frames their ids in the spool, and stores their names. */
#pragma once

#include "base/memo.h"
#include "sites.h"

struct jvm_frames {
	struct spool_writer *writer;
	uint32_t spool; /* counts from 1 */
	struct memo by_name;
	uint32_t file;		    /* in the spool; 0 while no name waits to be written */
	struct symbol_batch *names; /* of its frames */
};

void jvm_frames_init(struct jvm_frames *frames, struct spool_writer *writer);
void jvm_frames_clear(struct jvm_frames *frames);

/* These return 0 if the work is refused. */
uint32_t jvm_frames_of_site(struct jvm_frames *frames, struct jvm *jvm, struct jvm_site *site);
/* For one of the few names that spctl itself gives. */
uint32_t jvm_frames_marker(struct jvm_frames *frames, const char *name);

bool jvm_frames_write(struct jvm_frames *frames, GError **error);
void jvm_frames_next_spool(struct jvm_frames *frames, struct spool_writer *writer);
