// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "heap.h"

#include "common/clock.h"
#include "common/private_api.h"
#include "heap/contract.h"
#include "heap/table.h"
#include "inspect.h"
#include "live_set.h"
#include "unwind/state.h"

#define LOOK_INTERVAL_NS (50 * NS_PER_MS)
/* Neither looking at the processes nor settling a loss takes more than one part in so many. */
#define REST 20
/* A process that has allocated less is taken for a wrapper, such as a shell. */
#define WRAPPER_BYTES (2 << 20)
/* How long the wrappers may outlast the program whose blocks the end of the recording shows. */
#define LAST_WORDS_NS (5 * NS_PER_SECOND)

static const struct sp_probe probes[] = {
	[HEAP_PROBE_ALLOC] = { .provider = SP_HEAP_PROVIDER,
			       .name = SP_HEAP_ALLOC,
			       .flags = STACKPULSE_PROBE_LABELS | STACKPULSE_PROBE_STACK },
	[HEAP_PROBE_FREE] = { .provider = SP_HEAP_PROVIDER, .name = SP_HEAP_FREE },
};

const struct sp_probe_options heap_probes = { .probes = probes, .count = G_N_ELEMENTS(probes) };

/* One program image that has had a sampled block. */
struct owner {
	uint32_t pid, generation;
	uint64_t cookie;
	struct live_set live;
	struct sp_quota quota;
	uint64_t allocated;
	uint64_t table; /* the preload library's, or 0 */
	bool has_own_producer;
	struct spool_resident resident;
	uint64_t last_hit_ns;
	uint64_t exit_ns; /* of its main thread, which others may outlive; or 0 */
	uint64_t gone_ns; /* when it was seen to have no memory; or 0 */
};

struct heap {
	struct stackpulse *capture;
	struct spool_writer *writer;
	GHashTable *owners; /* by pid */
	struct owner
		*last_ended; /* its blocks stay until it is known not to be the last; or NULL */
	struct heap_totals totals;

	uint64_t sure_ns; /* no free was lost before then, but those of @loss and earlier ones */
	struct loss loss;
	uint64_t batch_ns, lost_before_batch;
	uint64_t look_due_ns, settle_due_ns;
	struct spool_resident stored;
};

static void free_owner(void *data)
{
	struct owner *owner = data;

	live_set_clear(&owner->live);
	g_free(owner);
}

static void settle_owner(struct heap *heap, struct owner *owner, bool is_running)
{
	g_autoptr(GHashTable) held = NULL;
	struct sp_work work;

	if (!heap->loss.until_ns || !g_hash_table_size(owner->live.blocks))
		return;
	sp_work_begin(&work, &owner->quota);
	if (is_running && owner->table && !owner->has_own_producer && sp_work_allowed())
		held = inspect_held_blocks(owner->pid, owner->table);
	sp_work_end(&work);
	live_set_settle(&owner->live, heap->writer, heap->loss, held);
}

/* Frees @owner, which may be NULL. */
static void end_blocks(struct heap *heap, struct owner *owner)
{
	if (!owner)
		return;
	live_set_free_all(&owner->live, heap->writer, owner->gone_ns);
	free_owner(owner);
}

static bool is_wrapper(const struct owner *owner)
{
	return owner->allocated < WRAPPER_BYTES;
}

/* As the one whose blocks the end of a recording should show. */
static bool outranks(const struct owner *owner, const struct owner *other)
{
	return is_wrapper(owner) == is_wrapper(other) ? owner->gone_ns >= other->gone_ns
						      : is_wrapper(other);
}

/* @owner has left the table. */
static void end_owner(struct heap *heap, struct owner *owner, uint64_t time_ns, bool has_exited)
{
	struct owner *earlier = heap->last_ended;

	settle_owner(heap, owner, false);
	owner->gone_ns =
		owner->exit_ns >= owner->last_hit_ns ? MIN(owner->exit_ns, time_ns) : time_ns;
	if (!has_exited || (earlier && !outranks(owner, earlier))) {
		end_blocks(heap, owner);
		return;
	}
	end_blocks(heap, earlier);
	heap->last_ended = owner;
}

void heap_see_ending(struct heap *heap, uint32_t pid, bool by_exec, uint64_t time_ns)
{
	struct owner *owner = g_hash_table_lookup(heap->owners, GUINT_TO_POINTER(pid));

	if (!owner || time_ns < owner->last_hit_ns)
		return;
	owner->exit_ns = time_ns;
	if (by_exec && g_hash_table_steal(heap->owners, GUINT_TO_POINTER(pid)))
		end_owner(heap, owner, time_ns, false);
}

struct heap *heap_new(struct stackpulse *capture, struct spool_writer *writer)
{
	struct heap *heap = g_new0(struct heap, 1);

	heap->capture = capture;
	heap->writer = writer;
	heap->owners = g_hash_table_new_full(NULL, NULL, NULL, free_owner);
	return heap;
}

void heap_free(struct heap *heap)
{
	g_clear_pointer(&heap->last_ended, free_owner);
	g_hash_table_unref(heap->owners);
	g_free(heap);
}

/* NULL if it has had no block. */
static struct owner *find_owner(struct heap *heap, const struct stackpulse_sample_record *record)
{
	struct owner *owner = g_hash_table_lookup(heap->owners, GUINT_TO_POINTER(record->pid));

	if (owner && (owner->cookie != record->cookie || owner->generation != record->generation)) {
		g_hash_table_steal(heap->owners, GUINT_TO_POINTER(record->pid));
		end_owner(heap, owner, record->header.time, false);
		return NULL;
	}
	if (owner)
		owner->last_hit_ns = record->header.time;
	return owner;
}

/* NULL if there is no room. */
static struct owner *add_owner(struct heap *heap, const struct stackpulse_sample_record *record)
{
	struct sp_claim claim = sp_work_claim(SP_SHARE_HEAP);
	struct owner *owner;

	/* An empty table is larger than its owner. */
	if (!sp_claim_resize(&claim, 3 * sizeof(*owner)))
		return NULL;
	owner = g_new(struct owner, 1);
	*owner = (struct owner){ .pid = record->pid,
				 .generation = record->generation,
				 .cookie = record->cookie,
				 .quota = { .account = claim.account, .pid = record->pid },
				 .last_hit_ns = record->header.time };
	live_set_init(&owner->live, claim);
	g_hash_table_insert(heap->owners, GUINT_TO_POINTER(record->pid), owner);
	return owner;
}

/* So many frees had been lost at some time after @from_ns, and before @until_ns. */
static void see_lost_frees(struct heap *heap, uint64_t count, uint64_t from_ns, uint64_t until_ns)
{
	if (count > heap->totals.lost_frees) {
		heap->totals.lost_frees = count;
		heap->loss.from_ns = heap->loss.until_ns ? heap->loss.from_ns : heap->sure_ns;
		heap->loss.until_ns = MAX(heap->loss.until_ns, until_ns);
	}
	heap->sure_ns = MAX(heap->sure_ns, from_ns);
}

static bool is_from_library(const struct stackpulse_sample *sample)
{
	const struct stackpulse_mapping *mapping;

	if (sample->user_frame_count)
		mapping = stackpulse_find_mapping(sample->process, sample->user_frames[0]);
	else if (sample->registers && sample->registers->count >= REGISTER_COUNT)
		mapping = stackpulse_find_mapping(sample->process,
						  sample->register_values[REGISTER_PC]);
	else
		return true;
	return !mapping || strstr(mapping->file->path, SP_HEAP_LIBRARY);
}

bool heap_see(struct heap *heap, const struct stackpulse_sample *sample)
{
	const struct sp_probe_hit *hit = sp_sample_hit(sample);
	uint64_t time_ns = sample->record->header.time;
	struct owner *owner;

	if (hit->probe == HEAP_PROBE_FREE)
		see_lost_frees(heap, hit->lost, time_ns, time_ns);
	owner = find_owner(heap, sample->record);
	if (hit->probe == HEAP_PROBE_FREE) {
		if (!hit->argument_count || !(hit->valid & 1))
			heap->totals.untracked++;
		else if (owner)
			live_set_free(&owner->live, heap->writer, hit->arguments[0], time_ns);
		return false;
	}
	if (hit->argument_count >= 3 && (hit->valid & 7) == 7 && !hit->arguments[1])
		return false;
	owner = owner ?: add_owner(heap, sample->record);
	if (!owner || hit->argument_count < 3 || (hit->valid & 7) != 7 ||
	    MAX(hit->arguments[1], hit->arguments[2]) > SPOOL_BLOCK_BYTES_MAX) {
		heap->totals.untracked++;
		return false;
	}
	/* Two producers would each account for all of the heap. */
	if (!is_from_library(sample))
		return owner->has_own_producer = true;
	if (hit->argument_count > SP_HEAP_TABLE_ARGUMENT)
		owner->table = hit->arguments[SP_HEAP_TABLE_ARGUMENT];
	return !owner->has_own_producer;
}

void heap_add(struct heap *heap, const struct stackpulse_sample *sample,
	      const struct spool_sample *ids)
{
	const uint64_t *arguments = sp_sample_hit(sample)->arguments;
	struct spool_block block = { *ids, .size = arguments[1],
				     .weight = arguments[2] ?: arguments[1] };
	struct owner *owner = find_owner(heap, sample->record);

	live_set_replace(&owner->live, heap->writer, arguments[0],
			 heap->loss.until_ns ? heap->loss.from_ns : ids->time_ns);
	heap->totals.untracked += !live_set_add(&owner->live, heap->writer, arguments[0], &block);
	heap->totals.blocks++;
	heap->totals.allocated += block.weight;
	owner->allocated += block.weight;
}

static void add_resident(struct spool_resident *sum, const struct owner *owner)
{
	sum->anonymous += owner->resident.anonymous;
	sum->shared += owner->resident.shared;
}

/* Where only wrappers are left, the size of the program that has just ended stands. */
static void look_at_owners(struct heap *heap, uint64_t now_ns)
{
	struct spool_resident sum = { .time_ns = now_ns };
	bool has_program = false, had_program = heap->last_ended && !is_wrapper(heap->last_ended);
	GHashTableIter owners;
	struct owner *owner;

	for (g_hash_table_iter_init(&owners, heap->owners);
	     g_hash_table_iter_next(&owners, NULL, (void **)&owner);) {
		if (!inspect_resident(owner->pid, &owner->resident))
			owner->gone_ns = now_ns;
		else
			add_resident(&sum, owner);
		*(owner->gone_ns ? &had_program : &has_program) |= !is_wrapper(owner);
	}
	if (!sum.anonymous || (had_program && !has_program) ||
	    (sum.anonymous == heap->stored.anonymous && sum.shared == heap->stored.shared &&
	     now_ns < heap->stored.time_ns + NS_PER_SECOND))
		return;
	spool_add_resident(heap->writer, &sum);
	heap->stored = sum;
}

static uint64_t due_after(const struct heap *heap, uint64_t began_ns)
{
	return began_ns + REST * (stackpulse_now(heap->capture) - began_ns);
}

static uint64_t count_lost(const struct heap *heap, unsigned probe, uint64_t otherwise)
{
	struct stackpulse_error ignored;
	struct sp_probe_counts counts;

	return sp_capture_read_probe(heap->capture, probe, &counts, &ignored) < 0 ? otherwise
										  : counts.lost;
}

/* A batch has all that is older than its beginning, and so the last hits of those that are gone. */
void heap_begin_batch(struct heap *heap, bool is_last)
{
	heap->batch_ns = stackpulse_now(heap->capture);
	if (is_last || heap->batch_ns >= heap->look_due_ns) {
		look_at_owners(heap, heap->batch_ns);
		heap->look_due_ns = due_after(heap, heap->batch_ns) + LOOK_INTERVAL_NS;
	}
	heap->totals.lost_allocations =
		count_lost(heap, HEAP_PROBE_ALLOC, heap->totals.lost_allocations);
	heap->lost_before_batch = count_lost(heap, HEAP_PROBE_FREE, heap->totals.lost_frees);
}

static void settle_loss(struct heap *heap)
{
	uint64_t began_ns = stackpulse_now(heap->capture);
	GHashTableIter owners;
	struct owner *owner;

	for (g_hash_table_iter_init(&owners, heap->owners);
	     g_hash_table_iter_next(&owners, NULL, (void **)&owner);)
		settle_owner(heap, owner, true);
	heap->loss = (struct loss){ 0 };
	heap->settle_due_ns = due_after(heap, began_ns);
}

static gboolean end_if_gone(G_GNUC_UNUSED void *pid, void *value, void *heap)
{
	struct owner *owner = value;
	uint64_t gone_ns = owner->gone_ns;

	if (gone_ns)
		end_owner(heap, owner, gone_ns, true);
	return gone_ns != 0;
}

void heap_end_batch(struct heap *heap)
{
	uint64_t now_ns = stackpulse_now(heap->capture);

	see_lost_frees(heap, heap->lost_before_batch, heap->batch_ns, now_ns);
	g_hash_table_foreach_steal(heap->owners, end_if_gone, heap);
	if (heap->last_ended && now_ns > heap->last_ended->gone_ns + LAST_WORDS_NS)
		end_blocks(heap, g_steal_pointer(&heap->last_ended));
	if (heap->loss.until_ns && now_ns >= heap->settle_due_ns)
		settle_loss(heap);
}

void heap_end_spool(struct heap *heap, bool targets_ended)
{
	if (heap->loss.until_ns)
		settle_loss(heap);
	if (!targets_ended)
		end_blocks(heap, g_steal_pointer(&heap->last_ended));
}

void heap_next_spool(struct heap *heap, struct spool_writer *writer, struct carrier *carrier)
{
	GHashTableIter owners;
	struct owner *owner;

	heap->writer = writer;
	if (heap->stored.time_ns && g_hash_table_size(heap->owners))
		spool_add_resident(writer, &heap->stored);
	for (g_hash_table_iter_init(&owners, heap->owners);
	     g_hash_table_iter_next(&owners, NULL, (void **)&owner);)
		live_set_carry(&owner->live, writer, carrier);
}

const struct heap_totals *heap_totals(const struct heap *heap)
{
	return &heap->totals;
}
