/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* An output file that takes its name only once there is something worth keeping in it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct output;

/*
 * Opens a temporary file of mode 0600 beside @path. A character device or FIFO is written directly
 * and never renamed; a directory or block device is refused.
 */
struct output *output_open(const char *path, GError **error);
int output_fd(struct output *output);

/* An earlier file becomes PATH.old, and this one takes its name. It stays open for more writes. */
bool output_publish(struct output *output, GError **error);

/* Removes the temporary file if it was never published. Takes NULL. */
void output_close(struct output *output);

/* Under sudo, what we write is the caller's. */
void output_give_to_caller(int fd);

/* Whether publishing to @path would move or replace the file at @precious. */
bool output_would_replace(const char *path, const char *precious);
