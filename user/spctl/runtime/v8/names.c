// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "names.h"

#include "runtime/runtime.h"

#define MAX_DEPTH 64
#define NO_OFFSET INT32_MIN

void v8_names_init(struct v8_names *names, struct spool_writer *writer)
{
	frame_names_init(&names->stored, &runtime_v8, writer);
	memo_init(&names->by_offset);
	memo_init(&names->callers);
}

void v8_names_clear(struct v8_names *names)
{
	frame_names_clear(&names->stored);
	memo_release(&names->by_offset);
	memo_release(&names->callers);
}

static uint32_t intern(struct v8_names *names, struct v8_process *process,
		       const struct symbol_line *lines, size_t count)
{
	return frame_names_intern(&names->stored, &process->base.names_claim, lines, count);
}

uint32_t v8_frame_named(struct v8_names *names, struct v8_process *process, const char *name)
{
	return intern(names, process, &(struct symbol_line){ .function = name, .file = "" }, 1);
}

static struct symbol_line line_in(const struct v8_function *function, int32_t position)
{
	return (struct symbol_line){ .function = function->name,
				     .file = function->script ? function->script->path : "",
				     .number = v8_function_line(function, position) };
}

static uint32_t remember(struct v8_names *names, uint64_t print, uint32_t id)
{
	if (id)
		memo_note(&names->by_offset, print, id);
	return id;
}

uint32_t v8_frame_in_bytecode(struct v8_names *names, struct v8_process *process,
			      const struct v8_function *function, int32_t offset)
{
	/* Its table may be read later. */
	const uint64_t print =
		v8_key(function->serial, (uint32_t)(function->spans->len ? offset : NO_OFFSET));
	const uint32_t id = memo_recall(&names->by_offset, print);
	struct symbol_line line;

	if (G_LIKELY(id))
		return id;
	line = line_in(function, v8_place_at(function->spans, offset).position);
	return remember(names, print, intern(names, process, &line, 1));
}

uint32_t v8_frame_of_function(struct v8_names *names, struct v8_process *process,
			      const struct v8_function *function)
{
	return v8_frame_in_bytecode(names, process, function, NO_OFFSET);
}

/* Returns how many there are, or 0. */
static size_t find_lines(const struct v8_code *code, struct v8_place place,
			 struct symbol_line lines[MAX_DEPTH])
{
	for (size_t count = 0; count < MAX_DEPTH; count++) {
		const struct v8_inlining *inlining;

		if (place.inlining == V8_NOT_INLINED) {
			lines[count] = line_in(code->function, place.position);
			return count + 1;
		}
		if ((uint32_t)place.inlining >= code->inlinings->len)
			break;
		inlining = &g_array_index(code->inlinings, struct v8_inlining, place.inlining);
		lines[count] = line_in(inlining->function, place.position);
		place = inlining->call;
	}
	return 0;
}

uint32_t v8_frame_in_code(struct v8_names *names, struct v8_process *process,
			  const struct v8_code *code, uint32_t offset)
{
	const uint64_t print = v8_key(code->serial, offset);
	const uint32_t id = memo_recall(&names->by_offset, print);
	struct symbol_line lines[MAX_DEPTH];
	struct v8_place place;
	size_t count;

	if (G_LIKELY(id))
		return id;
	place = v8_place_at(code->spans, offset);
	count = place.position == V8_NO_POSITION && place.inlining == V8_NOT_INLINED
			? 0
			: find_lines(code, place, lines);
	return count ? remember(names, print, intern(names, process, lines, count)) : 0;
}
