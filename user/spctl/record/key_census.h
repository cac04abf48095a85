/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Counts the values of a recording's label keys, to suggest one that is worth grouping by. */
#pragma once

#include "spool/model.h"

struct key_census;

struct key_census *key_census_new(void);
void key_census_free(struct key_census *census);

/* A set may be added more than once. It looks at a bounded number of sets, keys and values. */
void key_census_add(struct key_census *census, const struct spool_label *set, size_t count);

/*
 * The first key that has a few values, since programs and label sets put their main one first; or
 * else the one with the fewest above one. NULL if each tells single requests apart.
 */
const char *key_census_suggest(const struct key_census *census, uint64_t labelled_samples);
