// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "code.h"

#include "base/tree.h"
#include "common/clock.h"
#include "optimized.h"
#include "seals.h"

#define ALIGNMENT 32
#define FIRST_SEARCH 4096
#define SEARCH_STEP (32 << 10)
#define MAX_CODE_SIZE (1 << 20)
#define MAX_CANDIDATES 256
#define MAX_TABLE_BYTES (256 << 10)
#define OVERHEAD 384
#define FOREIGN_BLOCK_BITS 16
#define FOREIGN_MISSES 4
#define FOREIGN_PATIENCE_NS (10 * NS_PER_SECOND)

#define KIND_MASK 15
#define STREAM_CODE 8

/* Whether @words, which lie at @address, begin the object that instructions follow. */
static bool read_header(struct v8_heap *heap, uint64_t address, const uint64_t *words,
			struct v8_object *code)
{
	const struct v8_layout *layout = heap->layout;

	if (!layout->has_streams)
		return v8_type_of_map(heap, words[0]) == layout->types.code &&
		       v8_read_object(heap, address + 1, code) == layout->types.code;
	return v8_read_object(heap, words[STREAM_CODE / V8_WORD], code) == layout->types.code &&
	       v8_word(code, layout->code_start) == address + layout->header_size;
}

/* Returns where the last instructions at or before @address begin, or 0. */
static uint64_t search_back(struct v8_heap *heap, uint64_t lowest, uint64_t address,
			    struct v8_object *code)
{
	const uint64_t header_size = heap->layout->header_size;
	uint64_t words[SEARCH_STEP / V8_WORD];
	uint64_t end = address - address % ALIGNMENT - header_size + ALIGNMENT;
	unsigned int candidates = 0;

	lowest = MAX(lowest, address - MIN(address, MAX_CODE_SIZE));
	for (size_t step = FIRST_SEARCH; end >= lowest + ALIGNMENT; step = SEARCH_STEP) {
		const size_t size = MIN(step, (end - lowest) / ALIGNMENT * ALIGNMENT);

		end -= size;
		if (!v8_read(heap, words, end, size))
			return 0;
		for (size_t at = size; at && candidates < MAX_CANDIDATES;) {
			const uint64_t *header = words + (at -= ALIGNMENT) / V8_WORD;

			if (!v8_is_pointer(header[0]) || !v8_is_pointer(header[1]))
				continue;
			if (read_header(heap, end + at, header, code))
				return end + at + header_size;
			candidates++;
		}
	}
	return 0;
}

static void seal(struct v8_code *code, size_t index, const struct v8_object *object, size_t offset)
{
	code->seal_addresses[index] = object->pointer - 1 + offset;
	code->seals[index] = v8_word(object, offset);
}

static bool read_baseline(struct v8_heap *heap, struct v8_code *code, uint64_t data, GBytes *table)
{
	g_autoptr(GArray) of_bytecode = NULL;
	g_autoptr(GBytes) bytes = NULL;
	struct v8_object bytecode;
	uint8_t *copy;
	size_t length;

	if (!table || !v8_read_bytecode(heap, data, &bytecode))
		return false;
	length = MIN((uint32_t)v8_number(v8_word(&bytecode, V8_ARRAY_LENGTH)), MAX_TABLE_BYTES);
	copy = g_malloc(length);
	bytes = g_bytes_new_take(copy, length);
	if (!v8_read(heap, copy, bytecode.pointer - 1 + heap->layout->bytecode_start, length))
		return false;
	of_bytecode = v8_read_bytecode_spans(heap, &bytecode);
	code->spans = v8_decode_baseline(heap->layout, table, bytes, of_bytecode);
	return true;
}

static bool read_optimized(struct v8_process *process, struct v8_code *code,
			   const struct v8_object *object, GBytes *table)
{
	const struct v8_layout *layout = process->heap.layout;
	struct v8_object deopt;

	if (v8_read_object(&process->heap, v8_word(object, layout->code_data), &deopt) ==
		    V8_NO_TYPE ||
	    !v8_read_optimized(process, code, object, &deopt, table))
		return false;
	/* Each optimisation has a number of its own. */
	seal(code, 2, &deopt, V8_ARRAY_DATA + (size_t)layout->deopt_id * V8_WORD);
	code->digest = v8_key(code->digest, v8_key(code->function->serial, code->seals[2]));
	return true;
}

static bool read_contents(struct v8_process *process, struct v8_code *code,
			  const struct v8_object *object)
{
	struct v8_heap *heap = &process->heap;
	const struct v8_layout *layout = heap->layout;
	const int32_t kind = (int32_t)(v8_half(object, layout->code_flags) & KIND_MASK);
	const uint64_t data = v8_word(object, layout->code_data);
	g_autoptr(GBytes) table = NULL;

	code->seal_addresses[0] =
		code->start - layout->header_size + layout->has_streams * STREAM_CODE;
	code->seals[0] = layout->has_streams ? object->pointer : v8_word(object, 0);
	seal(code, 1, object, layout->code_data);
	seal(code, 2, object, layout->code_size);
	code->digest = v8_key(code->start, code->end << 4 | kind);
	if (kind < layout->baseline_kind) {
		code->kind = kind == layout->regexp_kind ? V8_CODE_REGEXP : V8_CODE_STUB;
		return true;
	}
	table = v8_read_bytes(heap, v8_word(object, layout->code_positions), MAX_TABLE_BYTES);
	code->kind = kind == layout->baseline_kind ? V8_CODE_BASELINE : V8_CODE_OPTIMIZED;
	if (code->kind == V8_CODE_OPTIMIZED)
		return read_optimized(process, code, object, table);
	if (!read_baseline(heap, code, data, table))
		return false;
	code->digest = hash_bytes(v8_key(0, 0), code->digest, code->spans->data,
				  code->spans->len * sizeof(struct v8_span));
	return true;
}

/* Sets @is_foreign if no code at all comes before @address. */
static struct v8_code *read_code(struct v8_process *process, uint64_t lowest, uint64_t address,
				 bool *is_foreign)
{
	struct v8_object object;
	const uint64_t start = search_back(&process->heap, lowest, address, &object);
	const uint32_t size = start ? v8_half(&object, process->heap.layout->code_size) : 0;
	struct v8_code *code;

	*is_foreign = !start && !sp_work_was_refused();
	if (address - start >= size || size > MAX_CODE_SIZE)
		return NULL;
	code = g_new(struct v8_code, 1);
	*code = (struct v8_code){
		.start = start,
		.end = start + size,
		.inlinings = g_array_new(FALSE, FALSE, sizeof(struct v8_inlining)),
		.lazy_returns = g_array_new(FALSE, FALSE, sizeof(int32_t)),
	};
	if (!read_contents(process, code, &object) || !v8_seals_hold(&process->heap, code)) {
		v8_code_free(code);
		return NULL;
	}
	code->memory =
		OVERHEAD + 2 * (code->inlinings->len * sizeof(struct v8_inlining) +
				code->lazy_returns->len * sizeof(int32_t) +
				(code->spans ? code->spans->len : 0) * sizeof(struct v8_span));
	return code;
}

void v8_code_free(struct v8_code *code)
{
	g_clear_pointer(&code->spans, g_array_unref);
	g_array_unref(code->inlinings);
	g_array_unref(code->lazy_returns);
	g_free(code->instructions);
	g_free(code);
}

void v8_code_discard(struct v8_process *process, struct v8_code *code)
{
	memset(process->recent_code, 0, sizeof(process->recent_code));
	v8_process_unclaim(process, code->memory);
	g_tree_remove(process->codes, code);
}

/* Takes @code, and returns it or NULL. */
static struct v8_code *insert(struct v8_process *process, struct v8_code *code)
{
	const struct v8_collector *collector;
	struct v8_code *old;

	while ((old = tree_first_after(process->codes, code->start)) && old->start < code->end)
		v8_code_discard(process, old);
	if (!v8_process_claim(process, code->memory)) {
		v8_code_free(code);
		return NULL;
	}
	code->serial = v8_new_serial();
	collector = v8_collector_read(process, code->start);
	code->first_count = collector ? collector->count : V8_NO_COUNT;
	code->sighting.first_ns = v8_process_now(process);
	/* While new code and collections both come, each may spoil the other's batch. */
	if (collector && collector->count &&
	    code->sighting.first_ns - collector->since_ns < NS_PER_SECOND)
		process->missed_ns = code->sighting.first_ns;
	g_tree_insert(process->codes, code, code);
	return code;
}

static void note_miss(struct v8_foreign_block *foreign, uint64_t block, uint64_t now_ns)
{
	foreign->misses = foreign->number == block ? foreign->misses + 1 : 1;
	foreign->number = block;
	foreign->until_ns = now_ns + (foreign->misses > FOREIGN_MISSES ? FOREIGN_PATIENCE_NS : 0);
}

static struct v8_code *look(struct v8_process *process, struct v8_code *known, uint64_t lowest,
			    uint64_t address)
{
	const uint64_t now_ns = v8_process_now(process), block = address >> FOREIGN_BLOCK_BITS;
	struct v8_foreign_block *foreign = &process->foreign[block % V8_FOREIGN_BLOCKS];
	struct v8_code *code = known;
	bool is_foreign = false;

	if (!known && foreign->number == block && process->sampled_ns < foreign->until_ns)
		return NULL;
	if (!known || !v8_seals_hold(&process->heap, known))
		code = read_code(process, lowest, address, &is_foreign);
	if (code && known && code != known && code->digest == known->digest) {
		memcpy(known->seal_addresses, code->seal_addresses, sizeof(code->seal_addresses));
		memcpy(known->seals, code->seals, sizeof(code->seals));
		v8_code_free(code);
		code = known;
	}
	if (!known && is_foreign)
		note_miss(foreign, block, now_ns);
	if (known ? code != known : !code && (!is_foreign || foreign->misses <= FOREIGN_MISSES))
		process->missed_ns = now_ns;
	if (!code) {
		if (known && !sp_work_was_refused())
			known->looked_ns = now_ns;
		return known;
	}
	if (foreign->number == block)
		foreign->misses = 0;
	v8_code_note_sighting(code, now_ns);
	v8_code_note_alive(process, code);
	return code == known ? code : insert(process, code);
}

struct v8_code *v8_known_code(struct v8_process *process, uint64_t address)
{
	struct v8_code *code = v8_recent_code(process, address);

	if (G_LIKELY(code))
		return code;
	code = tree_first_after(process->codes, address);
	if (!code || address < code->start)
		return NULL;
	return *v8_recent_slot(process, address) = code;
}

struct v8_code *v8_find_code(struct v8_process *process, const struct stackpulse_mapping *mapping,
			     uint64_t address)
{
	struct v8_code *code = v8_known_code(process, address);

	return code && !v8_code_is_stale(process, code)
		       ? code
		       : look(process, code, mapping->start, address);
}

bool v8_code_is_certain(struct v8_process *process, const struct v8_code *code, bool is_witnessed)
{
	const uint64_t sampled_ns = process->sampled_ns;

	if (sampled_ns < code->sighting.first_ns)
		return code->first_count == v8_collector_settled(v8_collector(process), sampled_ns);
	return sampled_ns <= code->sighting.last_ns ||
	       (is_witnessed && process->heap.tid == code->last_tid &&
		process->sampled_count == code->last_count);
}

static ssize_t read_instructions(void *data, void *bytes, size_t size, uint64_t address)
{
	const struct v8_code *code = data;
	const uint64_t from = MAX(address, code->start), to = MIN(address + size, code->end);

	if (from >= to)
		return 0;
	memcpy((uint8_t *)bytes + (from - address), code->instructions + (from - code->start),
	       to - from);
	return (ssize_t)(to - address);
}

bool v8_code_text(struct v8_process *process, struct v8_code *code, struct unwind_text *text)
{
	const size_t size = code->end - code->start;

	if (!code->instructions) {
		g_autofree uint8_t *copy = g_malloc(size);

		if (!v8_read(&process->heap, copy, code->start, size) ||
		    !v8_seals_hold(&process->heap, code) || !v8_process_claim(process, size))
			return false;
		code->instructions = g_steal_pointer(&copy);
		code->memory += size;
	}
	text->read = read_instructions;
	text->data = code;
	text->start = code->start;
	text->end = code->end;
	text->block_start = text->block_size = 0;
	return true;
}
