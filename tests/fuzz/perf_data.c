// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* perf.data, imported and then reported. */
#include "import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return fuzz_import(data, size);
}
