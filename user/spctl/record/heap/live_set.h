/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The sampled blocks that one program image holds. Its memory follows their number. */
#pragma once

#include "common/limits/account.h"
#include "spool/mirror.h"

struct live_set {
	GHashTable *blocks; /* by address */
	struct sp_claim claim;
};

void live_set_init(struct live_set *set, struct sp_claim claim);
void live_set_clear(struct live_set *set);

/* Stores the allocation. False if there is no room to follow the block, whose fate is then in
 * doubt. */
bool live_set_add(struct live_set *set, struct spool_writer *writer, uint64_t address,
		  const struct spool_block *block);

/* Does nothing for a block that is not there, such as one from before the attach or a fork. */
void live_set_free(struct live_set *set, struct spool_writer *writer, uint64_t address,
		   uint64_t time_ns);
/* The same where no free was seen, but another block has the address by @time_ns. */
void live_set_replace(struct live_set *set, struct spool_writer *writer, uint64_t address,
		      uint64_t time_ns);
void live_set_free_all(struct live_set *set, struct spool_writer *writer, uint64_t time_ns);

/* Between these times, frees were lost. */
struct loss {
	uint64_t from_ns, until_ns; /* both 0 for none */
};

/*
 * Settles what became of the blocks from before the end of @loss. @held has the size of each block
 * that the process still holds, by address. If it is NULL, they are all in doubt.
 */
void live_set_settle(struct live_set *set, struct spool_writer *writer, struct loss loss,
		     GHashTable *held);

/* Writes them all to the next spool. */
void live_set_carry(struct live_set *set, struct spool_writer *writer, struct carrier *carrier);
