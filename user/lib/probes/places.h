/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds a function's or a USDT probe's places in one ELF file. */
#pragma once

#include "common/probes.h"

/* Of one probe in one file. An inlined USDT probe has one for each copy. */
#define SP_MAX_PLACES 128

struct sp_places {
	/* With their offsets, semaphores and arguments. */
	struct stackpulse_probe place[SP_MAX_PLACES];
	unsigned int count;
	/* NULL, or why the file has the name but not all of its places are here; and the remedy. */
	const char *problem;
	const char *absence; /* why there may be none otherwise */
};

void sp_places_find(struct sp_places *places, int fd, const struct sp_probe *probe);
