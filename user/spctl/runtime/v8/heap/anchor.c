// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "anchor.h"

#define OVERHEAD 96

/* A function's bytecode, or the closure of a builtin that has a name, and so is a lasting one. */
struct anchor {
	uint64_t key;
	struct v8_function *function;
	struct v8_sighting sighting;
	uint64_t looked_ns;
};

static struct anchor *find(const struct v8_process *process, uint64_t pointer)
{
	return g_hash_table_lookup(process->anchors, &(uint64_t){ v8_key(pointer, 0) });
}

static struct v8_function *function_of_closure(struct v8_process *process, uint64_t pointer)
{
	const struct v8_layout *layout = process->heap.layout;
	struct v8_object closure;
	int32_t type = v8_read_object(&process->heap, pointer, &closure);

	return type >= layout->types.first_function && type <= layout->types.last_function
		       ? v8_function_at(process, v8_word(&closure, layout->function_shared))
		       : NULL;
}

static struct anchor *note(struct v8_process *process, uint64_t pointer,
			   struct v8_function *function, struct v8_sighting seen)
{
	struct anchor *anchor = find(process, pointer);

	if (!anchor) {
		if (!v8_process_claim(process, OVERHEAD))
			return NULL;
		anchor = g_new0(struct anchor, 1);
		anchor->key = v8_key(pointer, 0);
		g_hash_table_add(process->anchors, anchor);
	}
	if (anchor->function != function)
		anchor->sighting.first_ns = seen.first_ns;
	anchor->function = function;
	anchor->looked_ns = anchor->sighting.last_ns = seen.last_ns;
	return anchor;
}

/* What was read between @began_ns and now held before all later samples, and after all earlier. */
static struct anchor *note_read(struct v8_process *process, uint64_t pointer,
				struct v8_function *function, uint64_t began_ns)
{
	return note(process, pointer, function,
		    (struct v8_sighting){ v8_process_now(process), began_ns });
}

void v8_anchor_witnessed(struct v8_process *process, struct v8_function *function, uint64_t pointer)
{
	if (G_LIKELY(function->anchor == pointer) || !pointer)
		return;
	function->anchor = pointer;
	note(process, pointer, function,
	     (struct v8_sighting){ process->sampled_ns, process->sampled_ns });
}

/* Unlike v8_function_has_bytecode(), this takes nothing that was seen earlier for granted. */
static bool still_has(struct v8_process *process, struct v8_function *function, uint64_t bytecode)
{
	function->bytecode = 0;
	return v8_function_at(process, function->shared) == function &&
	       function->bytecode == bytecode;
}

static struct anchor *look(struct v8_process *process, struct anchor *known, uint64_t closure,
			   uint64_t bytecode)
{
	const uint64_t now_ns = v8_process_now(process);
	struct v8_function *function;

	if (known)
		known->looked_ns = now_ns;
	if (known && known->function->script && still_has(process, known->function, bytecode))
		return note_read(process, bytecode, known->function, now_ns);
	function = function_of_closure(process, closure);
	if (function && function->script && bytecode && still_has(process, function, bytecode))
		return note_read(process, bytecode, function, now_ns);
	if (function && !function->script && *function->name)
		return note_read(process, closure, function, now_ns);
	return known;
}

struct v8_function *v8_function_anchored(struct v8_process *process, uint64_t closure,
					 uint64_t bytecode, bool *is_sure)
{
	struct anchor *anchor = find(process, bytecode);

	if (!anchor || !anchor->function->script) {
		anchor = find(process, closure);
		anchor = anchor && !anchor->function->script ? anchor : NULL;
	}
	if (!anchor || anchor->looked_ns < process->sampled_ns)
		anchor = look(process, anchor, closure, bytecode);
	*is_sure = anchor && v8_sighting_covers(process, anchor->sighting);
	return anchor ? anchor->function : NULL;
}
