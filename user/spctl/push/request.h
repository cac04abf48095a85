/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The body of a request, in each protocol. */
#pragma once

#include "format/export/series.h"
#include "push/endpoint.h"

/*
 * Returns a descriptor of the body for the struct series in @list, or -1 with errno set. @size is
 * how large the server finds it once it has unpacked it.
 */
int request_write(enum protocol protocol, const struct profile *profile, const GArray *list,
		  size_t *size);

/* The kinds that share one pprof profile with @kind. */
unsigned request_kinds_with(enum event_kind kind);
