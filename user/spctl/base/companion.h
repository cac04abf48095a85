/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The libraries that spctl has other programs load. */
#pragma once

/* The path of the library @name, or NULL if it is neither installed nor built. */
char *companion_path(const char *name);
