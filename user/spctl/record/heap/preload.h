/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gets the heap library into a command, or tells the user how to get it into a service. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include <stackpulse/stackpulse.h>

/* In our environment, for the command to inherit. An @interval of 0 leaves that as it is. */
bool preload_library(uint64_t interval, GError **error);

/* So that no block is missed of a process that loads it later. */
void preload_expect(struct stackpulse *capture);

/* "start it with ...". */
char *preload_advice(void);

/* False only if neither @pid nor a descendant is known to have the probes. */
bool preload_is_in(struct stackpulse *capture, uint32_t pid);
