/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Times as people type them for --from and --to. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum moment_kind {
	MOMENT_NONE,
	MOMENT_AFTER_START, /* 2.5s */
	MOMENT_BEFORE_END,  /* -15m */
	MOMENT_OF_DAY,	    /* 02:55 */
	MOMENT_DATED,	    /* 2026-03-01T02:55 */
	MOMENT_OF_PEAK,	    /* of the live heap; range_resolve() takes it for none */
};

struct moment {
	enum moment_kind kind;
	uint64_t ns;	 /* of the offset; or on its zone's clock, since midnight or since 1970 */
	bool has_zone;	 /* and is otherwise local */
	int zone_offset; /* seconds east of UTC */
};

struct range {
	struct moment from, to;
};

/* In nanoseconds since the epoch. */
struct extent {
	uint64_t start_ns, end_ns;
};

bool moment_parse(const char *text, struct moment *moment);

/* Whether range_resolve() looks at the recording's end, which can take a file's reading to find. */
bool range_needs_end(const struct range *range);

/* Whether the clocks jumped over it at @epoch_ns, as they do when summer time begins. */
bool moment_was_skipped(const struct moment *moment, uint64_t epoch_ns);

/* An end that is not given is 0 or UINT64_MAX. The result may be empty or backwards. */
struct extent range_resolve(const struct range *range, struct extent recording);
