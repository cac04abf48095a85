/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The folder of `attach --rotate`: its lock, its files' names, and its limit on size. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "cli/push_options.h"

struct archive;

/* Makes the folder if need be, and closes the spools that a killed recorder left open. */
struct archive *archive_open(const char *path, uint64_t keep_bytes, const struct push_options *push,
			     GError **error);
void archive_close(struct archive *archive);

/* Returns the descriptor of a file that readers do not see until archive_publish(), or -1. */
int archive_create(struct archive *archive, GError **error);
bool archive_publish(struct archive *archive, uint64_t start_epoch_ns, GError **error);

/* Every spool passes through here once nothing more will be written to it. */
void archive_seal(struct archive *archive, uint64_t start_epoch_ns, uint64_t end_epoch_ns);

/* Deletes the oldest spools, if they and @open_bytes in unsealed ones are over the limit. */
void archive_prune(struct archive *archive, uint64_t open_bytes);

/* What the file at @fd counts for. */
uint64_t archive_size_of(int fd);
