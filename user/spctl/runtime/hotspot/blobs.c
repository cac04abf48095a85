// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "blobs.h"

#include <string.h>

#include "base/tree.h"

#define FREE_SEGMENT 0xff
#define MAX_HOPS 16384
#define MAX_TITLE 64
#define MAX_FRAME_SIZE (8 << 20)
#define WORD 8

static enum jvm_blob_kind kind_of(const char *title)
{
	static const struct {
		const char *pattern;
		enum jvm_blob_kind kind;
	} kinds[] = {
		{ "nmethod", JVM_BLOB_COMPILED },
		{ "native nmethod", JVM_BLOB_WRAPPER },
		{ "vtable chunks", JVM_BLOB_DISPATCH },
		{ "InlineCacheBuffer", JVM_BLOB_DISPATCH },
		{ "* adapters", JVM_BLOB_ADAPTER },
		{ "DeoptimizationBlob", JVM_BLOB_DEOPTIMISER },
		{ "UncommonTrapBlob", JVM_BLOB_DEOPTIMISER },
		{ "SafepointBlob", JVM_BLOB_POLL },
		{ "*continuation*", JVM_BLOB_CONTINUATION },
		{ "upcall_stub*", JVM_BLOB_UPCALL },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_pattern_match_simple(kinds[i].pattern, title))
			return kinds[i].kind;
	return JVM_BLOB_STUB;
}

/* 0 if no block in use has @address. */
static uint64_t find_start(const struct jvm *jvm, uint64_t address)
{
	const struct jvm_heap *heap = jvm_heap_at(jvm, address);
	uint64_t segment = heap ? (address - heap->start) >> heap->shift : 0;
	struct unwind_text map;
	uint8_t back;

	if (!heap)
		return 0;
	jvm_open_window(&map, jvm->memory, heap->map, heap->map + segment + 1);
	for (size_t hops = 0;
	     hops < MAX_HOPS && unwind_text_read(&map, heap->map + segment, &back, 1) &&
	     back != FREE_SEGMENT;
	     hops++, segment -= back)
		if (!back)
			return heap->start + (segment << heap->shift) +
			       jvm->layout.at[JVM_BLOCK_SIZE];
	return 0;
}

/* Version 23 moved a method's scopes out of the code cache, and 25 its metadata. */
static void locate_scopes(const struct jvm_layout *layout, const struct jvm_object *object,
			  struct jvm_blob_header *header)
{
	const bool is_apart = layout->widths[JVM_COMPILED_IMMUTABLE_DATA];
	const uint64_t data =
		is_apart ? (uint64_t)jvm_get(layout, object, JVM_COMPILED_IMMUTABLE_DATA)
			 : header->start;

	header->points = data + jvm_get(layout, object, JVM_COMPILED_POINTS);
	header->scopes = jvm_get_address(layout, object, JVM_COMPILED_SCOPES, data);
	header->points_end = is_apart ? header->scopes
				      : data + jvm_get(layout, object, JVM_COMPILED_DEPENDENCIES);
	if (layout->widths[JVM_COMPILED_METADATA])
		header->metadata = header->start +
				   (is_apart ? jvm_get(layout, object, JVM_BLOB_DATA) : 0) +
				   jvm_get(layout, object, JVM_COMPILED_METADATA);
	else
		header->metadata = (uint64_t)jvm_get(layout, object, JVM_BLOB_MUTABLE_DATA) +
				   jvm_get(layout, object, JVM_BLOB_RELOCATIONS_SIZE);
}

static void describe_method(const struct jvm_layout *layout, const struct jvm_object *object,
			    struct jvm_blob_header *header)
{
	header->method = jvm_get(layout, object, JVM_COMPILED_METHOD);
	header->id = jvm_get(layout, object, JVM_COMPILED_ID);
	header->entry = jvm_get_address(layout, object, JVM_COMPILED_ENTRY, header->code);
	header->loop_entry = jvm_get(layout, object, JVM_COMPILED_LOOP_ENTRY);
	header->call_stubs = header->start + jvm_get(layout, object, JVM_COMPILED_STUBS);
	header->handlers = header->start + jvm_get(layout, object, JVM_COMPILED_EXCEPTION_HANDLER);
	header->deopt_handlers[0] =
		jvm_get_address(layout, object, JVM_COMPILED_DEOPT_HANDLER, header->start);
	header->deopt_handlers[1] =
		jvm_get_address(layout, object, JVM_COMPILED_HANDLE_DEOPT_HANDLER, header->start);
	header->original_pc = jvm_get(layout, object, JVM_COMPILED_ORIGINAL_PC);
	locate_scopes(layout, object, header);
}

/* The fields that all kinds have. */
static bool read_header(const struct jvm *jvm, uint64_t start, struct jvm_object *object,
			struct jvm_blob_header *header)
{
	const struct jvm_layout *layout = &jvm->layout;

	if (!jvm_read_object(jvm->memory, start - layout->at[JVM_BLOCK_SIZE], object) ||
	    !jvm_get(layout, object, JVM_BLOCK_IS_USED) ||
	    layout->at[JVM_BLOCK_SIZE] > sizeof(*object))
		return false;
	memmove(object, object->bytes + layout->at[JVM_BLOCK_SIZE],
		sizeof(*object) - layout->at[JVM_BLOCK_SIZE]);
	*header = (struct jvm_blob_header){
		.start = start,
		.code = jvm_get_address(layout, object, JVM_BLOB_CODE, start),
		.end = start + jvm_get(layout, object, JVM_BLOB_SIZE),
		.title = jvm_get(layout, object, JVM_BLOB_NAME),
		.frame_size = (int32_t)jvm_get(layout, object, JVM_BLOB_FRAME_SIZE) * (int64_t)WORD,
	};
	header->frame_complete = header->code + jvm_get(layout, object, JVM_BLOB_FRAME_COMPLETE);
	return start < header->code && header->code < header->end &&
	       header->frame_size < MAX_FRAME_SIZE;
}

bool jvm_blob_check(struct jvm *jvm, struct jvm_blob *blob)
{
	struct jvm_blob_header header;
	struct jvm_object object;
	bool is_read = read_header(jvm, blob->header.start, &object, &header);

	if (is_read && jvm_blob_is_method(blob))
		describe_method(&jvm->layout, &object, &header);
	return jvm_tenure_renew(&blob->tenure, &jvm->turnover,
				is_read && !memcmp(&header, &blob->header, sizeof(header)));
}

bool jvm_blob_is_there(struct jvm *jvm, struct jvm_blob *blob)
{
	return !blob->tenure.is_over &&
	       (!jvm_tenure_is_due(&blob->tenure, &jvm->turnover) || jvm_blob_check(jvm, blob));
}

static void keep(struct jvm *jvm, struct jvm_blob *blob)
{
	struct jvm_blob *old;

	while ((old = tree_first_after(jvm->blobs, blob->header.start)) &&
	       old->header.start < blob->header.end) {
		old->tenure.is_over = true;
		g_tree_remove(jvm->blobs, &old->header.end);
	}
	g_tree_insert(jvm->blobs, &blob->header.end, blob);
}

static struct jvm_blob *read_blob(struct jvm *jvm, uint64_t address)
{
	const uint64_t start = find_start(jvm, address);
	struct jvm_blob draft, *blob;
	struct unwind_text window;
	struct jvm_object object;
	char title[MAX_TITLE];

	if (!start || !read_header(jvm, start, &object, &draft.header) ||
	    address < draft.header.code || address >= draft.header.end)
		return NULL;
	jvm_open_window(&window, jvm->memory, 0, UINT64_MAX);
	jvm_read_string(&window, draft.header.title, title, sizeof(title));
	draft.kind = kind_of(title);
	if (jvm_blob_is_method(&draft))
		describe_method(&jvm->layout, &object, &draft.header);
	if (!*title || !jvm_tenure_begin(&draft.tenure, JVM_CODE, &jvm->turnover))
		return NULL;
	/* To be newer than the sample, it must also have been compiled since. */
	if (draft.kind == JVM_BLOB_COMPILED)
		draft.tenure.from_ns = MIN(draft.tenure.from_ns, jvm->turnover.compiled_ns);
	blob = jvm_allocate(jvm, sizeof(*blob) + strlen(title) + sizeof("[]"));
	if (!blob)
		return NULL;
	*blob = draft;
	g_snprintf(blob->name, strlen(title) + sizeof("[]"), "[%s]", title);
	keep(jvm, blob);
	return blob;
}

struct jvm_blob *jvm_blob_at(struct jvm *jvm, uint64_t address)
{
	struct jvm_blob *known = tree_first_after(jvm->blobs, address);

	if (known && address > known->header.start && jvm_blob_is_there(jvm, known))
		return address >= known->header.code ? known : NULL;
	return jvm->turnover.has_ended ? NULL : read_blob(jvm, address);
}
