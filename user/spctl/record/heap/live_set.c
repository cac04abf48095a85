// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "live_set.h"

/* With the allocator's overhead, and its slots in a table that is at least a quarter full. */
#define BLOCK_COST (sizeof(struct spool_block) + 64)

void live_set_init(struct live_set *set, struct sp_claim claim)
{
	*set = (struct live_set){ g_hash_table_new_full(NULL, NULL, NULL, g_free), claim };
}

void live_set_clear(struct live_set *set)
{
	g_hash_table_unref(set->blocks);
	sp_claim_release(&set->claim);
}

static void give_back(struct live_set *set, size_t blocks)
{
	sp_claim_force(&set->claim, set->claim.bytes - blocks * BLOCK_COST);
}

bool live_set_add(struct live_set *set, struct spool_writer *writer, uint64_t address,
		  const struct spool_block *block)
{
	uint64_t number = spool_add_block(writer, block);
	struct spool_block *kept;

	if (!sp_claim_grow(&set->claim, BLOCK_COST)) {
		spool_end_block(writer, number, block->sample.time_ns, SPOOL_BLOCK_IN_DOUBT);
		return false;
	}
	kept = g_memdup2(block, sizeof(*block));
	kept->number = number;
	g_hash_table_insert(set->blocks, GSIZE_TO_POINTER(address), kept);
	return true;
}

void live_set_free(struct live_set *set, struct spool_writer *writer, uint64_t address,
		   uint64_t time_ns)
{
	g_autofree struct spool_block *block = NULL;

	if (!g_hash_table_steal_extended(set->blocks, GSIZE_TO_POINTER(address), NULL,
					 (void **)&block))
		return;
	spool_end_block(writer, block->number, time_ns, SPOOL_BLOCK_FREED);
	give_back(set, 1);
}

/* One that is in doubt may have been gone long before its address came up again. */
void live_set_replace(struct live_set *set, struct spool_writer *writer, uint64_t address,
		      uint64_t time_ns)
{
	const struct spool_block *block =
		g_hash_table_lookup(set->blocks, GSIZE_TO_POINTER(address));

	if (block)
		live_set_free(set, writer, address, block->is_in_doubt ? block->end_ns : time_ns);
}

void live_set_free_all(struct live_set *set, struct spool_writer *writer, uint64_t time_ns)
{
	const struct spool_block *block;
	GHashTableIter blocks;

	for (g_hash_table_iter_init(&blocks, set->blocks);
	     g_hash_table_iter_next(&blocks, NULL, (void **)&block);)
		if (!block->is_in_doubt)
			spool_end_block(writer, block->number, time_ns, SPOOL_BLOCK_FREED);
	give_back(set, g_hash_table_size(set->blocks));
	g_hash_table_remove_all(set->blocks);
}

void live_set_settle(struct live_set *set, struct spool_writer *writer, struct loss loss,
		     GHashTable *held)
{
	struct spool_block *block;
	GHashTableIter blocks;
	void *address;

	for (g_hash_table_iter_init(&blocks, set->blocks);
	     g_hash_table_iter_next(&blocks, &address, (void **)&block);) {
		if (block->is_in_doubt || block->sample.time_ns > loss.until_ns ||
		    (held && GPOINTER_TO_SIZE(g_hash_table_lookup(held, address)) == block->size))
			continue;
		block->end_ns = loss.from_ns;
		block->is_in_doubt = true;
		spool_end_block(writer, block->number, block->end_ns,
				held ? SPOOL_BLOCK_FREED : SPOOL_BLOCK_IN_DOUBT);
		if (held) {
			g_hash_table_iter_remove(&blocks);
			give_back(set, 1);
		}
	}
}

void live_set_carry(struct live_set *set, struct spool_writer *writer, struct carrier *carrier)
{
	struct spool_block *block;
	GHashTableIter blocks;

	for (g_hash_table_iter_init(&blocks, set->blocks);
	     g_hash_table_iter_next(&blocks, NULL, (void **)&block);) {
		carrier_move(carrier, &block->sample);
		block->is_carried = true;
		block->number = spool_add_block(writer, block);
		if (block->is_in_doubt)
			spool_end_block(writer, block->number, block->end_ns, SPOOL_BLOCK_IN_DOUBT);
	}
}
