// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "text.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define CHUNK (8 * SP_TEXT_BLOCK)
#define MAX_RUN (4 << 20)
/* Of a file without a build ID. */
#define MAX_SUPERSEDED_TEXT (SP_MAX_PAGE_STATES * SP_TEXT_BLOCK)

/* A copy need not have what shares the first and last page with the code. */
static bool is_same_block(const struct sp_file *file, uint64_t offset, const uint8_t *found,
			  const uint8_t *expected)
{
	const Elf64_Phdr *code = sp_load_segments_code(&file->segments, offset, SP_TEXT_BLOCK);
	uint64_t start, end;

	if (!code)
		return false;
	start = MAX(code->p_offset, offset) - offset;
	end = MIN(code->p_offset + code->p_filesz - offset, SP_TEXT_BLOCK);
	return start < end && !memcmp(found + start, expected + start, end - start);
}

static bool read_padded(int fd, uint8_t *to, uint64_t offset, size_t size)
{
	ssize_t length = pread(fd, to, size, (off_t)offset);

	if (length >= 0)
		memset(to + length, 0, size - length);
	return length >= 0;
}

enum sp_text_match sp_text_compare(const struct sp_memory *memory,
				   struct stackpulse_mapping *mapping)
{
	uint64_t size = MIN(mapping->end - mapping->start, MAX_RUN), done;
	const struct sp_file *file = sp_file_of(mapping);
	enum sp_text_match run = SP_TEXT_UNREADABLE;
	uint8_t found[CHUNK], expected[CHUNK];

	for (done = 0; done < size; done += SP_TEXT_BLOCK) {
		uint64_t offset = mapping->offset + done, at = done % CHUNK;
		size_t wanted = MIN(size - done, CHUNK);
		enum sp_text_match block;

		if (!at && !(sp_memory_read(memory, found, mapping->start + done, wanted) &&
			     read_padded(file->public.fd, expected, offset, wanted)))
			break;
		block = is_same_block(file, offset, found + at, expected + at) ? SP_TEXT_SAME
									       : SP_TEXT_DIFFERENT;
		if (done && block != run)
			break;
		run = block;
	}
	if (done)
		mapping->end = mapping->start + done;
	return run;
}

/* A private page may differ for other reasons, such as a breakpoint or a relocation. */
static bool shared_block_differs(const struct sp_memory *memory, uint64_t address,
				 const uint8_t *expected)
{
	uint8_t found[SP_TEXT_BLOCK];

	return sp_memory_read(memory, found, address, sizeof(found)) &&
	       memcmp(found, expected, sizeof(found)) != 0 &&
	       sp_memory_page_state(memory, address) == SP_PAGE_OF_FILE;
}

/* Only pages that are present are read, to leave the target's resident size alone. */
static bool resident_text_differs(const struct sp_memory *memory, int fd,
				  const struct sp_area *area)
{
	uint64_t size = MIN(area->end - area->start, MAX_SUPERSEDED_TEXT);
	const size_t page = getpagesize();
	enum sp_page_state states[SP_MAX_PAGE_STATES];
	uint8_t expected[SP_TEXT_BLOCK];

	sp_memory_page_states(memory, area->start, states, howmany(size, page));
	for (uint64_t at = 0; at < size; at += SP_TEXT_BLOCK)
		if (states[at / page] == SP_PAGE_OF_FILE &&
		    read_padded(fd, expected, area->offset + at, sizeof(expected)) &&
		    shared_block_differs(memory, area->start + at, expected))
			return true;
	return false;
}

static bool has_build_id(const uint8_t *first_block)
{
	static const struct {
		uint32_t type;
		char owner[4];
	} gnu = { NT_GNU_BUILD_ID, "GNU" }, go = { 4, "Go" };

	return memmem(first_block, SP_TEXT_BLOCK, &gnu, sizeof(gnu)) ||
	       memmem(first_block, SP_TEXT_BLOCK, &go, sizeof(go));
}

bool sp_text_is_superseded(uint32_t tid, const struct sp_file *file, const struct sp_area *area,
			   uint64_t header)
{
	uint8_t first[SP_TEXT_BLOCK];
	struct sp_memory memory;
	bool differs;

	if (!file->on_overlayfs || !read_padded(file->public.fd, first, 0, sizeof(first)))
		return false;
	sp_memory_open_with_pages(&memory, tid);
	differs = header && shared_block_differs(&memory, header, first);
	if (!differs && !(header && has_build_id(first)))
		differs = resident_text_differs(&memory, file->public.fd, area);
	sp_memory_close(&memory);
	return differs;
}
