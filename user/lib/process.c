// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "process.h"

#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "procfs.h"
#include "snapshot.h"

/* A library is mapped before it is relocated: look again soon at first, then about each second. */
#define QUICK_ATTEMPTS 20
#define MAX_BACKOFF_SHIFT 10

static int compare_pids(const void *left, const void *right)
{
	const struct stackpulse_process *a = left, *b = right;

	return (a->pid > b->pid) - (a->pid < b->pid);
}

static struct sp_process *find(struct sp_processes *processes, uint32_t pid)
{
	const struct stackpulse_process key = { .pid = pid };
	struct sp_process **slot = tfind(&key, &processes->by_pid, compare_pids);

	return slot ? *slot : NULL;
}

void sp_process_make_pending(struct sp_processes *processes, struct sp_process *process)
{
	if (!process->pending)
		LIST_INSERT_HEAD(&processes->pending, process, pending_link);
	process->pending = true;
	process->attempts = 0;
	process->retry_at = processes->next_due = 0;
}

static void settle(struct sp_process *process)
{
	if (process->pending)
		LIST_REMOVE(process, pending_link);
	process->pending = false;
}

static void make_stale(struct sp_processes *processes, struct sp_process *process)
{
	process->stale = true;
	sp_process_make_pending(processes, process);
}

static void set_names(struct sp_process *process, char *exe, char *cmdline)
{
	if (process->exe != exe)
		free(process->exe);
	if (process->cmdline != cmdline)
		free(process->cmdline);
	process->exe = exe;
	process->cmdline = cmdline;
	process->public.exe = exe ? exe : "";
	process->public.cmdline = cmdline ? cmdline : "";
	process->public.tag = 0;
}

static void begin_image(struct sp_process *process)
{
	settle(process);
	sp_space_clear(&process->space);
	set_names(process, NULL, NULL);
	sp_labels_clear(&process->labels);
	process->identity.cookie = 0;
	process->public.image = 0;
	process->stale = process->sampled = process->leader_exited = process->reaped = false;
}

static struct sp_process *add(struct sp_processes *processes, uint32_t pid)
{
	struct sp_process *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	process->public.pid = pid;
	if (!tsearch(process, &processes->by_pid, compare_pids)) {
		free(process);
		return NULL;
	}
	LIST_INSERT_HEAD(&processes->all, process, link);
	process->follows_children = processes->follows_children;
	begin_image(process);
	return process;
}

static void drop(struct sp_processes *processes, struct sp_process *process)
{
	begin_image(process);
	tdelete(process, &processes->by_pid, compare_pids);
	LIST_REMOVE(process, link);
	processes->last_sampled = NULL;
	free(process);
}

void sp_processes_free(struct sp_processes *processes)
{
	while (!LIST_EMPTY(&processes->all))
		drop(processes, LIST_FIRST(&processes->all));
	sp_files_free(&processes->files);
}

/* A member that no change told of starts out stale. */
static struct sp_process *find_or_add(struct sp_processes *processes, uint32_t pid)
{
	struct sp_process *process = find(processes, pid);

	if (process)
		return process;
	process = add(processes, pid);
	if (process)
		make_stale(processes, process);
	return process;
}

static void apply_map(struct sp_processes *processes, struct sp_process *process,
		      const struct sp_change *change)
{
	const struct sp_area *area = &change->area;
	struct sp_file *file =
		sp_space_add_area(&process->space, &processes->files, process->public.pid, area);

	if (!file) {
		make_stale(processes, process);
		return;
	}
	/* Exec maps the program before its loader. */
	if (!process->exe && !process->stale && area->inode)
		set_names(process, strdup(file->public.path), process->cmdline);
	if (sp_labels_on_map(processes, process, change, file))
		sp_process_make_pending(processes, process);
}

static void apply_fork(struct sp_processes *processes, const struct sp_change *change)
{
	const struct sp_process *parent = find(processes, change->parent);
	struct sp_process *child;

	if (!parent || !parent->follows_children)
		return;
	child = add(processes, change->pid);
	if (!child)
		return;
	child->follows_children = true;
	if (parent->stale || parent->scanned_at > change->time ||
	    !sp_space_copy(&child->space, &parent->space)) {
		make_stale(processes, child);
		return;
	}
	set_names(child, parent->exe ? strdup(parent->exe) : NULL,
		  parent->cmdline ? strdup(parent->cmdline) : NULL);
	if (sp_labels_on_fork(child, parent, change->time))
		sp_process_make_pending(processes, child);
}

void sp_processes_apply(struct sp_processes *processes, const struct sp_change *change)
{
	struct sp_process *process = find(processes, change->pid);

	if (process && change->kind == SP_CHANGE_LEADER_EXIT)
		process->leader_exited = true;
	if (process && change->time < process->scanned_at)
		return;
	if (change->kind == SP_CHANGE_FORK) {
		if (process)
			drop(processes, process);
		apply_fork(processes, change);
	} else if (process && change->kind == SP_CHANGE_EXEC) {
		begin_image(process);
	} else if (process && change->kind == SP_CHANGE_MAP) {
		apply_map(processes, process, change);
	}
}

/* If the process is gone, what was known of it stays. */
int sp_process_scan(struct sp_processes *processes, struct sp_process *process)
{
	uint64_t started = sp_processes_now(processes);
	struct sp_snapshot snapshot;
	int err = sp_snapshot_take(&snapshot, processes->control, &processes->files,
				   process->public.pid);

	/* Its exit may be among what was missed. */
	process->leader_exited = true;
	if (err)
		return err;
	settle(process);
	sp_space_clear(&process->space);
	process->stale = process->sampled = process->reaped = false;
	set_names(process, snapshot.exe, NULL);
	process->space = snapshot.space;
	process->identity = snapshot.identity;
	process->scanned_at = started;
	process->leader_exited = snapshot.tid != process->public.pid;
	if (sp_labels_on_scan(process))
		sp_process_make_pending(processes, process);
	return 0;
}

static void attend(struct sp_processes *processes, struct sp_process *process,
		   const struct stackpulse_options *options)
{
	unsigned int slow_attempts = MAX(process->attempts, QUICK_ATTEMPTS) - QUICK_ATTEMPTS;
	int err = process->stale ? sp_process_scan(processes, process) : 0;

	if (!err && process->pending)
		err = sp_labels_register(processes, process, options);
	if (!err || err == -ESRCH) {
		settle(process);
		return;
	}
	process->retry_at =
		sp_processes_now(processes) + (NS_PER_MS << MIN(slow_attempts, MAX_BACKOFF_SHIFT));
	process->attempts++;
}

void sp_processes_attend(struct sp_processes *processes, const struct stackpulse_options *options)
{
	uint64_t now = sp_processes_now(processes), due = UINT64_MAX;
	struct sp_process *process, *next;

	if (now < processes->next_due)
		return;
	for (process = LIST_FIRST(&processes->pending); process; process = next) {
		next = LIST_NEXT(process, pending_link);
		if (process->retry_at <= now)
			attend(processes, process, options);
		if (process->pending)
			due = MIN(due, process->retry_at);
	}
	processes->next_due = due;
}

void sp_processes_expect(struct sp_processes *processes, uint32_t pid, uint32_t flags)
{
	struct sp_process *process = find_or_add(processes, pid);

	if (flags & STACKPULSE_ATTACH_CHILDREN)
		processes->follows_children = processes->members_unlisted = true;
	if (!process)
		return;
	process->follows_children |= !!(flags & STACKPULSE_ATTACH_CHILDREN);
	/* Its present image will have no samples, and so is not worth a scan. */
	if (flags & STACKPULSE_ATTACH_ON_EXEC)
		settle(process);
}

void sp_processes_distrust(struct sp_processes *processes)
{
	struct sp_process *process;

	LIST_FOREACH(process, &processes->all, link)
	make_stale(processes, process);
	processes->members_unlisted = true;
}

static void note_member(void *processes, uint32_t pid)
{
	find_or_add(processes, pid);
}

int sp_processes_list_members(struct sp_processes *processes, struct stackpulse_error *error)
{
	if (!processes->members_unlisted)
		return 0;
	processes->members_unlisted = false;
	return sp_control_each_member(processes->control, note_member, processes, error);
}

/* Read late, so that only sampled processes pay for it. */
static void read_cmdline(struct sp_processes *processes, struct sp_process *process)
{
	char *cmdline = sp_procfs_cmdline(sp_procfs_live_thread(process->public.pid));

	if (cmdline && sp_control_is_current(processes->control, &process->identity))
		set_names(process, process->exe, cmdline);
	else
		free(cmdline);
	process->sampled = true;
}

static struct sp_process *stand_in(struct sp_processes *processes, uint32_t pid)
{
	struct sp_process *unknown = &processes->unknown;

	if (unknown->public.pid != pid)
		unknown->public = (struct stackpulse_process){ pid, "", "", 0, 0 };
	unknown->stale = true;
	return unknown;
}

struct sp_process *sp_processes_for_sample(struct sp_processes *processes,
					   const struct stackpulse_sample_record *sample)
{
	const struct sp_identity identity = { sample->cookie, sample->generation, sample->pid };
	struct sp_process *process = processes->last_sampled;

	if (!process || process->public.pid != sample->pid)
		process = processes->last_sampled = find_or_add(processes, sample->pid);
	if (!process)
		return stand_in(processes, sample->pid);
	/* In exec, the mappings are already the new image's while the generation is the old one's.
	 */
	if (sample->user_state == STACKPULSE_USER_NONE)
		return process;

	if (!process->identity.cookie && !process->stale)
		process->identity = identity;
	if (!sp_same_identity(&process->identity, &identity) && !process->stale &&
	    sample->header.time > process->scanned_at)
		make_stale(processes, process);
	if (process->stale && !process->attempts && sp_process_scan(processes, process))
		process->attempts = 1;
	if (!sp_same_identity(&process->identity, &identity))
		return stand_in(processes, sample->pid);
	if (!process->public.image)
		process->public.image = ++processes->last_image;
	if (!process->sampled)
		read_cmdline(processes, process);
	return process;
}

void sp_processes_mark_reaped(struct sp_processes *processes)
{
	struct sp_process *process;

	LIST_FOREACH(process, &processes->all, link)
	process->reaped = process->leader_exited && kill(process->public.pid, 0) && errno == ESRCH;
}

void sp_processes_drop_reaped(struct sp_processes *processes)
{
	struct sp_process *process, *next;

	for (process = LIST_FIRST(&processes->all); process; process = next) {
		next = LIST_NEXT(process, link);
		if (process->reaped)
			drop(processes, process);
	}
}

const struct stackpulse_mapping *stackpulse_find_mapping(const struct stackpulse_process *process,
							 uint64_t address)
{
	const struct sp_space *space = &((const struct sp_process *)process)->space;
	size_t index = sp_space_search(space, address);

	return index < space->count && space->mappings[index].start <= address
		       ? &space->mappings[index]
		       : NULL;
}
