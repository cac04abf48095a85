// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "moved_code.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/host/procfs.h"
#include "lib/capture.h"
#include "linked.h"
#include "text.h"

/* A sample pays for so many lines of a listing that nothing else called for. */
#define LINES_PER_SAMPLE 4
/* About what a listing has for each library, until one is taken. */
#define LINES_PER_FILE 5
/* A line costs more than a sample does, so far fewer where the program does not import mremap. */
#define UNLIKELY_DISCOUNT 128
/* A copy may still be in the making, so it is compared soon again at first. */
#define FIRST_COMPARE_DELAY (2 * NS_PER_MS)
#define MAX_COMPARE_SHIFT 14
#define COMPARE_NS_PER_BYTE 200
/* A target could alter every other page. */
#define MAX_COPIES 256
#define WATCH_TIME (100 * NS_PER_MS)

/* The comparison of one listing with the replayed mappings. */
struct check {
	struct sp_processes *processes;
	struct sp_process *process;
	struct sp_moved_code *moved;
	bool compares_all;
	uint64_t compared_bytes;
	bool failed;
};

void sp_moved_code_clear(struct sp_moved_code *moved)
{
	sp_listing_clear(&moved->listing);
	sp_space_clear(&moved->ambiguous);
	sp_space_clear(&moved->copies);
	*moved = (struct sp_moved_code){ 0 };
}

bool sp_moved_code_inherit(struct sp_moved_code *child, const struct sp_moved_code *parent)
{
	child->imports_mremap = parent->imports_mremap;
	child->has_plugins = parent->has_plugins;
	child->has_written_code = parent->has_written_code;
	child->runs_written_code = parent->runs_written_code;
	child->compare_at = parent->compare_at;
	child->comparisons = parent->comparisons;
	/* It has whichever code was there at the fork, which only a listing of it can tell. */
	child->ambiguous_until = UINT64_MAX;
	return sp_space_copy(&child->ambiguous, &parent->ambiguous) &&
	       sp_space_copy(&child->copies, &parent->copies);
}

/*
 * mremap only moves what is code already: a plugin, or memory that the program has written code to.
 * That memory is no spare if it runs where it is, as a JIT's does, or has served as a copy of text.
 */
static bool may_move_code(const struct sp_moved_code *moved)
{
	return moved->imports_mremap &&
	       (moved->has_plugins ||
		(moved->has_written_code && !moved->runs_written_code && !moved->copies.count));
}

bool sp_moved_code_is_ambiguous(const struct sp_moved_code *moved, uint64_t address)
{
	return (moved->ambiguous.count && sp_space_find(&moved->ambiguous, address)) ||
	       (moved->ended_unchecked && may_move_code(moved));
}

static void note_file(struct sp_process *process, const struct sp_file *file)
{
	struct sp_moved_code *moved = &process->moved;

	moved->imports_mremap |= file->linking.imports_mremap;
	if (file->may_be_copy)
		moved->has_written_code = true;
	else if (!moved->has_plugins)
		moved->has_plugins = sp_is_plugin(process, file);
	moved->revision += moved->ended_unchecked;
}

static void watch(struct sp_processes *processes, const struct sp_moved_code *moved)
{
	if (may_move_code(moved) && sp_budget_allows(sp_work_budget(SP_CHECK_LISTING), SP_OPTIONAL))
		processes->watch_until = processes->replayed + WATCH_TIME;
}

/* Under overlayfs, perf and /proc may give the inodes of different layers. */
static bool is_same_file(const struct sp_file *file, const struct sp_area *area)
{
	if (!area->inode || !file->inode)
		return !area->inode && !file->inode &&
		       file->public.anonymous == (strcmp(area->path, "[vdso]") != 0);
	return (uint32_t)file->inode == (uint32_t)area->inode ||
	       (file->device != area->device && sp_file_has_path(file, area->path));
}

static bool agrees(const struct stackpulse_mapping *known, const struct sp_area *area)
{
	return known && is_same_file(sp_file_of(known), area) &&
	       (!area->inode || known->start - known->offset == area->start - area->offset);
}

static void put(struct check *check, const struct stackpulse_mapping *mapping)
{
	check->failed |= !sp_space_insert(&check->process->space, mapping);
	check->moved->revision++;
}

/* Nothing tells when the other code left, so no sample from before the listing is named there. */
static void replace(struct check *check, const struct stackpulse_mapping *mapping)
{
	struct sp_moved_code *moved = check->moved;

	if (sp_space_overlaps(&check->process->space, mapping->start, mapping->end)) {
		check->failed |= !sp_space_insert(&moved->ambiguous, mapping);
		moved->ambiguous_until = moved->listing.ended;
	}
	check->failed |= !sp_space_remove(&moved->copies, mapping->start, mapping->end);
	put(check, mapping);
}

static enum sp_text_match compare_text(struct check *check, struct stackpulse_mapping *text,
				       enum sp_urgency urgency)
{
	struct sp_budget *budget = sp_work_budget(SP_CHECK_COMPARING);
	enum sp_text_match match;
	struct sp_memory memory;

	if (check->moved->copies.count >= MAX_COPIES || !sp_budget_begin(budget, urgency))
		return SP_TEXT_UNREADABLE;
	sp_memory_open(&memory, check->moved->listing.tid);
	match = sp_text_compare(&memory, text);
	sp_memory_close(&memory);
	sp_budget_end(budget);
	check->compared_bytes += text->end - text->start;
	return match;
}

/* @cover lies where @loaded was. Returns where it left off. */
static uint64_t check_cover(struct check *check, struct stackpulse_mapping cover,
			    const struct stackpulse_mapping *loaded, bool is_known)
{
	struct sp_moved_code *moved = check->moved;
	bool was_copy = sp_space_piece(&moved->copies, cover.start, &cover.end);
	struct stackpulse_mapping text = sp_mapping_part(loaded, cover.start, cover.end);
	enum sp_text_match match;

	moved->is_covered = true;
	if ((was_copy || is_known) && !check->compares_all)
		return cover.end;
	match = compare_text(check, &text, was_copy ? SP_PRECAUTION : SP_NEEDED);
	cover.end = text.end;
	if (match == SP_TEXT_SAME && !was_copy) {
		check->failed |= !sp_space_insert(&moved->copies, &text);
		put(check, &text);
	} else if (was_copy ? match == SP_TEXT_DIFFERENT : !is_known) {
		replace(check, &cover);
	}
	return cover.end;
}

static void check_area(struct check *check, const struct sp_area *area)
{
	struct sp_process *process = check->process;
	struct sp_file *file = NULL;

	for (uint64_t at = area->start, end; at < area->end && !check->failed; at = end) {
		const struct stackpulse_mapping *known, *loaded = NULL;
		struct stackpulse_mapping found;
		bool is_known;

		end = area->end;
		known = sp_space_piece(&process->space, at, &end);
		is_known = agrees(known, area);
		if (is_known)
			file = sp_file_of(known);
		file = file
			       ?: sp_files_get(&check->processes->files, check->moved->listing.tid,
					       area);
		if (!file) {
			check->failed = true;
			return;
		}
		if (file->may_be_copy)
			loaded = sp_space_piece(&process->loaded, at, &end);
		found = sp_mapping_of(area, file);
		found = sp_mapping_part(&found, at, end);
		if (loaded)
			end = check_cover(check, found, loaded, is_known);
		else if (!is_known)
			replace(check, &found);
	}
}

static void plan_comparison(struct check *check, uint64_t now)
{
	struct sp_moved_code *moved = check->moved;
	uint64_t delay = FIRST_COMPARE_DELAY << MIN(moved->comparisons, MAX_COMPARE_SHIFT);

	moved->compare_at = now + MIN(delay, check->compared_bytes * COMPARE_NS_PER_BYTE);
	moved->comparisons++;
}

/* An area is compared once the replay has passed the last change to it. */
static void check_listing(struct sp_processes *processes, struct sp_process *process)
{
	struct sp_moved_code *moved = &process->moved;
	struct sp_listing *listing = &moved->listing;
	struct check check = { processes, process, moved, listing->began >= moved->compare_at,
			       0,	  false };
	size_t kept = 0;

	moved->next_reported_at = UINT64_MAX;
	for (size_t i = 0; i < listing->count; i++) {
		const struct sp_listed_area *listed = &listing->areas[i];

		if (listed->reported_at > processes->replayed) {
			moved->next_reported_at = MIN(moved->next_reported_at, listed->reported_at);
			listing->areas[kept++] = *listed;
			continue;
		}
		check_area(&check, &listed->area);
		free((char *)listed->area.path);
	}
	listing->count = kept;
	if (!kept)
		sp_listing_clear(listing);
	if (check.compared_bytes)
		plan_comparison(&check, listing->began);
	if (check.failed)
		sp_process_make_stale(processes, process);
}

static bool has_holes(const struct sp_space *space, const struct sp_listing *listing)
{
	size_t next = 0;

	for (size_t i = 0; i < space->count; i++) {
		const struct stackpulse_mapping *mapping = &space->mappings[i];

		while (next < listing->count && listing->areas[next].area.end <= mapping->start)
			next++;
		if (!mapping->file->anonymous &&
		    (next == listing->count || listing->areas[next].area.start > mapping->start))
			return true;
	}
	return false;
}

static void set_ended(struct sp_moved_code *moved, bool ended)
{
	moved->revision += ended != moved->ended_unchecked;
	moved->ended_unchecked = ended;
}

static bool has_paid_for_listing(const struct sp_moved_code *moved)
{
	return (size_t)moved->samples * LINES_PER_SAMPLE >=
	       moved->listing.lines * (moved->imports_mremap ? 1 : UNLIKELY_DISCOUNT);
}

/* A new program whose code has the size of all that it mapped has lost none. */
static bool is_as_loaded(const struct sp_process *process, uint64_t size)
{
	const struct sp_moved_code *moved = &process->moved;

	if (moved->code_size || moved->has_plugins || moved->has_written_code ||
	    moved->ambiguous.count)
		return false;
	for (size_t i = 0; i < process->space.count; i++)
		size -= process->space.mappings[i].end - process->space.mappings[i].start;
	return !size;
}

static void note_size(struct sp_process *process, uint64_t size)
{
	struct sp_moved_code *moved = &process->moved;

	if (!is_as_loaded(process, size))
		return;
	moved->code_size = size;
	moved->is_as_loaded = true;
	moved->listing.lines = MAX(moved->listing.lines, process->space.count * LINES_PER_FILE);
}

/* Code can only take the place of other code that was unmapped, which shows in their total size. */
static bool must_list(const struct sp_moved_code *moved, uint64_t size, uint64_t time)
{
	return moved->needs_listing || size != moved->code_size ||
	       (moved->is_covered && time >= moved->compare_at);
}

static bool should_list(const struct sp_moved_code *moved)
{
	return moved->has_holes || may_move_code(moved) || has_paid_for_listing(moved);
}

/* The module gives the size with each sample, which spares reading it from /proc. */
static bool check_by_sample(struct sp_process *process, uint64_t size, uint64_t time)
{
	struct sp_moved_code *moved = &process->moved;

	if (!size || moved->listing.count || moved->is_covered)
		return false;
	note_size(process, size);
	if (must_list(moved, size, time) || should_list(moved))
		return false;
	moved->verified_at = time;
	return true;
}

static void check_mappings(struct stackpulse *capture, struct sp_process *process)
{
	struct sp_budget *budget = sp_work_budget(SP_CHECK_LISTING);
	struct sp_moved_code *moved = &process->moved;
	uint64_t now = stackpulse_now(capture), size;
	bool is_needed;

	sp_listing_clear(&moved->listing);
	moved->checked_at = now;
	if (!sp_budget_begin(budget, SP_NEEDED))
		return;
	size = sp_procfs_code_size(process->leader_exited
					   ? sp_procfs_live_thread(process->public.pid)
					   : process->public.pid);
	sp_budget_end(budget);
	note_size(process, size);
	is_needed = must_list(moved, size, now);
	set_ended(moved, !size);
	if (!size)
		return;
	if (!is_needed && !should_list(moved)) {
		moved->verified_at = now;
		return;
	}
	if (!sp_budget_begin(budget, is_needed ? SP_NEEDED : SP_PRECAUTION))
		return;
	if (sp_listing_take(&moved->listing, capture, process->public.pid)) {
		moved->verified_at = now;
		moved->code_size = size;
		moved->samples = 0;
		moved->needs_listing = moved->is_covered = moved->is_as_loaded = false;
		moved->has_holes = has_holes(&process->space, &moved->listing);
		moved->next_reported_at = 0;
		moved->ambiguous_until = MIN(moved->ambiguous_until, moved->listing.ended);
	}
	set_ended(moved, moved->listing.image_ended);
	sp_budget_end(budget);
}

/* @size is that of its code at the time of the record in hand, or 0 if that is not known. */
static void catch_up(struct stackpulse *capture, struct sp_process *process, uint64_t size)
{
	uint64_t time = capture->processes.replayed;
	struct sp_moved_code *moved = &process->moved;

	if (process->stale || time < process->unreliable_until)
		return;
	if (moved->ambiguous.count && time > moved->ambiguous_until) {
		sp_space_clear(&moved->ambiguous);
		moved->revision++;
	}
	if (time > moved->checked_at && !check_by_sample(process, size, time))
		check_mappings(capture, process);
	if (moved->listing.count && time >= moved->next_reported_at)
		check_listing(&capture->processes, process);
}

/* Named targets make members of all the machine's processes. */
static bool is_likely_target(const struct sp_processes *processes, const struct sp_process *process)
{
	return !processes->follows_any || process->public.image;
}

static void on_map(struct stackpulse *capture, struct sp_process *process,
		   const struct sp_area *area)
{
	const struct stackpulse_mapping *mapping = sp_space_find(&process->space, area->start);
	struct sp_moved_code *moved = &process->moved;

	/* While it is still loading, the sum of its mappings goes on telling what size is right. */
	if (moved->is_as_loaded)
		moved->code_size = 0;
	/* Before the first check, any size is a change. */
	moved->needs_listing |= moved->code_size != 0;
	if (!sp_space_remove(&moved->copies, area->start, area->end) ||
	    !sp_space_remove(&moved->ambiguous, area->start, area->end))
		sp_process_make_stale(&capture->processes, process);
	if (!mapping)
		return;
	note_file(process, sp_file_of(mapping));
	if (is_likely_target(&capture->processes, process))
		watch(&capture->processes, moved);
	if (!sp_file_of(mapping)->may_be_copy ||
	    !sp_space_overlaps(&process->loaded, area->start, area->end))
		return;
	/* At once, since the process may be gone by the time of its samples. */
	moved->compare_at = moved->comparisons = 0;
	catch_up(capture, process, 0);
}

/* A shell forks all the time, and has no code to move. */
static bool was_checked_lately(const struct sp_moved_code *moved, uint64_t time)
{
	return !may_move_code(moved) && !moved->needs_listing && !moved->is_covered &&
	       !moved->listing.count && !moved->ambiguous.count &&
	       time < moved->verified_at + WATCH_TIME;
}

/* A child may be too brief to be looked at, so it should inherit mappings that are right. */
void sp_moved_code_before_change(struct stackpulse *capture, const struct sp_change *change)
{
	struct sp_process *parent;

	if (change->kind != SP_CHANGE_FORK || change->pid != change->tid)
		return;
	parent = sp_processes_find(&capture->processes, change->parent);
	if (parent && is_likely_target(&capture->processes, parent) &&
	    !was_checked_lately(&parent->moved, change->time)) {
		catch_up(capture, parent, 0);
		watch(&capture->processes, &parent->moved);
	}
}

void sp_moved_code_after_change(struct stackpulse *capture, const struct sp_change *change)
{
	struct sp_process *process;

	if (change->kind != SP_CHANGE_MAP)
		return;
	process = sp_processes_find(&capture->processes, change->pid);
	if (process && change->time >= process->scanned_at)
		on_map(capture, process, &change->area);
}

void sp_moved_code_on_scan(struct sp_process *process, size_t lines)
{
	process->moved.listing.lines = lines;
	for (size_t i = 0; i < process->space.count; i++)
		note_file(process, sp_file_of(&process->space.mappings[i]));
	for (size_t i = 0; i < process->loaded.count; i++)
		process->moved.imports_mremap |=
			sp_file_of(&process->loaded.mappings[i])->linking.imports_mremap;
}

/* Code that moves leaves its mapping, or ends another. The module sees that as it happens. */
static bool is_vouched_for(const struct sp_process *process,
			   const struct stackpulse_sample_record *record)
{
	const struct sp_shared_mappings *shared = &process->shared;
	const struct sp_moved_code *moved = &process->moved;

	return (record->flags & STACKPULSE_SAMPLE_MAPPINGS_HOLD) && shared->has_all_files &&
	       shared->was_taken && shared->layout == sp_process_layout(process) &&
	       shared->time < MIN(record->header.time, moved->verified_at) &&
	       !(moved->needs_listing || moved->has_holes || moved->is_covered ||
		 moved->listing.count || moved->ambiguous.count);
}

void sp_moved_code_on_sample(struct stackpulse *capture, struct sp_process *process,
			     const struct stackpulse_sample *sample)
{
	struct sp_moved_code *moved = &process->moved;
	const struct stackpulse_registers *registers = sample->registers;

	if (sample->record->user_state != STACKPULSE_USER_TAKEN)
		return;
	if (registers && registers->count) {
		/* The instruction pointer is the last register on both architectures. */
		const struct stackpulse_mapping *running = sp_space_find(
			&process->space, sample->register_values[registers->count - 1]);

		moved->needs_listing |= !running;
		if (running && sp_file_of(running)->may_be_copy && !moved->runs_written_code) {
			moved->runs_written_code = true;
			moved->revision++;
		}
	}
	if (is_vouched_for(process, sample->record))
		return;
	moved->samples++;
	/* Where samples are rare, few are at stake. */
	if (sample->record->header.time < moved->sampled_at + SP_WATCH_INTERVAL)
		watch(&capture->processes, moved);
	moved->sampled_at = sample->record->header.time;
	catch_up(capture, process, (uint64_t)sample->record->code_kib << 10);
}
