/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Fits labels and stacks to the servers' limits. No sample is lost by it. A server makes a series
 * of each set of labels, so what was let through is remembered from one spool to the next.
 */
#pragma once

#include "format/series.h"

#define FOLD_DEFAULT_VALUES 100

struct fold;

/* A key may have @max_values, and there may be ten times as many series. */
struct fold *fold_new(unsigned max_values);
void fold_free(struct fold *fold);

/* Adds to @notes a sentence on each change of a kind that it has not told before. */
void fold_table(struct fold *fold, struct series_table *table, GPtrArray *notes);
