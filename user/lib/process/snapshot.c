// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "snapshot.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/host/procfs.h"
#include "common/limits/quota.h"
#include "text.h"

/* Between a file's segments, where they are aligned for huge pages. */
#define MAX_GAP (4 << 20)
/* Comparisons with files, in one scan. */
#define MAX_TRIALS 256

struct scan {
	struct sp_snapshot *snapshot;
	struct sp_files *files;
	bool failed;

	/* The last private mapping of a file, and where that file's start is mapped, or 0. */
	struct sp_area neighbour;
	char neighbour_path[PATH_MAX];
	uint64_t header;
	/* The code since then that may be a copy. */
	uint64_t copy_start, copy_end;
	bool saw_copy;
	unsigned int trials;
};

/* Whether the first or last block that @text shares with other memory's code is its file's. */
static bool is_copied(struct scan *scan, const struct stackpulse_mapping *text)
{
	const struct sp_space *space = &scan->snapshot->space;
	bool same = false;

	for (size_t i = sp_space_search(space, text->start);
	     !same && i < space->count && space->mappings[i].start < text->end; i++) {
		const struct stackpulse_mapping *copy = &space->mappings[i];
		uint64_t start = MAX(copy->start, text->start), end = MIN(copy->end, text->end);
		struct stackpulse_mapping first =
			sp_mapping_part(text, start, start + SP_TEXT_BLOCK);
		struct stackpulse_mapping last = sp_mapping_part(text, end - SP_TEXT_BLOCK, end);
		struct sp_memory memory;

		if (!sp_file_of(copy)->may_be_copy || ++scan->trials > MAX_TRIALS)
			continue;
		sp_memory_open(&memory, scan->snapshot->tid);
		same = sp_text_compare(&memory, &first) == SP_TEXT_SAME ||
		       sp_text_compare(&memory, &last) == SP_TEXT_SAME;
		sp_memory_close(&memory);
	}
	return same;
}

static void try_bias(struct scan *scan, struct sp_file *file, uint64_t bias)
{
	uint64_t page = getpagesize();

	for (unsigned int i = 0; i < file->segments.count && !(bias % page); i++) {
		const Elf64_Phdr *segment = &file->segments.segment[i];
		const struct stackpulse_mapping text = {
			(bias + segment->p_vaddr) & -page,
			roundup(bias + segment->p_vaddr + segment->p_filesz, page),
			segment->p_offset & -page, &file->public
		};

		if ((segment->p_flags & PF_X) && text.start < text.end && is_copied(scan, &text))
			scan->failed |= !sp_space_insert(&scan->snapshot->loaded, &text);
	}
}

/* A file whose code was replaced by a copy still has its other segments around that. */
static void try_neighbour(struct scan *scan, const struct sp_area *area)
{
	struct sp_file *file = scan->trials < MAX_TRIALS
				       ? sp_files_get(scan->files, scan->snapshot->tid, area)
				       : NULL;

	for (unsigned int i = 0; file && !file->may_be_copy && i < file->segments.count; i++) {
		const Elf64_Phdr *segment = &file->segments.segment[i];

		/*
		 * Segments may share a page of the file, so more than one can fit. A gap between
		 * them is what is left of the first one's mapping.
		 */
		if (!i || (area->offset + getpagesize() > segment->p_offset &&
			   area->offset < segment->p_offset + segment->p_filesz))
			try_bias(scan, file, sp_load_bias(segment, area->start, area->offset));
	}
}

/* Its data may have been replaced as well, as libhugetlbfs does. */
static void try_executable(struct scan *scan)
{
	uint32_t tid = scan->snapshot->tid;
	uint64_t entry = sp_procfs_auxv(tid, AT_ENTRY);
	struct sp_file *file;

	if (!entry || sp_space_find(&scan->snapshot->loaded, entry))
		return;
	file = sp_files_get_executable(scan->files, tid);
	if (file)
		try_bias(scan, file, entry - file->segments.entry);
}

static bool add_code(struct scan *scan, const struct sp_area *area, uint64_t header)
{
	struct sp_snapshot *snapshot = scan->snapshot;
	struct sp_file *file = sp_files_get(scan->files, snapshot->tid, area);
	struct stackpulse_mapping mapping;

	if (file && sp_text_is_superseded(snapshot->tid, file, area, header))
		file = sp_files_get_superseded(scan->files, area);
	if (!file) {
		scan->failed = true;
		return false;
	}
	mapping = sp_mapping_of(area, file);
	scan->failed |= !sp_space_insert(&snapshot->space, &mapping) ||
			(!file->may_be_copy && !sp_space_insert(&snapshot->loaded, &mapping));
	return file->may_be_copy;
}

/* Each side of the code that may be a copy is tried, once all of it is in the space. */
static void end_copy(struct scan *scan, const struct sp_area *next)
{
	if (!scan->copy_end)
		return;
	if (scan->neighbour.inode && scan->copy_start - scan->neighbour.end <= MAX_GAP)
		try_neighbour(scan, &scan->neighbour);
	if (next && next->start - scan->copy_end <= MAX_GAP)
		try_neighbour(scan, next);
	scan->copy_start = scan->copy_end = 0;
}

static void scan_area(void *data, const struct sp_area *area)
{
	struct scan *scan = data;
	bool goes_on =
		area->inode == scan->neighbour.inode && area->device == scan->neighbour.device;
	uint64_t header = !area->offset ? area->start : goes_on ? scan->header : 0;

	scan->snapshot->lines++;
	if (area->executable && add_code(scan, area, header)) {
		scan->copy_start = scan->copy_start ?: area->start;
		scan->copy_end = area->end;
		scan->saw_copy = true;
	} else if (area->inode && !area->shared) {
		end_copy(scan, area);
		scan->header = header;
		scan->neighbour = *area;
		scan->neighbour.path = scan->neighbour_path;
		snprintf(scan->neighbour_path, sizeof(scan->neighbour_path), "%s", area->path);
	}
}

bool sp_snapshot_read_mappings(struct sp_snapshot *snapshot, struct sp_files *files)
{
	struct scan scan = { .snapshot = snapshot, .files = files };

	if (!sp_procfs_each_area(snapshot->tid, scan_area, &scan))
		return false;
	end_copy(&scan, NULL);
	scan.trials = 0;
	if (scan.saw_copy)
		try_executable(&scan);
	return !scan.failed && !sp_work_was_refused();
}

int sp_snapshot_take(struct sp_snapshot *snapshot, const struct sp_source *source,
		     struct sp_files *files, uint32_t pid)
{
	int err;

	*snapshot = (struct sp_snapshot){ 0 };
	err = sp_source_identify(source, pid, &snapshot->identity);
	if (err)
		return err == -ESRCH ? err : -EAGAIN;
	snapshot->tid = sp_procfs_live_thread(pid);
	snapshot->exe = sp_procfs_exe(snapshot->tid);
	if (!snapshot->exe)
		return sp_work_was_refused() ? -EAGAIN : -ESRCH;
	if (sp_snapshot_read_mappings(snapshot, files) &&
	    sp_source_is_current(source, &snapshot->identity))
		return 0;
	sp_snapshot_clear(snapshot);
	return -EAGAIN;
}

void sp_snapshot_clear(struct sp_snapshot *snapshot)
{
	sp_space_clear(&snapshot->space);
	sp_space_clear(&snapshot->loaded);
	free(snapshot->exe);
}
