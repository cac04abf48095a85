// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "target_memory.h"

#include <unistd.h>

#include "common/host/fd.h"
#include "common/host/procfs.h"
#include "common/limits/helper.h"

/* Bits of an entry in /proc/PID/pagemap. */
#define PRESENT (1ULL << 63)
#define SWAPPED (1ULL << 62)
#define FILE_PAGE (1ULL << 61)

void sp_memory_open(struct sp_memory *memory, uint32_t tid)
{
	*memory = (struct sp_memory){ sp_procfs_open(tid, "mem"), -1 };
}

void sp_memory_open_with_pages(struct sp_memory *memory, uint32_t tid)
{
	sp_memory_open(memory, tid);
	memory->pages = sp_procfs_open(tid, "pagemap");
}

void sp_memory_close(struct sp_memory *memory)
{
	sp_close(memory->bytes);
	sp_close(memory->pages);
}

bool sp_memory_read(const struct sp_memory *memory, void *to, uint64_t address, size_t size)
{
	return sp_helper_pread(memory->bytes, to, size, (off_t)address) == (ssize_t)size;
}

static enum sp_page_state state_of(uint64_t entry)
{
	if (!(entry & (PRESENT | SWAPPED)))
		return SP_PAGE_ABSENT;
	return entry & FILE_PAGE ? SP_PAGE_OF_FILE : SP_PAGE_PRIVATE;
}

void sp_memory_page_states(const struct sp_memory *memory, uint64_t address,
			   enum sp_page_state *states, size_t count)
{
	uint64_t entries[SP_MAX_PAGE_STATES];
	const ssize_t size = (ssize_t)(count * sizeof(*entries));
	const bool is_read =
		sp_helper_pread(memory->pages, entries, size,
				(off_t)(address / getpagesize() * sizeof(*entries))) == size;

	for (size_t i = 0; i < count; i++)
		states[i] = is_read ? state_of(entries[i]) : SP_PAGE_UNKNOWN;
}

enum sp_page_state sp_memory_page_state(const struct sp_memory *memory, uint64_t address)
{
	enum sp_page_state state;

	sp_memory_page_states(memory, address, &state, 1);
	return state;
}
