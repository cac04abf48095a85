// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* No constant says where the count is, but it lies just before a list that is marked for dumps. */
#include "collector.h"

#include "common/interpreters.h"
#include "runtime/v8/process.h"

#define OVERHEAD 128
#define PAGE_SIZE_IN_HEAP (256 << 10)
/* From this version on, a page's second word leads to its description. */
#define FIRST_WITH_METADATA 12
#define DESCRIPTION_WORDS 12
#define HEAP_WORDS 384

/* A ring has the pages that were last unmapped, each XORed with a mark. It begins with page 0. */
#define MARK 0x1d1ed
#define REMEMBERED_PAGES 128

/* A part of v8::internal::Heap. */
struct stored_counts {
	uint32_t full, all, ineffective;
	uint64_t region; /* aligned to 4 GiB */
	uint32_t next_remembered;
	uint64_t remembered[REMEMBERED_PAGES];
};

struct v8_collector *v8_collector(struct v8_process *process)
{
	const uint32_t tid = process->heap.tid;
	struct v8_collector *collector = process->last_collector;
	uint64_t key;

	if (G_LIKELY(collector && collector->tid == tid))
		return collector;
	key = v8_key(tid, 0);
	collector = g_hash_table_lookup(process->collectors, &key);
	if (!collector && v8_process_claim(process, OVERHEAD)) {
		collector = g_new(struct v8_collector, 1);
		*collector = (struct v8_collector){ .key = key, .tid = tid };
		g_hash_table_add(process->collectors, collector);
	}
	return process->last_collector = collector;
}

static void settle(struct v8_collector *collector, uint32_t count)
{
	if (count == collector->settled)
		return;
	collector->settled = count;
	collector->settled_ns = collector->running_ns;
}

static void settle_by_readings(struct v8_collector *collector)
{
	if (collector->since_ns <= collector->running_ns &&
	    collector->running_ns <= collector->read_ns)
		settle(collector, collector->count);
}

void v8_collector_note(const struct v8_process *process, struct v8_collector *collector,
		       uint64_t word)
{
	const uint32_t count = (uint32_t)word;
	const uint64_t now_ns = v8_process_now(process);

	if (count != collector->count || !collector->read_ns)
		collector->since_ns = count ? now_ns : 0;
	collector->count = count;
	collector->read_ns = now_ns;
	settle_by_readings(collector);
}

void v8_collector_note_sample(struct v8_process *process, const struct stackpulse_sample *sample,
			      bool is_running)
{
	struct v8_collector *collector = v8_collector(process);

	process->sampled_count = V8_NO_COUNT;
	if (!collector)
		return;
	if (collector->count_address)
		sp_sample_watch_word(sample, collector->count_address, &process->sampled_count);
	if (!is_running)
		return;
	collector->running_ns = process->sampled_ns;
	if (process->sampled_count == V8_NO_COUNT)
		settle_by_readings(collector);
	else
		settle(collector, process->sampled_count);
}

static bool are_counts(const struct stored_counts *counts)
{
	const bool is_full = counts->remembered[REMEMBERED_PAGES - 1];

	if (counts->next_remembered >= REMEMBERED_PAGES || (uint32_t)counts->region ||
	    counts->ineffective > counts->full || counts->full > counts->all ||
	    (!is_full && counts->remembered[0] != MARK))
		return false;
	/* Another mark is for pages that were compacted. Only their lowest bits are the same. */
	for (size_t i = 0; i < REMEMBERED_PAGES; i++)
		if (is_full || i < counts->next_remembered
			    ? (counts->remembered[i] ^ MARK) % V8_WORD
			    : counts->remembered[i])
			return false;
	return true;
}

/* Returns 0 unless @candidate is the address of a heap. */
static uint64_t find_count(const struct v8_heap *heap, uint64_t candidate)
{
	uint64_t words[HEAP_WORDS];

	if (!v8_is_pointer(candidate + 1) || !v8_read(heap, words, candidate, sizeof(words)))
		return 0;
	for (size_t i = 0; i <= HEAP_WORDS - sizeof(struct stored_counts) / V8_WORD; i++) {
		struct stored_counts counts;

		memcpy(&counts, words + i, sizeof(counts));
		if (are_counts(&counts))
			return candidate + i * V8_WORD;
	}
	return 0;
}

/* One word of a page's description points to its heap. */
static bool find_heap(const struct v8_heap *heap, struct v8_collector *collector, uint64_t address)
{
	const uint64_t page = address - address % PAGE_SIZE_IN_HEAP;
	uint64_t words[DESCRIPTION_WORDS];

	if (!v8_read(heap, words, page, sizeof(words)) ||
	    (heap->layout->major >= FIRST_WITH_METADATA &&
	     !v8_read(heap, words, words[1], sizeof(words))))
		return false;
	for (size_t i = 0; i < DESCRIPTION_WORDS; i++)
		if (collector->heap && words[i] == collector->heap)
			return true;
	for (size_t i = 0; i < DESCRIPTION_WORDS; i++) {
		const uint64_t count_address =
			words[i] - page > PAGE_SIZE_IN_HEAP ? find_count(heap, words[i]) : 0;

		if (count_address) {
			collector->heap = words[i];
			collector->count_address = count_address;
			collector->read_ns = collector->settled_ns = collector->settled = 0;
			return true;
		}
	}
	return false;
}

const struct v8_collector *v8_collector_read(struct v8_process *process, uint64_t address)
{
	struct v8_collector *collector = v8_collector(process);
	uint64_t word;

	if (!collector || !find_heap(&process->heap, collector, address) ||
	    !v8_read(&process->heap, &word, collector->count_address, sizeof(word)))
		return NULL;
	v8_collector_note(process, collector, word);
	return collector;
}
