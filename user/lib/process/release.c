// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "release.h"

#include <unistd.h>

#include "common/host/procfs.h"
#include "common/host/target_file.h"
#include "common/limits/discard.h"
#include "lib/capture.h"
#include "lib/file/copy.h"
#include "listing.h"
#include "process_budget.h"

#define CHECK_INTERVAL (80 * NS_PER_MS)
/* A program that has run for so long is no step of a quick job, and need not take up memory. */
#define LONG_RUNNING (10 * NS_PER_SECOND)
/* A job may run the same fresh program again. It also bounds the bytes that are copied in a second.
 */
#define COPY_TIMEOUT NS_PER_SECOND
#define CLOSED_TIMEOUT (60 * NS_PER_SECOND)
#define MAX_CLOSED 1024
#define UNLOAD_INTERVAL (2 * NS_PER_SECOND)

static bool lies_between(struct timespec time, uint64_t after, uint64_t until)
{
	uint64_t ns = time.tv_sec * NS_PER_SECOND + time.tv_nsec;

	return after < ns && ns <= until;
}

bool sp_release_on_map(struct sp_processes *processes, struct sp_file *file, uint64_t time)
{
	uint64_t now, wall;

	if (file->may_be_copy || !sp_file_is_fresh(file))
		return true;
	now = sp_processes_now(processes);
	wall = sp_clock_read(CLOCK_REALTIME);
	if (lies_between(file->modified, wall - (now - time), wall) &&
	    lies_between(file->changed, wall - (now - time), wall))
		return false;
	/* One that runs for long is not copied again for each run. */
	if (!file->copied_at && !file->copy_failed)
		file->copy_due = processes->files.copies_due = true;
	return true;
}

void sp_release_make_copies(struct stackpulse *capture)
{
	struct sp_files *files = &capture->processes.files;

	if (!files->copies_due)
		return;
	files->copies_due = false;
	for (struct sp_file *file = files->newest; file; file = file->older) {
		if (file->copy_due)
			sp_file_copy(files, file, stackpulse_now(capture));
		file->copy_due = false;
	}
}

static bool has_ended(struct sp_process *process)
{
	struct sp_work work;
	bool ended;

	sp_process_begin_work(&work, process);
	ended = sp_procfs_has_ended(process->public.pid);
	sp_work_end(&work);
	return ended;
}

void sp_release_before_batch(struct stackpulse *capture, uint64_t now)
{
	struct sp_processes *processes = &capture->processes;
	struct sp_process *process;

	capture->release.is_due = capture->sweeping || now >= capture->release.next_check;
	if (!capture->release.is_due)
		return;
	capture->release.next_check = now + CHECK_INTERVAL;
	if (!processes->some_exited)
		return;
	processes->some_exited = false;
	LIST_FOREACH(process, &processes->all, link) {
		if (!process->leader_exited || process->ended)
			continue;
		process->ended = has_ended(process);
		processes->files.sweep_due |= process->ended;
		/* Its last instructions may be under way. Other threads can wait for the next
		 * sweep. */
		processes->some_exited |= !process->ended && !process->outlives_leader;
		process->outlives_leader |= capture->sweeping;
	}
}

static bool is_costly_to_hold(const struct sp_file *file)
{
	return (file->public.is_copy || file->deleted) && !file->labels.has_labels;
}

static bool maps_any_costly(const struct sp_space *space)
{
	for (size_t i = 0; i < space->count; i++)
		if (is_costly_to_hold(sp_file_of(&space->mappings[i])))
			return true;
	return false;
}

/* Unmapping is not reported, so a plugin that was unloaded and deleted would be held to the end. */
static void find_unloaded(struct stackpulse *capture, struct sp_process *process, uint64_t now)
{
	struct sp_budget *budget = sp_work_budget(SP_CHECK_LISTING);
	struct sp_listing listing = { 0 };
	size_t next = 0;

	if (!process->moved.has_plugins || now < process->next_unload_check ||
	    !maps_any_costly(&process->space) || !sp_budget_begin(budget, SP_OPTIONAL))
		return;
	process->next_unload_check = now + UNLOAD_INTERVAL;
	if (sp_listing_take(&listing, capture, process->public.pid)) {
		for (size_t i = 0; i < process->space.count; i++) {
			const struct stackpulse_mapping *mapping = &process->space.mappings[i];

			while (next < listing.count &&
			       listing.areas[next].area.end <= mapping->start)
				next++;
			if (is_costly_to_hold(sp_file_of(mapping)) &&
			    (next == listing.count ||
			     listing.areas[next].area.start >= mapping->end))
				sp_space_insert(&process->unloaded, mapping);
		}
	}
	sp_listing_clear(&listing);
	sp_budget_end(budget);
}

/* Those of the last sweep, whose samples have all come by now. */
static void drop_unloaded(struct sp_process *process)
{
	for (size_t i = 0; i < process->unloaded.count; i++) {
		const struct stackpulse_mapping *gone = &process->unloaded.mappings[i];

		sp_space_remove(&process->space, gone->start, gone->end);
		sp_space_remove(&process->loaded, gone->start, gone->end);
	}
	sp_space_clear(&process->unloaded);
}

static void mark_files(struct sp_files *files, const struct sp_process *process,
		       const struct sp_space *space, uint64_t now)
{
	for (size_t i = 0; i < space->count; i++) {
		struct sp_file *file = sp_file_of(&space->mappings[i]);
		int original;

		file->mapped = true;
		if (!file->public.is_copy || now < file->copied_at + LONG_RUNNING)
			continue;
		file->copied_at = now;
		original = sp_file_open_original(&space->mappings[i], process->public.pid);
		if (original >= 0)
			sp_file_restore(files, file, original);
	}
}

/* Only a process that has plugins can unload a file. Until the sweep, `mapped` is free to use. */
static void note_deletions(struct sp_processes *processes)
{
	const struct sp_process *process;
	struct stat status;

	LIST_FOREACH(process, &processes->all, link)
		for (size_t i = 0; process->moved.has_plugins && i < process->space.count; i++)
			sp_file_of(&process->space.mappings[i])->mapped = true;
	for (struct sp_file *file = processes->files.newest; file; file = file->older) {
		if (file->mapped && file->inode && file->public.fd >= 0 && !file->deleted &&
		    !file->public.is_copy && !file->may_be_copy)
			file->deleted = !fstat(file->public.fd, &status) && !status.st_nlink;
		file->mapped = false;
	}
}

/* For a file that nobody maps or holds. Returns whether what is known of it is worth keeping. */
static bool close_unused(struct sp_files *files, struct sp_file *file, uint64_t now)
{
	if (file->public.is_copy && now < file->unmapped_at + COPY_TIMEOUT)
		return true;
	if (file->may_be_copy || !sp_files_is_current(files, file))
		return false;
	if (file->public.fd >= 0) {
		sp_user_data_clear(&file->user);
		sp_file_forget_copy(files, file);
		sp_discard_file(file->public.fd);
		sp_target_file_closed(&file->claim, file->public.path);
		file->public.fd = -1;
		file->copied_at = 0;
		file->closed = true;
	}
	return file->closed && now < file->unmapped_at + CLOSED_TIMEOUT;
}

static void sweep_files(struct sp_files *files, uint64_t now)
{
	size_t closed = 0;

	files->sweep_due = false;
	for (struct sp_file **link = &files->newest, *file; (file = *link);) {
		bool unmapped = file->inode && !file->mapped;

		file->mapped = false;
		file->public.unmapped = unmapped;
		file->unmapped_at = unmapped ? file->unmapped_at ?: now : 0;
		if (unmapped && file->pinned)
			sp_file_copy(files, file, now);
		if (!unmapped || file->pinned ||
		    (close_unused(files, file, now) && (closed += file->closed) <= MAX_CLOSED))
			link = &file->older;
		else
			sp_files_remove(files, link);
	}
}

void sp_release_after_batch(struct stackpulse *capture)
{
	struct sp_processes *processes = &capture->processes;
	struct sp_files *files = &processes->files;
	struct sp_process *process;

	if (!capture->release.is_due || !(files->sweep_due || capture->sweeping))
		return;
	if (capture->sweeping)
		note_deletions(processes);
	LIST_FOREACH(process, &processes->all, link) {
		struct sp_work work;

		sp_process_begin_work(&work, process);
		if (process->ended) {
			sp_process_forget_mappings(process);
		} else if (capture->sweeping) {
			drop_unloaded(process);
			find_unloaded(capture, process, capture->horizon);
			processes->some_exited |= process->leader_exited;
		}
		mark_files(files, process, &process->space, capture->horizon);
		mark_files(files, process, &process->loaded, capture->horizon);
		sp_process_end_work(processes, &work, process);
	}
	sweep_files(files, capture->horizon);
}
