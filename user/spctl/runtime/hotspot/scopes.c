// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "scopes.h"

/* Three numbers of up to five bytes. */
#define MAX_SCOPE_SIZE 15
/* Only a few in a row have no scope. */
#define MAX_SKIPPED 8
#define WORD 8

/* A PcDesc: an offset in the code that the compiler has described. */
struct point {
	int32_t pc, scope;
};

struct points {
	const struct jvm_layout *layout;
	struct unwind_text window;
};

/* Past the ends there is no scope. */
static struct point point_at(struct points *points, uint64_t index)
{
	const uint64_t *at = points->layout->at,
		       address = points->window.start + index * at[JVM_POINT_SIZE];
	struct point point = { INT32_MAX, 0 };

	unwind_text_read(&points->window, address + at[JVM_POINT_PC], &point.pc, sizeof(point.pc));
	unwind_text_read(&points->window, address + at[JVM_POINT_SCOPE], &point.scope,
			 sizeof(point.scope));
	return point;
}

/* A point describes the code that leads up to it. After the last, the one before has to do. */
static struct point find_point(const struct jvm *jvm, const struct jvm_blob_header *header,
			       int64_t pc)
{
	const uint64_t size = jvm->layout.at[JVM_POINT_SIZE];
	struct points points = { .layout = &jvm->layout };
	uint64_t low = 0, high = size && header->points < header->points_end
					 ? (header->points_end - header->points) / size
					 : 0;
	struct point point = { 0 };

	jvm_open_window(&points.window, jvm->memory, header->points, header->points_end);
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (point_at(&points, middle).pc < pc)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = 0; i < MAX_SKIPPED && !point.scope; i++)
		point = point_at(&points, low + i);
	for (size_t i = 1; i <= MIN(low, MAX_SKIPPED) && !point.scope; i++)
		point = point_at(&points, low - i);
	return point;
}

/* Each scope names its parent, its method by an index from 1, and its bytecode's index plus 1. */
static bool follow_scopes(struct jvm *jvm, const struct jvm_blob_header *header, uint32_t scope,
			  struct jvm_scopes *scopes)
{
	struct unwind_text window, metadata;

	jvm_open_window(&window, jvm->memory, header->scopes, UINT64_MAX);
	jvm_open_window(&metadata, jvm->memory, header->metadata, UINT64_MAX);
	while (scope && scopes->count < JVM_MAX_INLINED) {
		uint8_t bytes[MAX_SCOPE_SIZE];
		size_t size =
			unwind_text_read(&window, header->scopes + scope, bytes, sizeof(bytes));
		struct jvm_numbers numbers = { bytes, bytes + size,
					       jvm->layout.version >= JVM_NUMBERS_WITHOUT_ZERO,
					       false };
		struct jvm_method *method;
		uint64_t index, address = 0;
		uint32_t bytecode;

		scope = jvm_next_number(&numbers);
		index = jvm_next_number(&numbers);
		bytecode = jvm_next_number(&numbers);
		unwind_text_read(&metadata, header->metadata + (index - 1) * WORD, &address,
				 sizeof(address));
		method = address && !numbers.ran_out ? jvm_method_at(jvm, address) : NULL;
		if (!method)
			return false;
		scopes->places[scopes->count++] =
			(struct jvm_place){ method,
					    jvm_method_line(jvm, method, bytecode - !!bytecode) };
	}
	return !scope && scopes->places[scopes->count - 1].method->address == header->method;
}

bool jvm_read_scopes(struct jvm *jvm, const struct jvm_blob *blob, uint64_t address, bool is_caller,
		     struct jvm_scopes *scopes)
{
	const int64_t pc = (int64_t)(address - blob->header.code);
	struct point point = { 0 };
	struct jvm_method *method;

	/* Nothing is inlined into a prologue. */
	if (blob->kind == JVM_BLOB_COMPILED && address >= blob->header.frame_complete)
		point = find_point(jvm, &blob->header, pc + !is_caller);
	scopes->count = 0;
	scopes->is_exact = is_caller && point.scope && point.pc == pc;
	if (point.scope)
		return follow_scopes(jvm, &blob->header, point.scope, scopes);
	method = jvm_method_at(jvm, blob->header.method);
	if (method)
		scopes->places[scopes->count++] =
			(struct jvm_place){ method, jvm_method_line(jvm, method, 0) };
	return method;
}
