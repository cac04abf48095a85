/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tells V8's builtins and other generated code from native code, by the process's mappings. */
#pragma once

#include "builtins.h"

#define V8_REGIONS 8

enum v8_origin {
	V8_ORIGIN_NATIVE,
	V8_ORIGIN_BUILTINS,
	V8_ORIGIN_HEAP,
	V8_ORIGIN_UNREAD, /* generated code that was not found in the heap */
};

/* A mapping's addresses. */
struct v8_region {
	struct v8_range whole, builtins;
	enum v8_origin origin; /* of the rest */
};

/* Those that were met last. */
struct v8_regions {
	uint64_t layout; /* of the samples that they hold for */
	unsigned int added;
	struct v8_region known[V8_REGIONS];
};

/* Empty if nothing is mapped at @address. It lasts until the next call. */
const struct v8_region *v8_find_region(struct v8_regions *regions,
				       const struct stackpulse_sample *sample, uint64_t address);
