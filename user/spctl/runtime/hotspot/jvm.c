// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "jvm.h"

#include <errno.h>

#include "base/hash.h"
#include "common/clock.h"
#include "common/host/fd.h"
#include "common/host/procfs.h"
#include "common/search.h"
#include "interpreter.h"

/* Past this, most of what is kept is probably cold. What is not can be read again. */
#define MAX_BYTES (24 << 20)
/* For malloc's header, and a place in a table. */
#define OVERHEAD 64
#define FIXED_BYTES (sizeof(struct jvm) + (96 << 10))
/* A JVM gets 40 seconds to start. */
#define FIRST_RETRY_NS (10 * NS_PER_MS)
#define ATTEMPTS_TO_DOUBLE 4
#define MAX_ATTEMPTS 40
#define MAX_SEGMENT_SHIFT 16

/* A target can choose its addresses. */
static guint hash_address(const void *address)
{
	static uint64_t seed;

	seed = seed ?: hash_new_seed();
	return hash_fold(hash_step(seed, ~seed, GPOINTER_TO_SIZE(address), 0));
}

static void make_tables(struct jvm *jvm)
{
	jvm->blobs = g_tree_new(sp_compare_u64);
	jvm->methods = g_hash_table_new(hash_address, NULL);
	for (size_t i = 0; i < JVM_SITE_KINDS; i++)
		jvm->sites[i] = g_hash_table_new(hash_address, NULL);
	jvm->allocated = g_ptr_array_new_with_free_func(g_free);
	jvm->is_full = false;
}

static void free_tables(struct jvm *jvm)
{
	g_tree_unref(jvm->blobs);
	g_hash_table_unref(jvm->methods);
	for (size_t i = 0; i < JVM_SITE_KINDS; i++)
		g_hash_table_unref(jvm->sites[i]);
	g_ptr_array_unref(jvm->allocated);
}

struct jvm *jvm_new(uint32_t pid)
{
	struct jvm *jvm = g_new(struct jvm, 1);

	*jvm = (struct jvm){
		.turnover.clock_offset_ns = sp_clock_offset(),
		.claim = sp_work_claim(SP_SHARE_GENERATED),
	};
	jvm->memory = sp_procfs_open(sp_procfs_live_thread(pid), "mem");
	if (jvm->memory < 0 && errno == EACCES && !sp_procfs_has_ended(pid))
		jvm->problem = g_strdup("only root may read its memory");
	jvm->turnover.layout = &jvm->layout;
	jvm->turnover.memory = jvm->memory;
	make_tables(jvm);
	if ((sp_claim_resize(&jvm->claim, FIXED_BYTES) || sp_work_refuse()) &&
	    !sp_work_was_refused())
		return jvm;
	jvm_free(jvm);
	return NULL;
}

void jvm_free(struct jvm *jvm)
{
	free_tables(jvm);
	g_clear_pointer(&jvm->codelets, g_array_unref);
	sp_claim_release(&jvm->claim);
	sp_close(jvm->memory);
	g_free(jvm->problem);
	g_free(jvm);
}

static bool find_heaps(struct jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	struct jvm_object array, object;
	uint64_t count;

	if (!jvm_read_object(jvm->memory, jvm_get_static(layout, jvm->memory, JVM_HEAPS), &array))
		return false;
	count = jvm_get(layout, &array, JVM_ARRAY_LENGTH);
	if (!count || count > JVM_MAX_HEAPS ||
	    !jvm_read(jvm->memory, jvm_get(layout, &array, JVM_ARRAY_DATA), jvm->turnover.heaps,
		      count * sizeof(uint64_t)))
		return false;
	for (size_t i = 0; i < count; i++) {
		const uint64_t address = jvm->turnover.heaps[i];
		struct jvm_heap *heap = &jvm->heaps[i];

		jvm_read_object(jvm->memory, address + layout->at[JVM_HEAP_MEMORY], &object);
		heap->start = jvm_get(layout, &object, JVM_SPACE_START);
		heap->size = jvm_get(layout, &object, JVM_SPACE_END) - heap->start;
		jvm_read_object(jvm->memory, address + layout->at[JVM_HEAP_MAP], &object);
		heap->map = jvm_get(layout, &object, JVM_SPACE_START);
		jvm_read_object(jvm->memory, address, &object);
		heap->shift = jvm_get(layout, &object, JVM_HEAP_SHIFT);
		if (!heap->start || !heap->map || !heap->shift || heap->shift > MAX_SEGMENT_SHIFT)
			return false;
	}
	return true;
}

/* A JVM runs some generated code before it has made its interpreter. */
static bool prepare(struct jvm *jvm, const struct stackpulse_mapping *library)
{
	if (!jvm_layout_read(&jvm->layout, jvm->memory, library, &jvm->problem))
		return false;
	jvm->call_stub_return = jvm_get_static(&jvm->layout, jvm->memory, JVM_CALL_STUB_RETURN);
	return jvm->call_stub_return && find_heaps(jvm) && jvm_find_interpreter(jvm) &&
	       jvm_turnover_read(&jvm->turnover);
}

bool jvm_begin_sample(struct jvm *jvm, const struct stackpulse_mapping *library, uint64_t time_ns)
{
	if (!jvm->is_ready && !jvm->problem && time_ns >= jvm->retry_ns) {
		jvm->retry_ns = time_ns + (FIRST_RETRY_NS << jvm->attempts / ATTEMPTS_TO_DOUBLE);
		jvm->is_ready = prepare(jvm, library);
		jvm->attempts += !sp_work_was_refused();
		if (!jvm->is_ready && !jvm->problem && jvm->attempts == MAX_ATTEMPTS)
			jvm->problem = g_strdup("its interpreter and code cache were not found");
	}
	if (!jvm->is_ready)
		return false;
	if (jvm->is_full) {
		free_tables(jvm);
		make_tables(jvm);
		sp_claim_force(&jvm->claim, FIXED_BYTES);
	}
	jvm_turnover_begin_sample(&jvm->turnover, time_ns);
	return true;
}

const struct jvm_heap *jvm_heap_at(const struct jvm *jvm, uint64_t address)
{
	for (size_t i = 0; i < JVM_MAX_HEAPS; i++)
		if (address - jvm->heaps[i].start < jvm->heaps[i].size)
			return &jvm->heaps[i];
	return NULL;
}

void *jvm_allocate(struct jvm *jvm, size_t size)
{
	void *bytes;

	if (!sp_claim_grow(&jvm->claim, size + OVERHEAD)) {
		jvm->is_full = true;
		sp_work_refuse();
		return NULL;
	}
	jvm->is_full |= jvm->claim.bytes > MAX_BYTES;
	bytes = g_malloc0(size);
	g_ptr_array_add(jvm->allocated, bytes);
	return bytes;
}
