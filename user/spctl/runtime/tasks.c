// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tasks.h"

/* What the hash table and the allocator add to an entry. */
#define ENTRY_OVERHEAD 48

GHashTable *task_table_new(void)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void *task_table_add(struct task_process *process, GHashTable *table, uint64_t key, size_t size)
{
	uint64_t *entry;

	if (!sp_claim_grow(&process->claim, size + ENTRY_OVERHEAD)) {
		process->file->has_left_out = true;
		return NULL;
	}
	entry = g_malloc0(size);
	*entry = key;
	g_hash_table_add(table, entry);
	return entry;
}

void task_table_remove(struct task_process *process, GHashTable *table, uint64_t key, size_t size)
{
	if (g_hash_table_remove(table, &key))
		sp_claim_force(&process->claim, process->claim.bytes - size - ENTRY_OVERHEAD);
}

void task_table_clear(struct task_process *process, GHashTable *table, size_t size)
{
	sp_claim_force(&process->claim,
		       process->claim.bytes - g_hash_table_size(table) * (size + ENTRY_OVERHEAD));
	g_hash_table_remove_all(table);
}

void task_store_wait(const struct task_process *process, struct spool_wait wait, double factor)
{
	const struct task_sink *sink = process->file->sink;
	uint64_t length_ns = wait.blocked_ns + wait.runnable_ns;

	if (!length_ns)
		return;
	wait.weight = SPOOL_WEIGHT_ONE * MIN(factor, MIN(UINT32_MAX / SPOOL_WEIGHT_ONE,
							 SPOOL_WAIT_NS_MAX / length_ns));
	sink->store(sink->data, &wait);
}

void task_store_lifetime(const struct task_process *process, const struct spool_sample *ids,
			 uint64_t start_ns, uint64_t end_ns, uint32_t flags)
{
	spool_add_lifetime(process->file->sink->writer,
			   &(struct spool_lifetime){ start_ns, MAX(start_ns, end_ns) - start_ns,
						     ids->thread, ids->labels, flags });
}

struct stackpulse_probe *task_probe_add(struct sp_gated_probes *found, uint32_t id, uint64_t offset,
					uint32_t flags)
{
	if (found->count == SP_MAX_GATED)
		return NULL;
	found->probe[found->count] =
		(struct stackpulse_probe){ .offset = offset, .id = id, .flags = flags };
	return &found->probe[found->count++];
}

void task_probe_register(struct stackpulse_probe *probe, uint8_t base)
{
	probe->arguments[probe->argument_count++] = (struct stackpulse_argument){
		.kind = STACKPULSE_ARGUMENT_REGISTER, .size = sizeof(uint64_t), .base = base
	};
}

void task_probe_memory(struct stackpulse_probe *probe, uint8_t base, int64_t offset, uint8_t size)
{
	probe->arguments[probe->argument_count++] = (struct stackpulse_argument){
		.kind = STACKPULSE_ARGUMENT_MEMORY, .size = size, .base = base, .offset = offset
	};
}

void task_probe_field(struct stackpulse_probe *probe, uint8_t base, int64_t offset, uint16_t field)
{
	probe->arguments[probe->argument_count++] =
		(struct stackpulse_argument){ .kind = STACKPULSE_ARGUMENT_FIELD,
					      .size = sizeof(uint64_t),
					      .base = base,
					      .offset = offset,
					      .field = field };
}
