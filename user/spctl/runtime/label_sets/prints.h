/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Enough of a set's labels to compare it with another. */
#pragma once

#include <stdbool.h>

#include <stackpulse/stackpulse.h>

#define PRINTS_KEPT 8

struct label_prints {
	struct {
		uint32_t key, value;
	} labels[PRINTS_KEPT];
	uint8_t count;
};

void prints_take(struct label_prints *prints, const struct stackpulse_sample *sample);

bool prints_are_equal(const struct label_prints *a, const struct label_prints *b);
/* Whether some key has one value in @a, and another in @b. */
bool prints_conflict(const struct label_prints *a, const struct label_prints *b);
bool prints_have_keys(const struct label_prints *prints, const struct label_prints *of);
