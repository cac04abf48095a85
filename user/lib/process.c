// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "process.h"

#include <errno.h>
#include <search.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "procfs.h"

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
	process->retry_at = 0;
}

void sp_process_settle(struct sp_process *process)
{
	if (process->pending)
		LIST_REMOVE(process, pending_link);
	process->pending = false;
	process->claim.cookie = 0;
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

bool sp_process_has_label_file_at(const struct sp_process *process, size_t index)
{
	const struct stackpulse_mapping *mapping = &process->space.mappings[index];

	return sp_file_may_have_labels(sp_file_of(mapping)) &&
	       (!index || mapping[-1].file != mapping->file);
}

static void count_label_files(struct sp_process *process)
{
	process->label_files = 0;
	for (size_t i = 0; i < process->space.count; i++)
		process->label_files += sp_process_has_label_file_at(process, i);
}

static struct sp_file *add_area(struct sp_processes *processes, struct sp_space *space,
				uint32_t tid, const struct sp_area *area)
{
	struct sp_file *file = sp_files_get(&processes->files, tid, area);
	struct stackpulse_mapping mapping = { area->start, area->end, area->offset, NULL };

	if (!file)
		return NULL;
	mapping.file = &file->public;
	/* The kernel gives these an offset that means nothing. */
	if (!area->inode)
		mapping.offset = file->public.anonymous ? area->start : 0;
	return sp_space_insert(space, &mapping) ? file : NULL;
}

static void apply_map(struct sp_processes *processes, struct sp_process *process,
		      const struct sp_area *area)
{
	const struct sp_file *file = add_area(processes, &process->space, process->public.pid, area);
	unsigned int label_files = process->label_files;

	if (!file) {
		make_stale(processes, process);
		return;
	}
	/* Exec maps the program before its loader. */
	if (!process->exe && !process->stale && area->inode)
		set_names(process, strdup(file->public.path), process->cmdline);
	if (label_files || sp_file_may_have_labels(file))
		count_label_files(process);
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
	/* The parent may have been registered only after this fork. */
	if (child->label_files)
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

struct scan {
	struct sp_processes *processes;
	struct sp_space space;
	uint32_t tid;
	bool failed;
};

static void scan_area(void *data, const struct sp_area *area)
{
	struct scan *scan = data;

	scan->failed |= !add_area(scan->processes, &scan->space, scan->tid, area);
}

static bool still_is(struct sp_processes *processes, const struct sp_identity *identity)
{
	struct sp_identity now;

	return !sp_control_identify(processes->control, identity->pid, &now) &&
	       sp_same_identity(&now, identity);
}

/* If the process is gone, what was known of it stays. */
int sp_process_scan(struct sp_processes *processes, struct sp_process *process)
{
	uint64_t started = sp_clock_read(CLOCK_MONOTONIC) - processes->clock_offset;
	struct scan scan = { .processes = processes };
	struct sp_identity identity;
	int err = sp_control_identify(processes->control, process->public.pid, &identity);
	char *exe;

	/* Its exit may be among what was missed. */
	process->leader_exited = true;
	if (err)
		return err == -ESRCH ? err : -EAGAIN;
	scan.tid = sp_procfs_live_thread(identity.pid);
	exe = sp_procfs_exe(scan.tid);
	if (!exe)
		return -ESRCH;
	if (!sp_procfs_each_area(scan.tid, scan_area, &scan) || scan.failed ||
	    !still_is(processes, &identity)) {
		sp_space_clear(&scan.space);
		free(exe);
		return -EAGAIN;
	}

	begin_image(process);
	set_names(process, exe, NULL);
	process->space = scan.space;
	process->scanned_at = started;
	process->leader_exited = scan.tid != identity.pid;
	count_label_files(process);
	make_pending(processes, process);
	process->identity = process->claim = identity;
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

	if (cmdline && still_is(processes, &process->identity))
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
	/* In exec, the mappings are already the new image's while the generation is the old one's. */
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
		process->reaped =
			process->leader_exited && kill(process->public.pid, 0) && errno == ESRCH;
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

	return index < space->count && space->mappings[index].start <= address ?
		       &space->mappings[index] :
		       NULL;
}
