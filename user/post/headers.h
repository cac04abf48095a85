/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The user's file of HTTP headers. Its values are secrets, which no message may repeat. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds a "Name: value" to @headers for each line. */
bool headers_read(const char *path, GPtrArray *headers, GError **error);

/* Overwrites their values where a server repeats them. */
void headers_hide(const GPtrArray *headers, GByteArray *answer);
