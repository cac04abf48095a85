/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Counts the events of one codec by what they have and lack. */
#pragma once

#include "spool/reader.h"

struct spool_tally {
	uint64_t count;
	uint64_t weights[EVENT_KIND_COUNT];
	uint64_t labelled, estimated, before_attach, unfinished, with_waker;
	uint64_t by_root[SPOOL_ROOT_COUNT + 1];
	uint64_t by_label_state[SPOOL_LABEL_STATE_COUNT + 1];
};

struct spool_tally spool_tally(const struct spool *spool, enum codec_id codec);

/* Counts each program in each pid once, whatever titles it went by. */
uint32_t spool_process_count(const struct spool *spool);

uint64_t spool_lost(const struct spool *spool);
uint64_t spool_duration_ns(const struct spool *spool);

/* @to_ns, or the instant just after the spool's end if that is earlier. */
uint64_t spool_last_instant(const struct spool *spool, uint64_t to_ns);

/* Whether it holds a command's run from its start until it ended by itself. */
bool spool_is_whole_run(const struct spool *spool);
