// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "process.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/host/procfs.h"
#include "common/search.h"
#include "linked.h"
#include "process_budget.h"
#include "release.h"
#include "snapshot.h"

/* A library is mapped before it is relocated: look again soon at first, then about each second. */
#define QUICK_ATTEMPTS 20
#define MAX_BACKOFF_SHIFT 10
#define CMDLINE_INTERVAL (100 * NS_PER_MS)
/* Under a flood of changes, the processes that have no samples are scanned only so often. */
#define RESCAN_INTERVAL NS_PER_SECOND
/* Kernel threads look like processes that have exited, and are never reaped. */
#define LINGERING_SWEEPS 8

struct sp_process *sp_processes_find(struct sp_processes *processes, uint32_t pid)
{
	return sp_tree_find(&pid, &processes->by_pid, sp_compare_u32);
}

void sp_process_make_pending(struct sp_processes *processes, struct sp_process *process)
{
	if (!process->pending)
		LIST_INSERT_HEAD(&processes->pending, process, pending_link);
	process->pending = true;
	process->attempts = 0;
	process->retry_at = processes->next_due = 0;
}

static void clear_pending(struct sp_process *process)
{
	if (process->pending)
		LIST_REMOVE(process, pending_link);
	process->pending = false;
}

void sp_process_make_stale(struct sp_processes *processes, struct sp_process *process)
{
	process->stale = true;
	sp_process_make_pending(processes, process);
}

static void mark_unreliable(struct sp_processes *processes, struct sp_process *process)
{
	process->unreliable_until = UINT64_MAX;
	sp_process_make_stale(processes, process);
}

/* One CPU's changes go on while another's are lost. */
static bool is_in_gap(const struct sp_processes *processes)
{
	return processes->replayed < processes->last_loss_at;
}

static void set_exe(struct sp_process *process, char *exe)
{
	free(process->exe);
	process->exe = exe;
	process->public.exe = exe ?: "";
	process->public.tag = 0;
}

static void set_cmdline(struct sp_process *process, const char *words, size_t size)
{
	if (process->words && size == process->words_size && !memcmp(words, process->words, size))
		return;
	free(process->words);
	/* The words as they came, to compare the next with; then the same as one string. */
	process->words = size ? calloc(2, size + 1) : NULL;
	process->words_size = process->words ? size : 0;
	process->public.cmdline = "";
	process->public.tag = 0;
	if (process->words) {
		char *text = mempcpy(process->words, words, size);

		while (size && (!words[size - 1] || words[size - 1] == ' '))
			size--;
		for (size_t i = 0; i < size; i++)
			text[i] = words[i] ?: ' ';
		process->public.cmdline = text;
	}
}

void sp_process_forget_mappings(struct sp_process *process)
{
	sp_space_clear(&process->unloaded);
	sp_space_clear(&process->space);
	sp_space_clear(&process->loaded);
	sp_space_clear(&process->linked);
	sp_moved_code_clear(&process->moved);
	process->shared.has_all_files = false;
	process->shared.layout = 0;
}

void sp_process_forget(struct sp_process *process)
{
	clear_pending(process);
	sp_process_forget_mappings(process);
	sp_labels_clear(&process->labels);
	process->stale = true;
	process->unreliable_until = UINT64_MAX;
	/* No scan will tell if its exit is missed. */
	process->leader_exited = true;
}

static void begin_image(struct sp_process *process)
{
	clear_pending(process);
	sp_process_forget_mappings(process);
	set_exe(process, NULL);
	set_cmdline(process, "", 0);
	process->cmdline_due = process->unreliable_until = 0;
	process->lingered = 0;
	sp_labels_clear(&process->labels);
	process->variables = (struct sp_process_variables){ 0 };
	process->interpreter = (struct sp_process_interpreter){ 0 };
	process->identity.cookie = 0;
	process->public.image = 0;
	process->stale = process->leader_exited = process->reaped = process->unseen_exec = false;
	process->ended = process->outlives_leader = process->evicted = false;
}

/* @parent may be NULL. */
static struct sp_process *add(struct sp_processes *processes, uint32_t pid,
			      const struct sp_process *parent)
{
	struct sp_account *account =
		parent ? parent->quota.account
		       : sp_accounts_of_process(&processes->accounts, pid, NULL);
	struct sp_process *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	process->public.pid = pid;
	process->quota = (struct sp_quota){ .account = account, .pid = pid };
	process->claim = (struct sp_claim){ account, SP_SHARE_PROCESSES, 0 };
	if (!sp_claim_resize(&process->claim, sizeof(*process)) ||
	    !tsearch(process, &processes->by_pid, sp_compare_u32)) {
		sp_claim_release(&process->claim);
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
	tdelete(process, &processes->by_pid, sp_compare_u32);
	LIST_REMOVE(process, link);
	processes->last_sampled = NULL;
	sp_claim_release(&process->claim);
	free(process);
}

void sp_processes_free(struct sp_processes *processes)
{
	while (!LIST_EMPTY(&processes->all))
		drop(processes, LIST_FIRST(&processes->all));
	while (!LIST_EMPTY(&processes->threads))
		sp_thread_drop(processes, LIST_FIRST(&processes->threads));
	sp_files_free(&processes->files);
	sp_accounts_free(&processes->accounts);
}

/* A member that no change told of starts out stale. */
static struct sp_process *find_or_add(struct sp_processes *processes, uint32_t pid)
{
	struct sp_process *process = sp_processes_find(processes, pid);

	if (process)
		return process;
	process = add(processes, pid, NULL);
	if (!process)
		return NULL;
	sp_process_make_stale(processes, process);
	if (is_in_gap(processes))
		mark_unreliable(processes, process);
	return process;
}

/* Cuts @mapping to the part that stays code. */
static bool insert_loaded(struct sp_process *process, struct stackpulse_mapping *mapping)
{
	uint64_t end = mapping->end;

	mapping->end =
		mapping->start + sp_load_segments_code_size(&sp_file_of(mapping)->segments,
							    mapping->offset, end - mapping->start);
	if (mapping->end < end && (!sp_space_remove(&process->space, mapping->end, end) ||
				   !sp_space_remove(&process->loaded, mapping->end, end)))
		return false;
	return sp_space_insert(&process->space, mapping) &&
	       sp_space_insert(&process->loaded, mapping);
}

static void apply_map(struct sp_processes *processes, struct sp_process *process,
		      const struct sp_change *change)
{
	struct sp_area area = change->area;
	struct stackpulse_mapping mapping;
	struct sp_file *file;

	process->map_changes++;
	if (process->evicted)
		return;
	area.relative = process->parent;
	file = sp_work_allowed() ? sp_files_get(&processes->files, process->public.pid, &area)
				 : NULL;
	if (file && !sp_release_on_map(processes, file, change->time))
		file = sp_files_get_superseded(&processes->files, &area);
	sp_space_remove(&process->unloaded, area.start, area.end);
	sp_space_remove(&process->linked, area.start, area.end);
	if (file)
		mapping = sp_mapping_of(&area, file);
	if (!file || !(file->may_be_copy ? sp_space_insert(&process->space, &mapping)
					 : insert_loaded(process, &mapping))) {
		sp_process_make_stale(processes, process);
		return;
	}
	/* Exec maps the program before its loader. */
	if (!process->exe && !process->stale && area.inode)
		set_exe(process, strdup(file->public.path));
	if (sp_processes_have_labels(processes) && !file->may_be_copy &&
	    sp_labels_on_map(process, change, file))
		sp_process_make_pending(processes, process);
	if (processes->variables && !file->may_be_copy &&
	    sp_variables_on_map(processes, process, file, change->time))
		sp_process_make_pending(processes, process);
	if (!file->may_be_copy && sp_interpreter_on_map(processes, process, &mapping))
		sp_process_make_pending(processes, process);
}

static void apply_fork(struct sp_processes *processes, const struct sp_change *change)
{
	const struct sp_process *parent = sp_processes_find(processes, change->parent);
	struct sp_process *child;

	if (!parent || !(parent->follows_children || processes->follows_any))
		return;
	child = add(processes, change->pid, parent);
	if (!child)
		return;
	child->follows_children = true;
	child->is_target = parent->is_target;
	child->parent = change->parent;
	if (parent->evicted || !sp_work_allowed() ||
	    !sp_claim_fits(&child->claim, parent->claim.bytes - parent->moved.listing.bytes)) {
		set_exe(child, parent->exe ? strdup(parent->exe) : NULL);
		sp_process_evict(processes, child);
		return;
	}
	if (is_in_gap(processes) || parent->unreliable_until > change->time) {
		mark_unreliable(processes, child);
		return;
	}
	if (parent->stale || parent->scanned_at > change->time ||
	    !sp_space_copy(&child->space, &parent->space) ||
	    !sp_space_copy(&child->loaded, &parent->loaded) ||
	    !sp_moved_code_inherit(&child->moved, &parent->moved)) {
		sp_process_make_stale(processes, child);
		return;
	}
	set_exe(child, parent->exe ? strdup(parent->exe) : NULL);
	set_cmdline(child, parent->words ?: "", parent->words_size);
	if (sp_processes_have_labels(processes) && sp_labels_on_fork(child, parent, change->time))
		sp_process_make_pending(processes, child);
	if (sp_variables_on_fork(child, parent, change->time))
		sp_process_make_pending(processes, child);
	if (sp_interpreter_on_fork(child, parent, change->time))
		sp_process_make_pending(processes, child);
	sp_process_charge(processes, child);
}

void sp_processes_apply(struct sp_processes *processes, const struct sp_change *change)
{
	struct sp_process *process = sp_processes_find(processes, change->pid);

	if (change->pid != change->tid && change->kind != SP_CHANGE_MAP)
		return;
	if (processes->on_ending &&
	    (change->kind == SP_CHANGE_EXIT || change->kind == SP_CHANGE_EXEC))
		processes->on_ending(processes->ending_data, change->pid,
				     change->kind == SP_CHANGE_EXEC, change->time);
	/* From an exec on, the changes tell all. Pid 0 is outside our namespace. */
	if (!process && change->kind == SP_CHANGE_EXEC && processes->follows_any && change->pid)
		process = add(processes, change->pid, NULL);
	if (process && change->kind == SP_CHANGE_EXIT)
		process->leader_exited = processes->some_exited = true;
	processes->files.sweep_due |= process && change->kind != SP_CHANGE_MAP;
	if (process && change->time < process->scanned_at)
		return;
	if (change->kind == SP_CHANGE_FORK) {
		if (process)
			drop(processes, process);
		apply_fork(processes, change);
	} else if (process && change->kind == SP_CHANGE_EXEC) {
		begin_image(process);
		sp_process_find_user(processes, process);
		if (is_in_gap(processes))
			mark_unreliable(processes, process);
	} else if (process && change->kind == SP_CHANGE_MAP) {
		apply_map(processes, process, change);
	}
}

/* No code runs in a new mapping without a page fault, so another's flood need not cost it names. */
static bool has_kept_its_code(const struct sp_process *process, const struct sp_space *now)
{
	return process->faults && now->count && now->count == process->space.count &&
	       !memcmp(now->mappings, process->space.mappings,
		       now->count * sizeof(*now->mappings)) &&
	       sp_procfs_faults(process->public.pid) == process->faults;
}

/* Returns -EAGAIN if it is worth another try. After -ESRCH, what was known of it stays. */
static int scan(struct sp_processes *processes, struct sp_process *process)
{
	uint64_t started = sp_processes_now(processes);
	bool is_unreliable = process->unreliable_until > process->scanned_at;
	uint64_t faults = is_unreliable ? sp_procfs_faults(process->public.pid) : 0;
	struct sp_snapshot snapshot;
	int err = sp_snapshot_take(&snapshot, processes->source, &processes->files,
				   process->public.pid);

	/* Its exit may be among what was missed. */
	process->leader_exited = true;
	if (err)
		return err;
	clear_pending(process);
	if (is_unreliable) {
		process->unreliable_until =
			has_kept_its_code(process, &snapshot.space) ? process->scanned_at : started;
		/* Without identities, samples do not say which image they are of. */
		process->unseen_exec |= !processes->source->ops->identify &&
					strcmp(process->public.exe, snapshot.exe) != 0;
	}
	if (!sp_same_identity(&process->identity, &snapshot.identity)) {
		set_cmdline(process, "", 0);
		process->cmdline_due = process->public.image = 0;
	}
	sp_process_forget_mappings(process);
	process->stale = process->reaped = process->ended = process->evicted = false;
	set_exe(process, snapshot.exe);
	process->space = snapshot.space;
	process->loaded = snapshot.loaded;
	sp_moved_code_on_scan(process, snapshot.lines);
	process->identity = snapshot.identity;
	process->scanned_at = started;
	process->faults = faults;
	process->leader_exited = snapshot.tid != process->public.pid;
	if (sp_processes_have_labels(processes) && sp_labels_on_scan(process))
		sp_process_make_pending(processes, process);
	if (processes->variables && sp_variables_on_scan(processes, process))
		sp_process_make_pending(processes, process);
	if (sp_interpreter_on_scan(processes, process))
		sp_process_make_pending(processes, process);
	return 0;
}

/* No kind may have to wait for another. */
static int register_reads(struct sp_processes *processes, struct sp_process *process)
{
	int err = sp_interpreter_register(processes, process);

	err = sp_variables_register(processes, process) ?: err;
	return sp_labels_register(processes, process) ?: err;
}

static void update(struct sp_processes *processes, struct sp_process *process)
{
	unsigned int slow_attempts = MAX(process->attempts, QUICK_ATTEMPTS) - QUICK_ATTEMPTS;
	struct sp_work work;
	int err;

	sp_process_begin_work(&work, process);
	err = process->stale ? scan(processes, process) : 0;
	if (!err && process->pending && sp_processes_have_labels(processes))
		err = register_reads(processes, process);
	sp_process_end_work(processes, &work, process);
	if (!err || err == -ESRCH || process->evicted) {
		clear_pending(process);
		return;
	}
	process->retry_at =
		sp_processes_now(processes) + (NS_PER_MS << MIN(slow_attempts, MAX_BACKOFF_SHIFT));
	process->attempts++;
}

void sp_processes_update_pending(struct sp_processes *processes)
{
	uint64_t now = sp_processes_now(processes), due = UINT64_MAX;
	struct sp_process *process, *next;

	if (now < processes->next_due)
		return;
	for (process = LIST_FIRST(&processes->pending); process; process = next) {
		next = LIST_NEXT(process, pending_link);
		if (process->retry_at <= now)
			update(processes, process);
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
	process->is_target = true;
	process->follows_children |= !!(flags & STACKPULSE_ATTACH_CHILDREN);
	/* Its present image will have no samples, and so is not worth a scan. */
	if (flags & STACKPULSE_ATTACH_ON_EXEC)
		clear_pending(process);
}

void sp_processes_expect_any(struct sp_processes *processes, bool takes_all)
{
	processes->follows_any = processes->members_unlisted = true;
	processes->follows_all |= takes_all;
}

bool sp_processes_is_target(struct sp_processes *processes, uint32_t pid)
{
	const struct sp_process *process;

	if (processes->follows_all)
		return true;
	process = sp_processes_find(processes, pid);
	return process && (process->is_target || !processes->follows_any);
}

void sp_processes_note_loss(struct sp_processes *processes, uint64_t time)
{
	uint64_t now = sp_processes_now(processes);
	bool is_flood = now < processes->last_loss_at + RESCAN_INTERVAL;
	struct sp_process *process;
	struct sp_thread *thread;

	processes->replayed = time;
	processes->last_loss_at = now;
	LIST_FOREACH(process, &processes->all, link) {
		uint64_t due = process->pending ? process->retry_at : now + RESCAN_INTERVAL;

		if (process->evicted)
			continue;
		mark_unreliable(processes, process);
		process->retry_at = is_flood ? due : 0;
	}
	LIST_FOREACH(thread, &processes->threads, link)
		thread->may_be_gone = true;
	processes->members_unlisted = true;
}

static void note_member(void *processes, uint32_t pid)
{
	struct sp_process *process = find_or_add(processes, pid);

	if (process)
		process->is_target = true;
}

int sp_processes_list_members(struct sp_processes *processes, struct stackpulse_error *error)
{
	if (!processes->members_unlisted || !processes->source->ops->each_member)
		return 0;
	processes->members_unlisted = false;
	return processes->source->ops->each_member(processes->source->state, note_member, processes,
						   error);
}

/* The module's samples bring it now and then. Otherwise only sampled processes pay for a look. */
static void refresh_cmdline(struct sp_processes *processes, struct sp_process *process,
			    const struct sp_sample *sample)
{
	uint64_t time = sample->public.record->header.time;
	char words[STACKPULSE_MAX_CMDLINE + 1];
	size_t size;

	if (sample->cmdline) {
		set_cmdline(process, sample->cmdline, sample->cmdline_size);
		process->cmdline_due = UINT64_MAX;
	} else if (time >= process->cmdline_due) {
		size = sp_procfs_read(sp_procfs_live_thread(process->public.pid), "cmdline", words,
				      sizeof(words));
		if (size && sp_source_is_current(processes->source, &process->identity))
			set_cmdline(process, words, size);
		process->cmdline_due = time + CMDLINE_INTERVAL;
	}
}

struct sp_process *sp_processes_placeholder(struct sp_processes *processes, uint32_t pid)
{
	struct sp_process *unknown = &processes->unknown;

	if (unknown->public.pid != pid)
		unknown->public = (struct stackpulse_process){ pid, "", "", 0, 0 };
	unknown->quota.account = sp_work_account();
	unknown->quota.pid = pid;
	unknown->evicted = sp_work_was_refused();
	unknown->stale = true;
	unknown->unreliable = is_in_gap(processes);
	return unknown;
}

struct sp_process *sp_processes_sampled(struct sp_processes *processes, uint32_t pid)
{
	struct sp_process *process = processes->last_sampled;

	if (!process || process->public.pid != pid)
		process = processes->last_sampled = find_or_add(processes, pid);
	if (process && processes->replayed >= process->user_due)
		sp_process_find_user(processes, process);
	if (process)
		return process;
	process = sp_processes_placeholder(processes, pid);
	process->evicted = true;
	return process;
}

/* Returns whether it is still evicted. */
static bool retry_evicted(struct sp_processes *processes, struct sp_process *process)
{
	if (sp_processes_now(processes) >= process->retry_at && scan(processes, process))
		sp_process_evict(processes, process);
	return process->evicted;
}

struct sp_process *sp_processes_for_sample(struct sp_processes *processes,
					   struct sp_process *process,
					   const struct sp_sample *parsed)
{
	const struct stackpulse_sample_record *sample = parsed->public.record;
	const struct sp_identity identity = { sample->cookie, sample->generation, sample->pid };

	if (process == &processes->unknown)
		return process;
	process->is_target = true;
	/* In exec, the mappings are already the new image's and the generation still the old. */
	if (sample->user_state == STACKPULSE_USER_NONE)
		return process;

	if (process->evicted && retry_evicted(processes, process)) {
		process->unreliable = true;
		return process;
	}
	if (!process->identity.cookie && !process->stale)
		process->identity = identity;
	if (!sp_same_identity(&process->identity, &identity) && !process->stale &&
	    sample->header.time > process->scanned_at)
		sp_process_make_stale(processes, process);
	if (process->stale && !process->attempts && scan(processes, process))
		process->attempts = 1;
	if (!sp_same_identity(&process->identity, &identity))
		return sp_processes_placeholder(processes, sample->pid);
	if (!process->public.image)
		process->public.image = ++processes->last_image;
	process->unreliable = sample->header.time < process->unreliable_until;
	if (process->unreliable)
		sp_linked_find(process);
	refresh_cmdline(processes, process, parsed);
	return process;
}

static bool is_reaped(uint32_t id)
{
	return kill(id, 0) && errno == ESRCH;
}

void sp_processes_mark_reaped(struct sp_processes *processes)
{
	struct sp_process *process;
	struct sp_thread *thread;

	LIST_FOREACH(process, &processes->all, link) {
		const unsigned int sweeps = process->leader_exited ? process->lingered + 1 : 0;

		process->lingered = sweeps;
		process->reaped = sweeps &&
				  (sweeps < LINGERING_SWEEPS || sweeps % LINGERING_SWEEPS == 0) &&
				  is_reaped(process->public.pid);
	}
	LIST_FOREACH(thread, &processes->threads, link) {
		thread->reaped |= thread->may_be_gone && is_reaped(thread->tid);
		thread->may_be_gone = false;
	}
}

void sp_processes_drop_reaped(struct sp_processes *processes)
{
	for (struct sp_process *process = LIST_FIRST(&processes->all), *next; process;
	     process = next) {
		next = LIST_NEXT(process, link);
		if (process->reaped)
			drop(processes, process);
	}
	for (struct sp_thread *thread = LIST_FIRST(&processes->threads), *next; thread;
	     thread = next) {
		next = LIST_NEXT(thread, link);
		if (thread->reaped)
			sp_thread_drop(processes, thread);
	}
}

/* Any other library may have made way for another, and come back, while changes were lost. */
static bool is_permanent(const struct sp_process *process, const struct stackpulse_mapping *mapping)
{
	static const char *const runtime[] = { "libc.so.", "ld-linux", "ld-musl-", "[vdso]" };
	const struct stackpulse_mapping *linked = sp_space_find(&process->linked, mapping->start);
	const struct stackpulse_file *file = mapping->file;
	const char *name = basename(file->path);

	if (linked && linked->file == file)
		return true;
	for (size_t i = 0; i < sizeof(runtime) / sizeof(*runtime); i++)
		if (!strncmp(name, runtime[i], strlen(runtime[i])))
			return true;
	return !strcmp(file->path, process->public.exe);
}

static const struct stackpulse_mapping *pin(const struct sp_process *process,
					    const struct stackpulse_mapping *mapping)
{
	if (!mapping ||
	    (process->unreliable && (process->unseen_exec || !is_permanent(process, mapping))))
		return NULL;
	sp_file_of(mapping)->pinned = true;
	return mapping;
}

const struct stackpulse_mapping *sp_process_find_loaded(const struct sp_process *process,
							uint64_t address)
{
	return pin(process, sp_space_find(&process->loaded, address));
}

const struct stackpulse_mapping *stackpulse_find_mapping(const struct stackpulse_process *public,
							 uint64_t address)
{
	const struct sp_process *process = (const struct sp_process *)public;
	const struct stackpulse_mapping *mapping = sp_space_find(&process->space, address);

	if (mapping && sp_moved_code_is_ambiguous(&process->moved, address))
		return NULL;
	return pin(process, mapping);
}

const struct stackpulse_mapping *stackpulse_next_mapping(const struct stackpulse_process *public,
							 uint64_t address)
{
	const struct sp_space *space = &((const struct sp_process *)public)->space;
	const struct stackpulse_mapping *mapping = NULL;

	for (size_t i = sp_space_search(space, address); !mapping && i < space->count; i++)
		mapping = stackpulse_find_mapping(public, space->mappings[i].end - 1);
	return mapping;
}
