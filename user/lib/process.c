// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "process.h"

#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "procfs.h"
#include "snapshot.h"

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

static void make_pending(struct sp_processes *processes, struct sp_process *process)
{
	if (!process->pending)
		LIST_INSERT_HEAD(&processes->pending, process, pending_link);
	process->pending = true;
	process->attempts = 0;
	process->retry_at = processes->next_due = 0;
}

void sp_process_settle(struct sp_process *process)
{
	if (process->pending)
		LIST_REMOVE(process, pending_link);
	process->pending = false;
}

static void make_stale(struct sp_processes *processes, struct sp_process *process)
{
	process->stale = true;
	make_pending(processes, process);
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
	sp_process_settle(process);
	sp_space_clear(&process->space);
	set_names(process, NULL, NULL);
	process->label_files = 0;
	process->identity.cookie = 0;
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
		      const struct sp_area *area)
{
	const struct sp_file *file =
		sp_space_add_area(&process->space, &processes->files, process->public.pid, area);
	unsigned int label_files = process->label_files;

	if (!file) {
		make_stale(processes, process);
		return;
	}
	/* Exec maps the program before its loader. */
	if (!process->exe && !process->stale && area->inode)
		set_names(process, strdup(file->public.path), process->cmdline);
	if (label_files || sp_file_may_have_labels(file))
		process->label_files = sp_space_count_label_files(&process->space);
	if (label_files != process->label_files || sp_file_may_have_labels(file))
		make_pending(processes, process);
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
	child->label_files = parent->label_files;
	/* It inherits only what was registered before the fork. */
	if (parent->pending || parent->registered_at > change->time)
		make_pending(processes, child);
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
		apply_map(processes, process, &change->area);
	}
}

/* If the process is gone, what was known of it stays. */
int sp_process_scan(struct sp_processes *processes, struct sp_process *process)
{
	uint64_t started = sp_processes_now(processes);
	bool had_labels = process->label_files;
	struct sp_snapshot snapshot;
	int err = sp_snapshot_take(&snapshot, processes->control, &processes->files,
				   process->public.pid);

	/* Its exit may be among what was missed. */
	process->leader_exited = true;
	if (err)
		return err;
	begin_image(process);
	set_names(process, snapshot.exe, NULL);
	process->space = snapshot.space;
	process->identity = snapshot.identity;
	process->scanned_at = started;
	process->leader_exited = snapshot.tid != process->public.pid;
	process->label_files = sp_space_count_label_files(&process->space);
	if (had_labels || process->label_files)
		make_pending(processes, process);
	return 0;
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
		sp_process_settle(process);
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
		unknown->public = (struct stackpulse_process){ pid, "", "", 0 };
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
