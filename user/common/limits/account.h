/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Divides the shares of the memory budget among users. A user can start any number of processes,
 * so a limit for each process alone would protect nobody.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "budget.h"
#include "shares.h"

/* Those that are divided by claims. */
enum sp_share {
	SP_SHARE_PROCESSES,
	SP_SHARE_FILES,
	SP_SHARE_COPIES,
	SP_SHARE_GENERATED,
	SP_SHARE_SPANS,
	SP_SHARE_NAMES,
	SP_SHARE_HEAP,
	SP_SHARE_TASKS,
	SP_SHARE_COUNT,
};

/* Checks that no sample strictly needs. Each kind has a small budget of its own. */
enum sp_check {
	SP_CHECK_LISTING,   /* of mappings, in search of moved code */
	SP_CHECK_COMPARING, /* of code in memory with files */
	SP_CHECK_PAGES,	    /* that labels lie in */
	SP_CHECK_BLOCKS,    /* of files that labels lie in */
	SP_CHECK_CGROUPS,   /* a search of their hierarchy */
	SP_CHECK_COUNT,
};

/* Near a loss, a process that is slow to unwind should still have its mappings followed. */
enum sp_work_kind {
	SP_WORK_LIBRARY,
	SP_WORK_READER,
	SP_WORK_KINDS,
};

#define SP_UNKNOWN_USER UINT32_MAX

struct sp_account {
	uint32_t uid;	 /* first, as the key */
	bool is_trusted; /* root, or the recorder's own user */
	struct sp_accounts *all;
	size_t used[SP_SHARE_COUNT];
	uint64_t repaid_at, recent_repaid_at[SP_WORK_KINDS]; /* as in struct sp_quota */
	uint64_t addresses_repaid_at, late_repaid_at;
	struct sp_budget checks[SP_CHECK_COUNT];
	uint64_t warned_at;
};

/* All zeros is empty. */
struct sp_accounts {
	void *by_uid; /* a tsearch() tree */
	struct sp_account unknown;
	size_t used[SP_SHARE_COUNT];
	/* How full the fullest ring is, in percent. It may be NULL. */
	unsigned int (*backlog)(const void *data);
	const void *data;
	uint64_t late_at; /* from then on, the batch in hand keeps strangers waiting; or 0 */
	struct sp_helper *helpers;
};

/* All claims must have been released. */
void sp_accounts_free(struct sp_accounts *accounts);

/* Never NULL. It lives as long as @accounts. */
struct sp_account *sp_accounts_get(struct sp_accounts *accounts, uint32_t uid);

/* Of whoever runs @pid, or made the user namespace that it is in. If it is gone, @otherwise. */
struct sp_account *sp_accounts_of_process(struct sp_accounts *accounts, uint32_t pid,
					  struct sp_account *otherwise);

/* What one target holds of one share. Without an account, it has no limit. */
struct sp_claim {
	struct sp_account *account;
	enum sp_share share;
	size_t bytes;
};

/*
 * A user gets at most three quarters of what the others leave, and a claim three quarters of what
 * its user's others leave. So there is always room for one that is small. Shrinking never fails.
 */
bool sp_claim_fits(const struct sp_claim *claim, size_t bytes);
bool sp_claim_resize(struct sp_claim *claim, size_t bytes);
/* For memory that has been taken already. */
void sp_claim_force(struct sp_claim *claim, size_t bytes);
void sp_claim_move(struct sp_claim *claim, struct sp_account *account);

static inline bool sp_claim_grow(struct sp_claim *claim, size_t more)
{
	return sp_claim_resize(claim, claim->bytes + more);
}

static inline void sp_claim_release(struct sp_claim *claim)
{
	sp_claim_force(claim, 0);
}
