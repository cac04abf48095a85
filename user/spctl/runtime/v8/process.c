// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "process.h"

#include "base/hash.h"
#include "runtime/v8/code/code.h"
#include "common/clock.h"
#include "runtime/v8/heap/function.h"

/* Past this, most of what is kept is probably gone. */
#define MAX_BYTES (24 << 20)

static int compare_ends(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static void start(struct v8_process *process)
{
	process->scripts = g_hash_table_new(g_int64_hash, g_int64_equal);
	process->functions = g_hash_table_new(g_int64_hash, g_int64_equal);
	process->anchors = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	process->collectors = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	process->last_collector = NULL;
	process->all_scripts = g_ptr_array_new_with_free_func((GDestroyNotify)v8_script_free);
	process->all_functions = g_ptr_array_new_with_free_func((GDestroyNotify)v8_function_free);
	process->codes = g_tree_new_full(compare_ends, NULL, NULL, (GDestroyNotify)v8_code_free);
	memset(process->recent_code, 0, sizeof(process->recent_code));
	process->serial = v8_new_serial();
	process->is_full = false;
}

static void forget(struct v8_process *process)
{
	g_tree_unref(process->codes);
	g_hash_table_unref(process->collectors);
	g_hash_table_unref(process->anchors);
	g_hash_table_unref(process->functions);
	g_hash_table_unref(process->scripts);
	g_ptr_array_unref(process->all_functions);
	g_ptr_array_unref(process->all_scripts);
	sp_claim_release(&process->claim);
}

struct v8_process *v8_process_new(void)
{
	struct v8_process *process = g_new0(struct v8_process, 1);

	process->clock_offset = sp_clock_offset();
	process->claim = sp_work_claim(SP_SHARE_GENERATED);
	start(process);
	return process;
}

void v8_process_free(struct v8_process *process)
{
	forget(process);
	g_free(process);
}

void v8_process_begin_sample(struct v8_process *process, const struct v8_layout *layout,
			     uint32_t tid, uint64_t time_ns)
{
	if (G_UNLIKELY(process->is_full)) {
		forget(process);
		start(process);
	}
	process->heap.layout = layout;
	process->heap.tid = tid;
	process->sampled_ns = time_ns;
}

uint64_t v8_process_now(const struct v8_process *process)
{
	return sp_clock_read(CLOCK_MONOTONIC) - process->clock_offset;
}

bool v8_process_claim(struct v8_process *process, size_t bytes)
{
	if (process->claim.bytes + bytes <= MAX_BYTES && sp_claim_grow(&process->claim, bytes))
		return true;
	process->is_full = true;
	return sp_work_refuse();
}

void v8_process_unclaim(struct v8_process *process, size_t bytes)
{
	sp_claim_force(&process->claim, process->claim.bytes - bytes);
}

uint64_t v8_key(uint64_t first, uint64_t second)
{
	static uint64_t seed;

	seed = seed ?: hash_new_seed();
	return hash_pair(seed, first, second);
}

uint64_t v8_new_serial(void)
{
	static uint64_t last;

	return ++last;
}
