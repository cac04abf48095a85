/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The lines that a spool and a folder both have in `spctl info`. */
#pragma once

#include "spool/tally.h"

void print_row(const char *title, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Prints nothing for a @count of 0. */
void print_reason(uint64_t count, const struct spool_reason *reason);
void print_sample_counts(uint64_t recorded, uint64_t lost);
void print_whole_stacks(const struct spool_tally *tally);
void print_labels(const struct spool_tally *tally, const GPtrArray *keys);
