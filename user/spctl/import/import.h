/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Turns the profiles of other tools into spools. Their contents tell them apart. */
#pragma once

#include "import/input.h"
#include "spool/reader.h"

struct import_request {
	const char *event; /* of those that the file has; NULL for its default */
	int fd;		   /* of the spool; borrowed */
	const char *output;
};

struct import_summary {
	bool has_spans; /* in place of samples */
	uint64_t samples;
	unsigned missing_binaries; /* which a report may yet find by their build IDs */
};

bool import_profile(struct import_input *input, const struct import_request *request,
		    struct import_summary *summary, GError **error);

/*
 * Like spool_reader_open(), for any profile. *@is_imported, unless NULL, tells that it was no
 * spool, and so cannot be opened again at an offset.
 */
struct spool_reader *import_open_reader(const char *path, bool *is_imported, GError **error);
