// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "script.h"

#define MAX_LENGTH (12 << 20)
#define MAX_OUTLINE_BYTES (8 << 20)
#define OVERHEAD 128

/* Stack traces prefer what a sourceURL comment says, and give modules as URLs. */
static char *read_path(struct v8_heap *heap, const struct v8_object *object)
{
	char *name = v8_read_text(heap, v8_word(object, heap->layout->script_url))
			     ?: v8_read_text(heap, v8_word(object, V8_SCRIPT_NAME));
	char *path = name && g_str_has_prefix(name, "file:///")
			     ? g_filename_from_uri(name, NULL, NULL)
			     : NULL;

	if (!path)
		return name ?: g_strdup("");
	g_free(name);
	return path;
}

static struct v8_outline *read_outline(struct v8_heap *heap, uint64_t source, int64_t length)
{
	struct sp_claim claim = sp_work_claim(SP_SHARE_GENERATED);
	g_autofree gunichar2 *text = NULL;
	struct v8_outline *outline = NULL;

	if (length > MAX_LENGTH || !sp_claim_grow(&claim, length * sizeof(*text)))
		return NULL;
	text = g_new(gunichar2, length + 1);
	if (v8_read_string(heap, source, text, length))
		outline = v8_outline_new(text, length, MAX_OUTLINE_BYTES);
	sp_claim_release(&claim);
	return outline;
}

/* If the collector has moved any of its strings meanwhile, it has changed these. */
static bool has_stayed(struct v8_heap *heap, const struct v8_object *object)
{
	const size_t fields[] = { V8_SCRIPT_SOURCE, V8_SCRIPT_NAME, V8_SCRIPT_ID,
				  heap->layout->script_url };
	struct v8_object again;

	if (v8_read_object(heap, object->pointer, &again) != object->type)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (v8_word(&again, fields[i]) != v8_word(object, fields[i]))
			return false;
	return true;
}

const struct v8_script *v8_script_of(struct v8_process *process, const struct v8_object *object)
{
	struct v8_heap *heap = &process->heap;
	const uint64_t key = v8_key(heap->tid, v8_word(object, V8_SCRIPT_ID));
	const uint64_t source = v8_word(object, V8_SCRIPT_SOURCE);
	struct v8_script *known = g_hash_table_lookup(process->scripts, &key), *script;

	if (known && known->pointer == object->pointer)
		return known;
	script = g_new(struct v8_script, 1);
	*script = (struct v8_script){
		.key = key,
		.pointer = object->pointer,
		.length = v8_string_length(heap, source),
		.path = read_path(heap, object),
		.line_offset = v8_number(v8_word(object, V8_SCRIPT_LINE_OFFSET)),
	};
	/* It has moved, unless the thread has several heaps, whose scripts are numbered alike. */
	if (known && known->length == script->length && !strcmp(known->path, script->path)) {
		known->pointer = object->pointer;
		v8_script_free(script);
		return known;
	}
	if (script->length >= 0)
		script->outline = read_outline(heap, source, script->length);
	if (script->length < 0 || !has_stayed(heap, object) ||
	    !v8_process_claim(process, OVERHEAD + strlen(script->path) +
					       (script->outline ? script->outline->memory : 0))) {
		v8_script_free(script);
		return NULL;
	}
	g_ptr_array_add(process->all_scripts, script);
	g_hash_table_add(process->scripts, script);
	return script;
}

void v8_script_free(struct v8_script *script)
{
	g_clear_pointer(&script->outline, v8_outline_free);
	g_free(script->path);
	g_free(script);
}

uint32_t v8_script_line(const struct v8_script *script, int32_t position)
{
	int64_t line;

	if (!script->outline || position < 0 || position > script->length)
		return 0;
	line = (int64_t)v8_outline_line(script->outline, position) + 1 + script->line_offset;
	return CLAMP(line, 0, INT32_MAX);
}
