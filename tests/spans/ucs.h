/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The profiler that libucs exports. Its own macros compile to nothing outside UCX's build. */
#pragma once

#include <stdint.h>

enum {
	UCS_SAMPLE,
	UCS_BEGIN,
	UCS_END,
	UCS_NEW,
	UCS_EVENT,
	UCS_FREE
};

extern void *ucs_profile_default_ctx;

/* From 1.14 the id is a short, which is an int's first half on our machines. */
void ucs_profile_record(void *context, int type, const char *name, uint32_t param32,
			uint64_t param64, const char *file, int line, const char *function,
			volatile int *id);

#define UCS_RECORD(type, name, key)                                                               \
	do {                                                                                      \
		static int id = -1;                                                               \
                                                                                                  \
		if (id)                                                                           \
			ucs_profile_record(ucs_profile_default_ctx, type, name, 0, key, __FILE__, \
					   __LINE__, __func__, &id);                              \
	} while (0)
