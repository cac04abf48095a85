/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a running process shows of its memory. */
#pragma once

#include <glib.h>

#include "spool/block_model.h"

/* False once it has no memory left. */
bool inspect_resident(uint32_t pid, struct spool_resident *resident);

/*
 * The sizes of the sampled blocks that it holds now, by address, from the preload library's struct
 * sp_heap_table at @table. NULL if that cannot be read.
 */
GHashTable *inspect_held_blocks(uint32_t pid, uint64_t table);
