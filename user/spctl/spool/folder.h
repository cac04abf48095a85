/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The folder that `attach --rotate` fills. A spool's name tells its time, so a reader opens only
 * those that it needs: 20261225T025500.123Z-open.spool becomes 20261225T025500.123Z-60.001s.spool.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

#define SPOOL_STILL_OPEN UINT64_MAX

struct spool_entry {
	char *path;
	uint64_t start_epoch_ns; /* rounded down to a millisecond, as the end is rounded up */
	uint64_t end_epoch_ns;	 /* or SPOOL_STILL_OPEN, also if its recorder was killed */
};

#define spool_entry_at(entries, i) (&g_array_index(entries, struct spool_entry, i))

char *spool_folder_path(const char *folder, uint64_t start_epoch_ns, uint64_t end_epoch_ns);

/*
 * What has such a name in @folder, oldest first. The recorder renames and deletes files meanwhile,
 * so list them again if one is gone.
 */
GArray *spool_folder_list(const char *folder, GError **error);
