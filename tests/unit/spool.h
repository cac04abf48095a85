/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the spool's tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "spool/reader.h"
#include "spool/writer.h"

static const struct spool_info test_info = {
	.source = "module",
	.event = "cpu-clock",
	.period = 1001001,
	.sample_ns = 1001001,
	.host = "host",
	.start_ns = 5000000000,
};

static inline struct spool *read_fd(int fd, GError **error)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	return spool_read(path, error);
}
