// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "symbol/budget.h"

#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/host/cgroup.h"
#include "common/host/target_file.h"

/* For each owner but root, in one child of the namer. After the first, there are only symbols. */
#define THOROUGH_SECONDS 40
#define ALL_SECONDS 60

static struct {
	pid_t recorder; /* 0 while there is no budget */
	uint64_t child_bytes;
	struct sp_accounts accounts;
	GHashTable *spent_us;	  /* by account */
	struct sp_account *owner; /* of the file in hand, or NULL */
	int64_t began_us;
} budget;

/* What the operator allows beyond the budget goes to the child. */
void symbol_keep_to_budget(uint64_t lent_bytes)
{
	uint64_t limit = MAX(sp_cgroup_memory_limit(), SP_MEMORY_BUDGET);

	budget.recorder = getpid();
	budget.child_bytes = limit - SP_MEMORY_BUDGET + SP_MEMORY_NAMING - lent_bytes;
	budget.spent_us = g_hash_table_new(NULL, NULL);
}

static struct sp_account *owner_of(int fd)
{
	struct stat status;

	if (!budget.recorder)
		return NULL;
	return sp_accounts_get(&budget.accounts,
			       fstat(fd, &status) ? 0 : MIN(status.st_uid, FIRST_SUBORDINATE_ID));
}

void symbol_batch_charge_to(struct symbol_batch *batch, int fd)
{
	batch->claimant = budget.recorder;
	batch->claim.share = SP_SHARE_NAMES;
	sp_claim_move(&batch->claim, owner_of(fd));
}

static int64_t spent_us(void)
{
	return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(budget.spent_us, budget.owner)) +
	       g_get_monotonic_time() - budget.began_us;
}

static int64_t seconds_left(int64_t of)
{
	return budget.owner->is_trusted ? INT_MAX : of - spent_us() / G_USEC_PER_SEC;
}

bool budget_begin_file(int fd)
{
	budget.owner = owner_of(fd);
	budget.began_us = g_get_monotonic_time();
	return !budget.owner || seconds_left(ALL_SECONDS) > 0;
}

void budget_end_file(void)
{
	if (budget.owner)
		g_hash_table_insert(budget.spent_us, budget.owner, GSIZE_TO_POINTER(spent_us()));
	budget.owner = NULL;
}

bool budget_limit(struct limits *limits, bool is_thorough)
{
	int64_t left;

	if (!budget.owner)
		return true;
	left = seconds_left(is_thorough ? THOROUGH_SECONDS : ALL_SECONDS);
	limits->bytes = MIN(limits->bytes, budget.child_bytes);
	limits->wall_seconds = budget.owner->is_trusted ? 0 : MAX(left, 0);
	return left > 0;
}

void budget_enter_child(const struct limits *limits)
{
	sigset_t alarm_only;

	budget.owner = NULL;
	sigemptyset(&alarm_only);
	sigaddset(&alarm_only, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm(limits->wall_seconds);
}

struct opening {
	struct rights rights;
	int (*opener)(int root_fd, const char *path);
	int root_fd;
	char path[PATH_MAX];
};

static int run_opening(void *job)
{
	const struct opening *opening = job;

	return rights_open(&opening->rights, opening->opener, opening->root_fd, opening->path);
}

/* The recorder opens these during its work on a sample, and the namer's child for an owner. */
int budget_open(const struct rights *rights, int (*opener)(int root_fd, const char *path),
		int root_fd, const char *path)
{
	struct opening opening = { *rights, opener, root_fd, "" };
	struct sp_quota quota = { .pid = getpid() };
	struct sp_work work;
	int fd;

	if (g_strlcpy(opening.path, path, sizeof(opening.path)) >= sizeof(opening.path))
		return -1;
	if (!budget.owner)
		return sp_target_file_open(run_opening, &opening, sizeof(opening));
	quota.account = sp_accounts_get(&budget.accounts, MIN(rights->uid, FIRST_SUBORDINATE_ID));
	sp_work_begin(&work, &quota);
	fd = sp_target_file_open(run_opening, &opening, sizeof(opening));
	sp_work_end(&work);
	return fd;
}
