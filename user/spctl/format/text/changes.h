/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The words and figures that the table of changes shares with its Markdown. */
#pragma once

#include "format/gate.h"

/* The smallest change that is listed. */
double changes_least(const struct comparison *comparison);

bool changes_is_none(const struct comparison *comparison, const struct difference *difference);

/* All these return new texts. A change is "+12.5 ms" or "0", without its mark of doubt. */
char *changes_amount(const struct comparison *comparison, const struct difference *difference,
		     int side);
char *changes_change(const struct comparison *comparison, const struct difference *difference);
char *changes_basis(const struct comparison *comparison);
char *changes_nothing(const struct comparison *comparison, bool of_groups);
char *changes_doubt(const struct comparison *comparison);

/* The gate's verdict: a sentence, then one for each rise, in which @name stands for its function.
 */
char *changes_verdict(const struct comparison *comparison);
char *changes_rise(const struct comparison *comparison, const struct rise *rise, const char *name);
/* NULL unless the verdict needs a word of caution. */
char *changes_advice(const struct comparison *comparison);
