// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "inspect.h"

#include <unistd.h>

#include "common/host/procfs.h"
#include "common/host/target_memory.h"
#include "common/limits/quota.h"
#include "heap/table.h"

#define ENTRIES_AT_ONCE 4096
/* More than the recorder can follow. */
#define MAX_ENTRIES (1 << 19)

static bool read_statm(uint32_t tid, struct spool_resident *resident)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/statm", tid);
	char text[128], *next = text;
	uint64_t size, all, shared;

	if (!sp_read_file(path, text, sizeof(text)))
		return false;
	size = g_ascii_strtoull(next, &next, 10);
	all = g_ascii_strtoull(next, &next, 10);
	shared = g_ascii_strtoull(next, &next, 10);
	if (!size)
		return false;
	resident->anonymous = (all - MIN(all, shared)) * getpagesize();
	resident->shared = shared * getpagesize();
	return true;
}

bool inspect_resident(uint32_t pid, struct spool_resident *resident)
{
	return read_statm(pid, resident) || read_statm(sp_procfs_live_thread(pid), resident);
}

static bool read_entries(const struct sp_memory *memory, uint64_t address, GHashTable *held)
{
	g_autofree struct sp_heap_entry *entries = g_new(struct sp_heap_entry, ENTRIES_AT_ONCE);
	struct sp_heap_table table;

	if (!sp_memory_read(memory, &table, address, sizeof(table)) || table.used > MAX_ENTRIES)
		return false;
	for (size_t done = 0, count; done < table.used; done += count) {
		count = MIN(table.used - done, ENTRIES_AT_ONCE);
		if (!sp_work_allowed() ||
		    !sp_memory_read(memory, entries,
				    (uintptr_t)table.entries + done * sizeof(*entries),
				    count * sizeof(*entries)))
			return false;
		for (size_t i = 0; i < count; i++)
			if (entries[i].block)
				g_hash_table_insert(held, (void *)entries[i].block,
						    GSIZE_TO_POINTER(entries[i].size));
	}
	return true;
}

GHashTable *inspect_held_blocks(uint32_t pid, uint64_t table)
{
	g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL);
	struct sp_memory memory;
	bool was_read;

	sp_memory_open(&memory, sp_procfs_live_thread(pid));
	was_read = read_entries(&memory, table, held);
	sp_memory_close(&memory);
	return was_read ? g_steal_pointer(&held) : NULL;
}
