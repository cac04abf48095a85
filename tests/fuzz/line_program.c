// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A DWARF line table. */
#include "fuzz.h"
#include "symbol/internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const Elf_Data section = { .d_buf = (void *)data, .d_size = size };
	g_autoptr(symbol_batch) batch = symbol_batch_new();
	struct source_place places[8] = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		symbol_batch_add(batch, 1ull << i * 3, i);
	lines_search(&section, 0, batch, places);
	return 0;
}
