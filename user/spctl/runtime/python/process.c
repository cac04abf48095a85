// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "process.h"

#include "base/hash.h"
#include "common/host/procfs.h"

/* Past these, most of what is kept is probably gone. What is not can be read again. */
#define MAX_CODE_BYTES (8 << 20)
#define MAX_THREADS 1024

/* A target can choose its fingerprints. */
static guint hash_fingerprint(const void *key)
{
	static uint64_t seed;

	seed = seed ?: hash_new_seed();
	return hash_fold(hash_step(seed, ~seed, *(const uint64_t *)key, 0));
}

struct python_process *python_process_new(void)
{
	struct python_process *python = g_new(struct python_process, 1);

	*python = (struct python_process){
		.codes = g_hash_table_new_full(hash_fingerprint, g_int64_equal,
					       (GDestroyNotify)python_code_free, NULL),
		.claim = sp_work_claim(SP_SHARE_GENERATED),
		.threads = g_hash_table_new(NULL, NULL),
	};
	return python;
}

void python_process_free(struct python_process *process)
{
	g_hash_table_unref(process->codes);
	g_hash_table_unref(process->threads);
	sp_claim_release(&process->claim);
	g_free(process);
}

/* Returns @code, or frees it and returns NULL. */
static const struct python_code *keep(struct python_process *process, struct python_code *code)
{
	size_t size = python_code_memory(code);

	if (process->claim.bytes + size > MAX_CODE_BYTES || !sp_claim_grow(&process->claim, size)) {
		g_hash_table_remove_all(process->codes);
		sp_claim_release(&process->claim);
		if (!sp_claim_grow(&process->claim, size)) {
			python_code_free(code);
			return NULL;
		}
	}
	g_hash_table_add(process->codes, code);
	return code;
}

static const struct python_code *find(const struct python_process *process,
				      const struct stackpulse_node *node)
{
	return g_hash_table_lookup(process->codes,
				   &(uint64_t){ node->fingerprint & ~STACKPULSE_OBJECT_IS_NEW });
}

static struct python_code *read_live(const struct python_process *process,
				     const struct python_layout *layout,
				     const struct stackpulse_node *node)
{
	return sp_work_allowed() ? python_code_from_process(
					   layout, node, sp_procfs_live_thread(process->base.pid))
				 : NULL;
}

static void take_described(struct python_process *process, const struct python_layout *layout,
			   const struct stackpulse_node *node,
			   const struct stackpulse_result *const *details)
{
	const struct python_code *known = find(process, node);
	struct python_code *code, *fuller;

	if (known && known->name)
		return;
	code = python_code_from_details(layout, node, details);
	if (!code)
		return;
	fuller = code->has_all_lines ? NULL : read_live(process, layout, node);
	if (fuller)
		python_code_free(code);
	keep(process, fuller ?: code);
}

void python_process_take_details(struct python_process *process, const struct python_layout *layout,
				 const struct python_reading *reading)
{
	const struct stackpulse_result *details[PYTHON_DETAILS];
	const uint8_t *next = reading->details;

	for (size_t i = 0; i < reading->frame_count && next < reading->details_end; i++) {
		size_t count = 0;

		if (!(reading->frames[i].fingerprint & STACKPULSE_OBJECT_IS_NEW))
			continue;
		for (; count < PYTHON_DETAILS && next < reading->details_end;
		     next += sp_result_size(details[count++]))
			details[count] = (const void *)next;
		if (count == PYTHON_DETAILS)
			take_described(process, layout, &reading->frames[i], details);
	}
}

const struct python_code *python_process_code(struct python_process *process,
					      const struct python_layout *layout,
					      const struct stackpulse_node *node)
{
	const struct python_code *known = find(process, node);
	struct python_code *code;

	if (!known && node->fingerprint) {
		code = read_live(process, layout, node);
		if (!code && !sp_work_was_refused())
			code = g_memdup2(
				&(struct python_code){ .fingerprint = node->fingerprint &
								      ~STACKPULSE_OBJECT_IS_NEW },
				sizeof(*code));
		known = code ? keep(process, code) : NULL;
	}
	return known && known->name ? known : NULL;
}

void python_process_note_thread(struct python_process *process, uint64_t id, uint32_t tid)
{
	if (g_hash_table_size(process->threads) > MAX_THREADS)
		g_hash_table_remove_all(process->threads);
	g_hash_table_insert(process->threads, GSIZE_TO_POINTER(id), GUINT_TO_POINTER(tid));
}

uint32_t python_process_thread(const struct python_process *process, uint64_t id)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(process->threads, GSIZE_TO_POINTER(id)));
}
