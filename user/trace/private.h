/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What libstackpulse-trace exports for the ITT collector alone. */
#pragma once

#include "layout.h"
#include "stackpulse/trace.h"

/* Closes @scope, and those inside it, without timing them. */
void stackpulse_trace_abandon(stackpulse_trace_scope scope);

/* @location has the kind TRACE_KIND_FRAME, and @length is a difference of the times below. */
void stackpulse_trace_frame(struct stackpulse_trace_location *location, uint64_t length);
uint64_t stackpulse_trace_now(void);

void stackpulse_trace_name_thread(const char *name, size_t length);
void stackpulse_trace_name_code(const void *address, uint32_t size, const char *name);
