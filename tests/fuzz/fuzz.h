/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What fuzz targets share. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A new file that holds @data. */
static inline int fuzz_file(const void *data, size_t size)
{
	int fd = memfd_create("input", 0);

	if (pwrite(fd, data, size, 0) != (ssize_t)size)
		g_error("cannot write the input");
	return fd;
}

/* Reads every byte, so that the sanitizer sees a pointer or a size that is wrong. */
static inline void fuzz_touch(const void *bytes, size_t size)
{
	g_free(g_memdup2(bytes, size));
}
