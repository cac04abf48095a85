// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A UCX profile, imported and then reported. */
#include "ucx/import.h"

#include "spans.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GError) error = NULL;
	int fd = fuzz_file("", 0);

	if (ucx_import(data, size, "input", fd, "output", &error))
		fuzz_report_spans(fd);
	else
		g_assert_nonnull(error);
	close(fd);
	return 0;
}
