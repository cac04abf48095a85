/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Writes the @size bytes of the file @name as a whole spool to @fd, which @output describes. */
bool ucx_import(const void *bytes, size_t size, const char *name, int fd, const char *output,
		GError **error);
