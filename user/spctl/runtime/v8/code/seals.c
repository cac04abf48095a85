// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "seals.h"

#include "runtime/v8/heap/collector.h"
#include "common/host/words.h"

#define MAX_CODES ((SP_MAX_TARGET_WORDS - 1) / V8_SEALS)

struct renewal {
	struct v8_code *codes[MAX_CODES];
	uint64_t addresses[SP_MAX_TARGET_WORDS];
	size_t code_count, address_count;
};

bool v8_seals_hold(const struct v8_heap *heap, const struct v8_code *code)
{
	uint64_t words[V8_SEALS];

	return sp_read_target_words(heap->tid, words, code->seal_addresses, V8_SEALS) &&
	       !memcmp(words, code->seals, sizeof(words));
}

static void add(struct renewal *renewal, struct v8_code *code, uint64_t now_ns)
{
	code->renewed_ns = now_ns;
	renewal->codes[renewal->code_count++] = code;
	memcpy(renewal->addresses + renewal->address_count, code->seal_addresses,
	       sizeof(code->seal_addresses));
	renewal->address_count += V8_SEALS;
}

/* This is no more than a guess at what the walk will meet, so any frame pointer will do. */
static void add_callers(struct renewal *renewal, struct v8_process *process,
			const struct unwind_stack *stack, uint64_t fp, uint64_t now_ns)
{
	struct v8_frame_record record;

	for (; renewal->code_count < MAX_CODES &&
	       unwind_stack_copy(stack, fp, &record, sizeof(record)) && record.caller_fp > fp;
	     fp = record.caller_fp) {
		struct v8_code *code = v8_recent_code(process, record.return_address - 1);

		if (code && v8_code_needs_renewal(process, code))
			add(renewal, code, now_ns);
	}
}

void v8_renew_sightings(struct v8_process *process, struct v8_code *code,
			const struct unwind_stack *stack, uint64_t fp, bool is_leaf)
{
	struct v8_collector *collector = v8_collector(process);
	const bool counts =
		collector && collector->count_address && collector->read_ns < process->sampled_ns;
	const uint64_t now_ns = v8_process_now(process);
	uint64_t words[SP_MAX_TARGET_WORDS];
	struct renewal renewal;

	renewal.code_count = renewal.address_count = 0;
	if (counts)
		renewal.addresses[renewal.address_count++] = collector->count_address;
	add(&renewal, code, now_ns);
	add_callers(&renewal, process, stack, fp, now_ns);
	if (!sp_read_target_words(process->heap.tid, words, renewal.addresses,
				  renewal.address_count))
		return;
	if (counts)
		v8_collector_note(process, collector, words[0]);
	for (size_t i = 0; i < renewal.code_count; i++) {
		if (memcmp(words + counts + i * V8_SEALS, renewal.codes[i]->seals,
			   sizeof(code->seals)) != 0)
			continue;
		v8_code_note_sighting(renewal.codes[i], now_ns);
		if (!i || is_leaf)
			v8_code_note_alive(process, renewal.codes[i]);
	}
}
