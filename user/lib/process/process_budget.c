// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "process_budget.h"

#include <malloc.h>

#include "common/error.h"
#include "common/host/procfs.h"
#include "lib/capture.h"

#define RETRY_INTERVAL (500 * NS_PER_MS)
#define WARNING_INTERVAL (60 * NS_PER_SECOND)
/* A process may change its user without an exec. */
#define USER_INTERVAL NS_PER_SECOND

void sp_process_find_user(struct sp_processes *processes, struct sp_process *process)
{
	bool is_due = process->user_due && processes->replayed >= process->user_due;
	struct sp_quota *quota = &process->quota;

	/* A new process or image mostly keeps its user, and its status is dear to read. */
	if (!is_due && sp_procfs_acts_as(quota->pid, quota->account->uid)) {
		process->user_due = process->user_due ?: processes->replayed + USER_INTERVAL;
		return;
	}
	quota->account = sp_accounts_of_process(&processes->accounts, quota->pid, quota->account);
	sp_claim_move(&process->claim, quota->account);
	process->user_due = processes->replayed + USER_INTERVAL;
}

static size_t footprint(const struct sp_process *process)
{
	const struct sp_moved_code *moved = &process->moved;
	struct sp_otel_context *context = process->labels.otel.context;
	size_t mappings = process->space.count + process->loaded.count + moved->ambiguous.count +
			  moved->copies.count + process->unloaded.count + process->linked.count;

	return sizeof(*process) + mappings * sizeof(struct stackpulse_mapping) +
	       malloc_usable_size(process->exe) + 2 * process->words_size + moved->listing.bytes +
	       (context ? malloc_usable_size(context) / context->references : 0);
}

static void warn(struct sp_processes *processes, const struct sp_process *process)
{
	struct sp_account *account = process->quota.account;
	uint64_t now = sp_processes_now(processes);

	if (account->warned_at && now < account->warned_at + WARNING_INTERVAL)
		return;
	account->warned_at = now;
	sp_warn(processes->options,
		"process %u (%s) is over budget, so its stacks are cut for now: it or its user "
		"has too many mappings, files or processes, or is too slow to read",
		process->public.pid, process->public.exe);
}

void sp_process_evict(struct sp_processes *processes, struct sp_process *process)
{
	if (!process->evicted)
		warn(processes, process);
	sp_process_forget(process);
	process->evicted = true;
	process->retry_at = sp_processes_now(processes) + RETRY_INTERVAL;
	sp_claim_force(&process->claim, footprint(process));
}

void sp_process_charge(struct sp_processes *processes, struct sp_process *process)
{
	size_t bytes = footprint(process);

	if (bytes == process->claim.bytes || sp_claim_resize(&process->claim, bytes))
		return;
	/* That is only a check, and may be larger than all the rest. */
	sp_listing_clear(&process->moved.listing);
	if (!sp_claim_resize(&process->claim, footprint(process)))
		sp_process_evict(processes, process);
}

void sp_process_begin_work(struct sp_work *work, struct sp_process *process)
{
	sp_work_begin(work, process && process->quota.account ? &process->quota : NULL);
}

void sp_process_end_work(struct sp_processes *processes, struct sp_work *work,
			 struct sp_process *process)
{
	sp_work_end(work);
	if (!process || process == &processes->unknown)
		return;
	/* Its mappings may be sound, if only a check or its labels were refused. */
	if (work->refused && process->stale)
		sp_process_evict(processes, process);
	else
		sp_process_charge(processes, process);
}

void sp_sample_begin_work(struct sp_work *work, const struct stackpulse_sample *sample)
{
	struct sp_process *process = (struct sp_process *)sample->process;

	sp_process_begin_work(work, process);
	work->kind = SP_WORK_READER;
	work->refused = process->evicted;
}

void sp_capture_watch_endings(struct stackpulse *capture, sp_ending_handler *handler, void *data)
{
	capture->processes.on_ending = handler;
	capture->processes.ending_data = data;
}

struct sp_accounts *sp_capture_accounts(struct stackpulse *capture)
{
	return &capture->processes.accounts;
}
