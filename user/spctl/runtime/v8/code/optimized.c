// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "optimized.h"

#include "translation.h"

#define MAX_INLININGS 1024
#define MAX_TRANSLATED_INLININGS 16384
#define MAX_EXITS 16384
#define MAX_TABLE_BYTES (512 << 10)
#define WRAPPED_SHARED 8
#define WEAK_BIT 2ULL
#define EXIT_SIZE 4

/* Deoptimisation data begins with the first, and has the others after the inlinings. */
enum {
	DEOPT_TRANSLATIONS,
	DEOPT_EXITS_START,
	DEOPT_EAGER_COUNT,
	DEOPT_LAZY_COUNT,
	DEOPT_FIRST_EXIT,
};

struct stored_exit {
	uint64_t bytecode_offset, translation, offset;
};

struct stored_inlining {
	uint64_t call;
	int32_t literal; /* -1 for the code's own function */
	int32_t padding;
};

struct reading {
	struct v8_process *process;
	struct v8_code *code;
	const struct v8_object *deopt;
	GHashTable *literals; /* the functions among them, by index */
	uint32_t eager_count, lazy_count;
};

static uint64_t element_address(uint64_t array, uint64_t index)
{
	return array - 1 + V8_ARRAY_DATA + index * V8_WORD;
}

static const struct v8_function *read_function(struct v8_process *process, uint64_t pointer)
{
	const int32_t wrapper_type = process->heap.layout->types.shared_wrapper;
	struct v8_object wrapper;

	if (wrapper_type && v8_read_object(&process->heap, pointer, &wrapper) == wrapper_type)
		pointer = v8_word(&wrapper, WRAPPED_SHARED);
	return v8_function_at(process, pointer);
}

static const struct v8_function *literal_at(struct reading *reading, uint32_t index)
{
	struct v8_heap *heap = &reading->process->heap;
	const uint64_t literals = v8_element(reading->deopt, heap->layout->deopt_literals);
	struct v8_function *function =
		g_hash_table_lookup(reading->literals, GUINT_TO_POINTER(index));
	uint64_t literal;

	if (!function &&
	    v8_read(heap, &literal, element_address(literals, index), sizeof(literal))) {
		function = v8_function_at(reading->process, literal & ~WEAK_BIT);
		g_hash_table_insert(reading->literals, GUINT_TO_POINTER(index), function);
	}
	return function;
}

static bool read_inlinings(struct reading *reading)
{
	struct v8_heap *heap = &reading->process->heap;
	g_autoptr(GBytes) table =
		v8_read_bytes(heap, v8_element(reading->deopt, heap->layout->deopt_inlinings),
			      MAX_INLININGS * sizeof(struct stored_inlining));
	size_t size = 0;
	const struct stored_inlining *stored = table ? g_bytes_get_data(table, &size) : NULL;

	for (size_t i = 0; i < size / sizeof(*stored); i++) {
		const struct v8_inlining inlining = {
			stored[i].literal < 0 ? reading->code->function
					      : literal_at(reading, stored[i].literal),
			v8_unpack_place(stored[i].call)
		};

		if (!inlining.function)
			return false;
		g_array_append_val(reading->code->inlinings, inlining);
	}
	return table;
}

static size_t size_for(uint32_t value)
{
	return (g_bit_storage(value) + 7) / 8;
}

static uint32_t number_at(const uint8_t *bytes, size_t size)
{
	uint32_t value = 0;

	memcpy(&value, bytes, size);
	return value;
}

/*
 * The table of safepoints follows the instructions. Its form depends on the compiler and version,
 * but for each call it has the return offset, the exit's number plus one, and the exit's offset
 * plus one. The last two are known, and they come in order.
 */
static void find_returns(struct reading *reading, size_t size)
{
	struct v8_code *code = reading->code;
	const size_t offset_size =
		size_for(code->lazy_exits_start + (reading->lazy_count - 1) * EXIT_SIZE + 1);
	const size_t number_size = size_for(reading->eager_count + reading->lazy_count);
	g_autofree uint8_t *table = g_malloc(size);

	if (!v8_read(&reading->process->heap, table, code->end, size))
		return;
	for (size_t at = 0; at + 2 * offset_size + number_size <= size; at++) {
		const uint32_t exit = code->lazy_returns->len;
		const uint32_t offset = number_at(table + at, offset_size);

		if (exit < reading->lazy_count && offset && offset <= code->exits_start &&
		    number_at(table + at + offset_size, number_size) ==
			    reading->eager_count + exit + 1 &&
		    number_at(table + at + offset_size + number_size, offset_size) ==
			    code->lazy_exits_start + exit * EXIT_SIZE + 1)
			g_array_append_val(code->lazy_returns, offset);
	}
}

static void read_exits(struct reading *reading, size_t metadata_size)
{
	const struct v8_object *deopt = reading->deopt;
	const size_t base = reading->process->heap.layout->deopt_inlinings;
	struct v8_code *code = reading->code;

	reading->eager_count = v8_number(v8_element(deopt, base + DEOPT_EAGER_COUNT));
	reading->lazy_count = v8_number(v8_element(deopt, base + DEOPT_LAZY_COUNT));
	code->exits_start = v8_number(v8_element(deopt, base + DEOPT_EXITS_START));
	code->lazy_exits_start = code->exits_start + reading->eager_count * EXIT_SIZE;
	if (reading->eager_count <= MAX_EXITS && reading->lazy_count - 1 < MAX_EXITS &&
	    metadata_size <= MAX_TABLE_BYTES)
		find_returns(reading, metadata_size);
}

/* Describes the call that returns to @offset as the table of positions would have. */
static void add_call(struct reading *reading, const struct v8_translated_frame *frames,
		     size_t count, int32_t offset)
{
	const struct v8_span after = { offset, { V8_NO_POSITION, V8_NOT_INLINED } };
	struct v8_span call = { offset - 1, after.place };
	struct v8_code *code = reading->code;

	for (size_t i = 0; i < count; i++) {
		const struct v8_inlining inlining = { literal_at(reading, frames[i].literal),
						      call.place };

		if (!inlining.function || (!i && inlining.function != code->function))
			return;
		if (i) {
			call.place.inlining = (int32_t)code->inlinings->len;
			g_array_append_val(code->inlinings, inlining);
		}
		call.place.position =
			v8_place_at(inlining.function->spans, frames[i].bytecode_offset).position;
	}
	g_array_append_val(code->spans, call);
	g_array_append_val(code->spans, after);
}

static void translate_calls(struct reading *reading)
{
	struct v8_heap *heap = &reading->process->heap;
	const GArray *returns = reading->code->lazy_returns;
	const size_t first =
		heap->layout->deopt_inlinings + DEOPT_FIRST_EXIT + 3UL * reading->eager_count;
	g_autofree struct stored_exit *exits = g_new(struct stored_exit, returns->len);
	g_autoptr(GBytes) table = v8_read_bytes(
		heap, v8_element(reading->deopt, DEOPT_TRANSLATIONS), MAX_TABLE_BYTES);
	struct v8_translated_frame frames[V8_MAX_INLINED];

	if (!table || !v8_read(heap, exits, element_address(reading->deopt->pointer, first),
			       returns->len * sizeof(*exits)))
		return;
	for (size_t i = 0; i < returns->len && sp_work_allowed() &&
			   reading->code->inlinings->len < MAX_TRANSLATED_INLININGS;
	     i++)
		add_call(reading, frames,
			 v8_decode_translation(g_bytes_get_data(table, NULL),
					       g_bytes_get_size(table),
					       (uint32_t)v8_number(exits[i].translation), frames),
			 g_array_index(returns, int32_t, i));
}

bool v8_read_optimized(struct v8_process *process, struct v8_code *code,
		       const struct v8_object *object, const struct v8_object *deopt,
		       GBytes *positions)
{
	const struct v8_layout *layout = process->heap.layout;
	g_autoptr(GHashTable) literals = g_hash_table_new(NULL, NULL);
	struct reading reading = {
		.process = process, .code = code, .deopt = deopt, .literals = literals
	};

	code->function = read_function(process, v8_element(deopt, layout->deopt_shared));
	if (!code->function || !read_inlinings(&reading))
		return false;
	code->spans = v8_decode_positions(layout, positions);
	read_exits(&reading, v8_half(object, layout->code_size + sizeof(uint32_t)));
	if (!code->spans->len && code->lazy_returns->len && v8_knows_translations(layout))
		translate_calls(&reading);
	return true;
}

int64_t v8_optimized_offset(const struct v8_code *code, uint64_t pc, bool is_caller,
			    bool calls_script)
{
	const GArray *spans = code->spans;
	const uint64_t exit = (pc - code->start - code->lazy_exits_start) / EXIT_SIZE;
	const int64_t offset = (int64_t)(pc - code->start) - is_caller;

	if (is_caller && exit < code->lazy_returns->len)
		return g_array_index(code->lazy_returns, int32_t, exit) - 1;
	if (!spans->len || (code->exits_start && offset >= code->exits_start))
		return -1;
	/* The last span runs on through all that is out of line. */
	return calls_script || offset < g_array_index(spans, struct v8_span, spans->len - 1).offset
		       ? offset
		       : -1;
}
