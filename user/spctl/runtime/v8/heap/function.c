// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "function.h"

#define OVERHEAD 256
#define MAX_TABLE_BYTES (256 << 10)
#define DEBUG_INFO_SCRIPT 24
#define INTERPRETER_DATA_BYTECODE 8

/* In a ScopeInfo, whose words are counted from after its map. */
#define SCOPE_LOCAL_COUNT 2
#define SCOPE_FIXED_WORDS 3
#define MAX_LISTED_NAMES 75 /* from so many locals on, one table has their names */

/* In the low bits of a function's flags. */
#define KIND_MASK 31
#define FIRST_CONSTRUCTOR 3
#define LAST_CONSTRUCTOR 6

/* A script's functions are numbered, and so are a heap's scripts. Neither number is used again. */
static uint64_t key_of(const struct v8_process *process, const struct v8_witness *witness)
{
	const int32_t number = v8_number(witness->flags);

	if (number < 0)
		return v8_key(witness->shared, witness->data);
	return v8_key((uint64_t)process->heap.tid << 32 | (uint32_t)number, witness->script_id);
}

static bool read_witness(struct v8_heap *heap, uint64_t pointer, struct v8_object *shared,
			 struct v8_object *script, struct v8_witness *witness)
{
	const struct v8_layout *layout = heap->layout;

	if (v8_read_object(heap, pointer, shared) != layout->types.shared ||
	    v8_read_object(heap, v8_word(shared, layout->shared_script), script) == V8_NO_TYPE)
		return false;
	*witness = (struct v8_witness){ .shared = pointer,
					.data = v8_word(shared, V8_SHARED_DATA),
					.flags = v8_word(shared, layout->shared_flags),
					.script = script->pointer,
					.script_id = v8_word(script, V8_SCRIPT_ID) };
	/* Up to version 11, a debugger's record takes the script's place. */
	if (script->type == layout->types.debug_info) {
		v8_read_object(heap, v8_word(script, DEBUG_INFO_SCRIPT), script);
		witness->script_id = v8_word(script, V8_SCRIPT_ID);
	}
	return (script->type == layout->types.script) == (v8_number(witness->flags) >= 0);
}

bool v8_read_bytecode(struct v8_heap *heap, uint64_t data, struct v8_object *bytecode)
{
	const struct v8_layout *layout = heap->layout;

	if (v8_read_object(heap, data, bytecode) == layout->types.code)
		v8_read_object(heap, v8_word(bytecode, layout->code_data), bytecode);
	if (bytecode->type == layout->types.interpreter_data)
		v8_read_object(heap, v8_word(bytecode, INTERPRETER_DATA_BYTECODE), bytecode);
	return bytecode->type == layout->types.bytecode;
}

GArray *v8_read_bytecode_spans(struct v8_heap *heap, const struct v8_object *bytecode)
{
	g_autoptr(GBytes) table = v8_read_bytes(
		heap, v8_word(bytecode, heap->layout->bytecode_positions), MAX_TABLE_BYTES);

	return v8_decode_positions(heap->layout, table);
}

/*
 * After its locals, a function's scope has the name, an index, and the name that V8 inferred. The
 * top level lacks the last. The function's extent comes next or, from version 13 on, much earlier.
 */
static char *read_scope(struct v8_heap *heap, const struct v8_object *scope, bool is_top_level,
			struct v8_function *function)
{
	const size_t first = heap->layout->scope_locals;
	const uint64_t locals =
		(uint32_t)v8_number(v8_word(scope, (1 + SCOPE_LOCAL_COUNT) * V8_WORD));
	const uint64_t after = 1 + first + locals + (locals < MAX_LISTED_NAMES ? locals : 1);
	uint64_t words[5];
	char *name;

	if (is_top_level)
		return g_strdup("");
	if (!v8_read(heap, words, scope->pointer - 1 + after * V8_WORD, sizeof(words)))
		return NULL;
	if (first > SCOPE_FIXED_WORDS)
		memcpy(words + 3, scope->bytes + (1 + SCOPE_FIXED_WORDS) * sizeof(*words),
		       2 * sizeof(*words));
	if (!v8_is_number(words[1]) || !v8_is_number(words[3]) || !v8_is_number(words[4]))
		return NULL;
	function->start = v8_number(words[3]);
	function->end = v8_number(words[4]);
	name = words[0] ? v8_read_text(heap, words[0]) : g_strdup("");
	if (!name || *name)
		return name;
	g_free(name);
	return v8_read_text(heap, words[2]) ?: g_strdup("");
}

/* As in a stack trace. That has no name for an anonymous function, but it has a line. */
static char *full_name(const struct v8_function *function, const char *name, uint64_t flags)
{
	const struct v8_script *script = function->script;
	const unsigned int kind = flags & KIND_MASK;
	const char *class;
	uint32_t line;

	if (!script)
		return g_strdup(name);
	if (!*name) {
		line = v8_number(flags) && function->start ? v8_script_line(script, function->start)
							   : 0;
		return line ? g_strdup_printf("<anonymous>:%u", line) : g_strdup("<anonymous>");
	}
	if (kind >= FIRST_CONSTRUCTOR && kind <= LAST_CONSTRUCTOR)
		return g_strconcat("new ", name, NULL);
	class = script->outline ? v8_outline_class(script->outline, function->start) : NULL;
	return class ? g_strconcat(class, ".", name, NULL) : g_strdup(name);
}

static char *read_name(struct v8_heap *heap, const struct v8_object *shared,
		       struct v8_function *function)
{
	const uint64_t pointer = v8_word(shared, heap->layout->shared_name);
	const uint64_t flags = v8_word(shared, heap->layout->shared_flags);
	g_autofree char *name = NULL;
	struct v8_object scope;

	if (!pointer)
		name = g_strdup("");
	else if (v8_read_object(heap, pointer, &scope) == heap->layout->types.scope)
		name = read_scope(heap, &scope, v8_number(flags) <= 0, function);
	else
		name = v8_read_text(heap, pointer);
	return name ? full_name(function, name, flags) : NULL;
}

static void note_bytecode(struct v8_process *process, struct v8_function *function, uint64_t data)
{
	struct v8_object bytecode;
	GArray *spans;

	if (!function->script || !v8_read_bytecode(&process->heap, data, &bytecode))
		return;
	function->bytecode = bytecode.pointer;
	function->bytecode_length = (uint32_t)v8_number(v8_word(&bytecode, V8_ARRAY_LENGTH));
	if (function->spans->len)
		return;
	spans = v8_read_bytecode_spans(&process->heap, &bytecode);
	if (v8_process_claim(process, 2 * sizeof(struct v8_span) * spans->len))
		g_array_append_vals(function->spans, spans->data, spans->len);
	g_array_unref(spans);
}

/* The collector changes these pointers as it moves what they lead to. */
static bool has_stayed(struct v8_heap *heap, const struct v8_object *shared)
{
	const struct v8_layout *layout = heap->layout;
	struct v8_object again;

	return v8_read_object(heap, shared->pointer, &again) == shared->type &&
	       !memcmp(again.bytes + layout->shared_name, shared->bytes + layout->shared_name,
		       V8_WORD) &&
	       v8_word(&again, layout->shared_script) == v8_word(shared, layout->shared_script);
}

static struct v8_function *add_function(struct v8_process *process, uint64_t key,
					const struct v8_object *shared,
					const struct v8_script *script)
{
	struct v8_function *function = g_new(struct v8_function, 1);

	*function = (struct v8_function){
		.key = key,
		.serial = v8_new_serial(),
		.script = script,
		.end = INT32_MAX,
		.spans = g_array_new(FALSE, FALSE, sizeof(struct v8_span)),
	};
	function->name = read_name(&process->heap, shared, function);
	if (!function->name || !has_stayed(&process->heap, shared) ||
	    !v8_process_claim(process, OVERHEAD + strlen(function->name))) {
		v8_function_free(function);
		return NULL;
	}
	g_ptr_array_add(process->all_functions, function);
	g_hash_table_add(process->functions, function);
	return function;
}

struct v8_function *v8_function_at(struct v8_process *process, uint64_t pointer)
{
	const uint64_t now_ns = v8_process_now(process);
	const struct v8_script *script = NULL;
	struct v8_object shared, script_object;
	struct v8_function *function;
	struct v8_witness seen;
	uint64_t key;

	if (!read_witness(&process->heap, pointer, &shared, &script_object, &seen) ||
	    (v8_number(seen.flags) >= 0 && !(script = v8_script_of(process, &script_object))))
		return NULL;
	key = key_of(process, &seen);
	function = g_hash_table_lookup(process->functions, &key);
	if (!function || function->script != script)
		function = add_function(process, key, &shared, script);
	if (!function)
		return NULL;
	note_bytecode(process, function, seen.data);
	/* What is left unread is tried again with the next sample. */
	if (sp_work_was_refused())
		return NULL;
	function->shared = pointer;
	function->looked_ns = now_ns;
	return function;
}

bool v8_function_is_witnessed(const struct v8_process *process, const struct v8_function *function,
			      const struct v8_witness *witness)
{
	return function->key == key_of(process, witness);
}

struct v8_function *v8_function_witnessed(struct v8_process *process,
					  const struct v8_witness *witness)
{
	const uint64_t key = key_of(process, witness);
	struct v8_function *known = g_hash_table_lookup(process->functions, &key), *found;

	if (G_LIKELY(known && known->shared == witness->shared))
		return known;
	found = v8_function_at(process, witness->shared);
	if (found && found->key == key)
		return found;
	/* It has moved again since the sample, or its process has ended. */
	process->missed_ns = process->sampled_ns;
	if (known && !sp_work_was_refused())
		known->shared = witness->shared;
	return known;
}

void v8_function_free(struct v8_function *function)
{
	g_array_unref(function->spans);
	g_free(function->name);
	g_free(function);
}

bool v8_function_has_bytecode(struct v8_process *process, struct v8_function *function,
			      uint64_t bytecode)
{
	if (function->bytecode != bytecode && function->looked_ns < process->sampled_ns) {
		function->looked_ns = v8_process_now(process);
		v8_function_at(process, function->shared);
	}
	return bytecode && function->bytecode == bytecode;
}

uint32_t v8_function_line(const struct v8_function *function, int32_t position)
{
	return function->script && position >= function->start && position <= function->end
		       ? v8_script_line(function->script, position)
		       : 0;
}
