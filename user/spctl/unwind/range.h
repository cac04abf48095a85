/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A site's rule in the form that the module takes. */
#pragma once

#include "unwind/file.h"

/* Whether the module's step gives just what a walk here would. */
bool unwind_site_is_plain(struct unwind_site *site);

/*
 * Sets all but the file of @range, for a plain site. Returns false if an earlier range covered the
 * site, unless @again.
 */
bool unwind_site_range(const struct unwind_site *site, bool again, struct stackpulse_range *range);
