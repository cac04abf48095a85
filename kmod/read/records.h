/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef STACKPULSE_RECORDS_H
#define STACKPULSE_RECORDS_H

#include <stackpulse/abi.h>

struct sp_memory;

/*
 * Writes a row for each of at most @count frame records, from the one at @address on, and sets
 * @count to how many it did. @memory is open. Safe in NMI.
 */
enum stackpulse_read_end sp_records_copy(const struct stackpulse_recipe *recipe,
					 struct sp_memory *memory, u64 address, u64 *to,
					 size_t *count);

static inline size_t sp_records_row_size(const struct stackpulse_recipe *recipe)
{
	return (1 + recipe->load_count) * sizeof(u64);
}

#endif
