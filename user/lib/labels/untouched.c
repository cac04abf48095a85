// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "untouched.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/host/procfs.h"
#include "common/host/target_memory.h"
#include "lib/discover/label_search.h"
#include "lib/process/process.h"

/* Each adds up to 64 KiB to the resident size. Past them, constants come from the file alone. */
#define MAX_CONSTANT_PAGES 32
#define MAX_PREPARED_DATA (256 << 10)
/* A file's data lies next to its code, and a target could have thousands of mappings. */
#define NEIGHBOURS 16

struct place {
	struct sp_file *file;
	const Elf64_Phdr *segment;
	uint64_t at; /* from the segment's start */
};

/* Unmapping is not reported, so an unloaded file may seem to be there too; then neither counts. */
static bool find_place(const struct sp_space *loaded, uint64_t address, size_t size,
		       struct place *place)
{
	size_t next = sp_space_search(loaded, address), end = MIN(next + NEIGHBOURS, loaded->count);
	unsigned int found = 0;

	for (size_t i = next - MIN(next, NEIGHBOURS); i < end; i++) {
		struct sp_file *file = sp_file_starting_at(loaded, i);

		for (unsigned int j = 0; file && j < file->segments.count; j++) {
			const Elf64_Phdr *segment = &file->segments.segment[j];
			uint64_t at = address - sp_bias_of(&loaded->mappings[i]) - segment->p_vaddr;

			if (at >= segment->p_memsz || size > segment->p_memsz - at)
				continue;
			*place = (struct place){ file, segment, at };
			found++;
		}
	}
	return found == 1;
}

static bool read_place(const struct sp_past_memory *past, const struct place *place, uint8_t *to,
		       size_t size)
{
	const Elf64_Phdr *segment = place->segment;
	size_t stored = MIN(size, segment->p_filesz - MIN(place->at, segment->p_filesz));

	memset(to + stored, 0, size - stored);
	return (segment->p_flags & PF_R) &&
	       sp_file_blocks_read(&past->processes->untouched.blocks, place->file, to,
				   segment->p_offset + place->at, stored);
}

/* The byte at @address must fit too, since something else may be mapped there by now. */
static enum sp_page_history bring_in(const struct sp_past_memory *past, uint32_t pid,
				     uint64_t address, const struct place *place)
{
	uint8_t found, expected = 0;
	enum sp_page_state state;
	struct sp_memory memory;
	bool is_there;

	sp_memory_open_with_pages(&memory, sp_procfs_live_thread(pid));
	state = sp_memory_page_state(&memory, address);
	is_there = sp_memory_read(&memory, &found, address, sizeof(found));
	/* Memory that is shared can be written through another mapping. */
	if (!place && state == SP_PAGE_ABSENT)
		state = sp_memory_page_state(&memory, address) == SP_PAGE_PRIVATE ? SP_PAGE_ABSENT
										  : SP_PAGE_PRIVATE;
	sp_memory_close(&memory);
	if (!is_there)
		return SP_PAGE_NOT_SEEN;
	if ((state == SP_PAGE_ABSENT || (place && state == SP_PAGE_OF_FILE)) &&
	    (!place || read_place(past, place, &expected, sizeof(expected))) && found == expected)
		return SP_PAGE_UNWRITTEN;
	return SP_PAGE_MAYBE_WRITTEN;
}

static bool is_constant(const struct place *place)
{
	return place && !(place->segment->p_flags & PF_W);
}

/* Its next child inherits the page, and may be too brief to be looked at. */
static void bring_into_parent(const struct sp_past_memory *past, uint64_t address,
			      const struct place *place)
{
	const struct sp_process *parent = sp_processes_find(past->processes, past->process->parent);
	struct place there;

	/* After an exec, the child could otherwise name any address of a stranger's. */
	if (parent && !parent->stale && find_place(&parent->loaded, address, 1, &there) &&
	    there.segment == place->segment && there.at == place->at)
		bring_in(past, parent->public.pid, address, place);
}

/* Of the page with @address, which lies at @place if it is in a loaded file. */
static enum sp_page_history history_of(const struct sp_past_memory *past, uint64_t address,
				       const struct place *place)
{
	struct sp_process *process = past->process;
	uint64_t start = address & -(uint64_t)getpagesize(), image = process->public.image;
	struct sp_untouched *untouched = &past->processes->untouched;
	struct sp_untouched_page *page =
		&untouched
			 ->pages[((start + image) * 0x9e3779b97f4a7c15 >> 32) % SP_UNTOUCHED_PAGES];

	if (page->image == image && page->address == start && past->time < page->seen_at)
		return page->history;
	if ((is_constant(place) && process->labels.constant_pages >= MAX_CONSTANT_PAGES) ||
	    !sp_budget_begin(sp_work_budget(SP_CHECK_PAGES),
			     is_constant(place) ? SP_OPTIONAL : SP_NEEDED))
		return SP_PAGE_NOT_SEEN;
	process->labels.constant_pages += is_constant(place);
	page->history = bring_in(past, process->public.pid, address, place);
	if (place && !is_constant(place))
		bring_into_parent(past, address, place);
	page->image = image;
	page->address = start;
	page->seen_at = sp_clock_read(CLOCK_MONOTONIC) - past->processes->clock_offset;
	sp_budget_end(sp_work_budget(SP_CHECK_PAGES));
	return page->history;
}

bool sp_untouched_read(const struct sp_past_memory *past, void *to, uint64_t address, size_t size)
{
	uint64_t page = getpagesize();
	struct place place = { 0 };
	bool in_file, known;

	if (!past->process)
		return false;
	known = in_file = find_place(&past->process->loaded, address, size, &place);
	for (uint64_t done = 0; done < size; done += page - (address + done) % page) {
		const struct place part = { place.file, place.segment, place.at + done };
		enum sp_page_history history =
			history_of(past, address + done, in_file ? &part : NULL);

		known = known && (history == SP_PAGE_UNWRITTEN ||
				  (history == SP_PAGE_NOT_SEEN && is_constant(&place)));
	}
	return known && read_place(past, &place, to, size);
}

bool sp_untouched_was_zero(const struct sp_past_memory *past, uint64_t address)
{
	struct place place;

	return past->process && !(address % sizeof(uint64_t)) &&
	       !find_place(&past->process->loaded, address, sizeof(uint64_t), &place) &&
	       history_of(past, address, NULL) == SP_PAGE_UNWRITTEN;
}

void sp_untouched_prepare(uint32_t tid, const struct stackpulse_mapping *mapping)
{
	const struct sp_load_segments *segments = &sp_file_of(mapping)->segments;
	uint64_t left = MAX_PREPARED_DATA, page = getpagesize();
	struct sp_memory memory;
	uint8_t byte;

	if (!sp_budget_begin(sp_work_budget(SP_CHECK_PAGES), SP_OPTIONAL))
		return;
	sp_memory_open(&memory, tid);
	for (unsigned int i = 0; i < segments->count; i++) {
		const Elf64_Phdr *data = &segments->segment[i];
		uint64_t start = sp_bias_of(mapping) + data->p_vaddr;

		for (uint64_t at = 0; (data->p_flags & PF_W) && at < data->p_filesz && left >= page;
		     at += page, left -= page)
			sp_memory_read(&memory, &byte, start + at, sizeof(byte));
	}
	sp_memory_close(&memory);
	sp_budget_end(sp_work_budget(SP_CHECK_PAGES));
}
