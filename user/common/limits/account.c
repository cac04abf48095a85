// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "account.h"

#include <linux/nsfs.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/host/procfs.h"
#include "common/search.h"
#include "helper.h"
#include "quota.h"

/* One may hold this many times what it leaves. */
#define APPETITE 3

static const size_t share_sizes[SP_SHARE_COUNT] = {
	[SP_SHARE_PROCESSES] = SP_MEMORY_PROCESSES, [SP_SHARE_FILES] = SP_MEMORY_FILES,
	[SP_SHARE_GENERATED] = SP_MEMORY_GENERATED, [SP_SHARE_SPANS] = SP_MEMORY_SPANS,
	[SP_SHARE_NAMES] = SP_MEMORY_NAMES,	    [SP_SHARE_COPIES] = SP_MEMORY_COPIES,
	[SP_SHARE_HEAP] = SP_MEMORY_HEAP,	    [SP_SHARE_TASKS] = SP_MEMORY_TASKS,
};

void sp_accounts_free(struct sp_accounts *accounts)
{
	sp_helpers_stop(&accounts->helpers);
	tdestroy(accounts->by_uid, free);
}

struct sp_account *sp_accounts_get(struct sp_accounts *accounts, uint32_t uid)
{
	const struct sp_account fresh = { .uid = uid,
					  .is_trusted = !uid || uid == geteuid(),
					  .all = accounts };
	struct sp_account *account = sp_tree_find(&uid, &accounts->by_uid, sp_compare_u32);

	if (account)
		return account;
	account = malloc(sizeof(*account));
	if (account) {
		*account = fresh;
		if (tsearch(account, &accounts->by_uid, sp_compare_u32))
			return account;
	}
	free(account);
	accounts->unknown.uid = SP_UNKNOWN_USER;
	accounts->unknown.all = accounts;
	return &accounts->unknown;
}

/* Who made the outermost user namespace below ours that @pid is in, or 0. */
static uint32_t namespace_owner(uint32_t pid)
{
	int fd = sp_procfs_open(pid, "ns/user"), parent;
	uid_t owner = 0;

	if (fd < 0)
		return 0;
	for (; (parent = ioctl(fd, NS_GET_PARENT)) >= 0; fd = parent) {
		ioctl(fd, NS_GET_OWNER_UID, &owner);
		close(fd);
	}
	close(fd);
	return owner;
}

/* A user may have thousands of subordinate ids. */
struct sp_account *sp_accounts_of_process(struct sp_accounts *accounts, uint32_t pid,
					  struct sp_account *otherwise)
{
	uint32_t uid = sp_procfs_status_id(pid, "\nUid:", SP_UNKNOWN_USER), owner = 0;
	struct sp_quota quota = { .pid = pid };
	struct sp_work work;

	if (uid == SP_UNKNOWN_USER)
		return otherwise ?: sp_accounts_get(accounts, uid);
	quota.account = sp_accounts_get(accounts, uid);
	if (!quota.account->is_trusted) {
		sp_work_begin(&work, &quota);
		owner = namespace_owner(pid);
		sp_work_end(&work);
	}
	return owner ? sp_accounts_get(accounts, owner) : quota.account;
}

static size_t part_of(size_t whole, size_t taken)
{
	return whole > taken ? (whole - taken) / (APPETITE + 1) * APPETITE : 0;
}

bool sp_claim_fits(const struct sp_claim *claim, size_t bytes)
{
	const struct sp_account *account = claim->account;
	size_t own, others;

	if (!account || bytes <= claim->bytes)
		return true;
	own = account->used[claim->share];
	others = account->all->used[claim->share] - own;
	return bytes <= part_of(part_of(share_sizes[claim->share], others), own - claim->bytes);
}

void sp_claim_force(struct sp_claim *claim, size_t bytes)
{
	if (claim->account) {
		claim->account->used[claim->share] += bytes - claim->bytes;
		claim->account->all->used[claim->share] += bytes - claim->bytes;
	}
	claim->bytes = bytes;
}

bool sp_claim_resize(struct sp_claim *claim, size_t bytes)
{
	bool fits = sp_claim_fits(claim, bytes);

	if (fits)
		sp_claim_force(claim, bytes);
	return fits;
}

void sp_claim_move(struct sp_claim *claim, struct sp_account *account)
{
	size_t bytes = claim->bytes;

	sp_claim_release(claim);
	claim->account = account;
	sp_claim_force(claim, bytes);
}
