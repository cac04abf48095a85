/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Files by the short names that people give them, such as "libc" or "postgres". */
#pragma once

#include <stdbool.h>

/* Whether the last part of @path is @name, or goes on from there with a '.' or a '-'. */
bool sp_path_has_name(const char *path, const char *name);

/* Calls @visit with each such path in the current folder, and the usual ones. */
void sp_each_path_with_name(const char *name, void (*visit)(void *data, const char *path),
			    void *data);
