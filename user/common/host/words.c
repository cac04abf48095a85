// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The kernel pins a page anew for each range, which costs more than copying all of that page. */
#include "words.h"

#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "common/limits/helper.h"

#define PAGE_BITS 12
#define WORD sizeof(uint64_t)
/* Of the bytes between the words, which are copied along with them. */
#define MAX_GAPS (48 << 10)
#define RECENT_PAGES 64

struct reading {
	uint32_t tid;
	bool done;
	size_t range_count, size;
	struct iovec ranges[SP_MAX_TARGET_WORDS];
	uint8_t bytes[SP_MAX_TARGET_WORDS * WORD + MAX_GAPS];
};

_Static_assert(sizeof(struct reading) <= SP_HELPER_JOB_SIZE, "a reading must fit a helper");
_Static_assert(SP_MAX_TARGET_WORDS <= UINT8_MAX + 1, "a range's index must fit a byte");

static void run_reading(void *job)
{
	struct reading *reading = job;
	struct iovec local = { reading->bytes, reading->size };

	reading->done = process_vm_readv(reading->tid, &local, 1, reading->ranges,
					 reading->range_count, 0) == (ssize_t)reading->size;
}

static bool widen(struct iovec *range, uint64_t address, size_t *room)
{
	const uint64_t old_start = (uint64_t)range->iov_base, start = MIN(old_start, address);
	const size_t size = MAX(old_start + range->iov_len, address + WORD) - start;

	if ((old_start ^ address) >> PAGE_BITS || size - range->iov_len > *room)
		return false;
	*room -= size - range->iov_len;
	*range = (struct iovec){ (void *)start, size };
	return true;
}

/* Covers the words with ranges, mostly one for each page. */
static void plan(struct reading *reading, const uint64_t *from, size_t count, uint8_t *range_of)
{
	uint8_t recent[RECENT_PAGES] = { 0 };
	size_t ranges = 0, room = MAX_GAPS;

	for (size_t i = 0; i < count; i++) {
		uint8_t *range = &recent[(from[i] >> PAGE_BITS) % RECENT_PAGES];

		if (!ranges || !widen(&reading->ranges[*range], from[i], &room)) {
			*range = ranges++;
			reading->ranges[*range] = (struct iovec){ (void *)from[i], WORD };
		}
		range_of[i] = *range;
	}
	reading->range_count = ranges;
}

bool sp_read_target_words(uint32_t tid, uint64_t *to, const uint64_t *from, size_t count)
{
	uint64_t biases[SP_MAX_TARGET_WORDS]; /* from an address to its place in the bytes */
	uint8_t range_of[SP_MAX_TARGET_WORDS];
	struct reading reading;

	if (count > SP_MAX_TARGET_WORDS)
		return false;
	reading.tid = tid;
	reading.size = 0;
	plan(&reading, from, count, range_of);
	for (size_t i = 0; i < reading.range_count; i++) {
		biases[i] = reading.size - (uint64_t)reading.ranges[i].iov_base;
		reading.size += reading.ranges[i].iov_len;
	}
	if (!sp_helper_run(run_reading, NULL, &reading,
			   offsetof(struct reading, bytes) + reading.size) ||
	    !reading.done)
		return false;
	for (size_t i = 0; i < count; i++)
		memcpy(&to[i], &reading.bytes[from[i] + biases[range_of[i]]], WORD);
	return true;
}
