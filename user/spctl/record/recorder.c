// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/recorder.h"

#include "common/limits/shares.h"
#include "common/private_api.h"
#include "record/waits.h"

struct recorder {
	struct spool_writer *writer;
	struct code *code;
	struct recording_runtime *runtimes;
	struct stacks *stacks;
	struct recorder_totals totals;
	struct labels *labels;
	uint64_t spool_number;
	struct wakers wakers;
	struct heap *heap;	     /* or NULL */
	struct tasks *tasks;	     /* or NULL */
	struct spool_mirror *mirror; /* NULL unless those are carried into further spools */
	size_t carried_memory;	     /* of the mirror, as its spool began */
};

struct recorder *recorder_new(struct spool_writer *writer, const struct label_choice *choice,
			      struct spans *spans)
{
	struct recorder *recorder = g_new0(struct recorder, 1);

	recorder->writer = writer;
	recorder->spool_number = 1;
	wakers_init(&recorder->wakers);
	recorder->labels = labels_new(writer, choice);
	recorder->totals.labels = labels_totals(recorder->labels);
	recorder->code = code_new(writer);
	recorder->runtimes = runtimes_start(writer, spans);
	recorder->stacks = stacks_new(writer, recorder->code, recorder->runtimes);
	recorder->totals.stacks = stacks_totals(recorder->stacks);
	return recorder;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	stacks_free(recorder->stacks);
	runtimes_stop(recorder->runtimes);
	code_free(recorder->code);
	labels_free(recorder->labels);
	wakers_clear(&recorder->wakers);
	g_clear_pointer(&recorder->mirror, mirror_free);
	g_free(recorder);
}

bool recorder_is_full(const struct recorder *recorder)
{
	/* There are two while blocks are carried. */
	return recorder->mirror &&
	       mirror_memory(recorder->mirror) > recorder->carried_memory + SP_MEMORY_MIRROR / 2;
}

static inline uint32_t intern_thread(struct recorder *recorder,
				     const struct stackpulse_sample *sample)
{
	struct stackpulse_process *process = sample->process;

	/* A tag is the number of a spool, and below it the process's id there. */
	if (process->tag >> 32 != recorder->spool_number)
		process->tag =
			recorder->spool_number << 32 |
			spool_add_process(recorder->writer,
					  &(struct spool_process){ process->pid, process->exe,
								   process->cmdline });
	return spool_intern_thread(
		recorder->writer, &(struct spool_thread){ (uint32_t)process->tag,
							  sample->record->tid, sample->record->comm,
							  sample->cgroup, sample->record->cgroup });
}

static G_GNUC_NO_INLINE void add_wait_or_waker(struct recorder *recorder,
					       const struct stackpulse_sample *sample)
{
	struct recorder_totals *totals = &recorder->totals;
	struct spool_sample ids = {
		.cpu = sample->record->cpu,
		.thread = intern_thread(recorder, sample),
		.labels = labels_intern_uncounted(recorder->labels, sample),
	};
	uint32_t holder = 0;

	wakers_see(&recorder->wakers, sample->record, &ids);
	if (sample->record->header.type == STACKPULSE_RECORD_WAIT ||
	    sp_sample_has_user_stack(sample))
		ids.stack = stacks_intern_uncounted(recorder->stacks, sample, &holder);
	if (sample->record->header.type == STACKPULSE_RECORD_WAKING) {
		wakers_note(&recorder->wakers, (const void *)sample->record, &ids);
		return;
	}
	totals->waited_ns += waits_store(recorder->writer, &recorder->wakers,
					 (const void *)sample->record, &ids, holder);
	totals->waits++;
}

static void add_sample(struct recorder *recorder, const struct stackpulse_sample *sample)
{
	struct spool_sample entry = {
		.time_ns = sample->record->header.time,
		.cpu = sample->record->cpu,
		.thread = intern_thread(recorder, sample),
		.stack = stacks_intern(recorder->stacks, sample),
		.labels = labels_intern(recorder->labels, sample),
	};

	spool_add_sample(recorder->writer, &entry);
	recorder->totals.samples++;
	if (recorder->totals.waits)
		wakers_see(&recorder->wakers, sample->record, &entry);
}

static struct spool_sample intern_hit(void *data, const struct stackpulse_sample *sample,
				      bool with_stack)
{
	struct recorder *recorder = data;
	uint32_t holder;

	return (struct spool_sample){
		.time_ns = sample->record->header.time,
		.cpu = sample->record->cpu,
		.thread = intern_thread(recorder, sample),
		.labels = labels_intern_uncounted(recorder->labels, sample),
		.stack = with_stack ? stacks_intern_uncounted(recorder->stacks, sample, &holder)
				    : spool_intern_stack(recorder->writer, SPOOL_ROOT_NO_USER_STACK,
							 NULL, 0),
	};
}

static G_GNUC_NO_INLINE void add_hit(struct recorder *recorder,
				     const struct stackpulse_sample *sample)
{
	struct spool_sample ids;

	if (sp_sample_hit(sample)->is_gated) {
		tasks_see(sample);
	} else if (recorder->heap && heap_see(recorder->heap, sample)) {
		ids = intern_hit(recorder, sample, true);
		heap_add(recorder->heap, sample, &ids);
	}
}

static void store_wait(void *data, const struct spool_wait *wait)
{
	struct recorder *recorder = data;

	spool_add_wait(recorder->writer, wait);
	recorder->totals.waits++;
	recorder->totals.waited_ns += spool_wait_charge(wait, wait->blocked_ns + wait->runnable_ns);
}

void recorder_follow(struct recorder *recorder, struct heap *heap, struct tasks *tasks,
		     bool rotates)
{
	recorder->heap = heap;
	recorder->tasks = tasks;
	if (tasks)
		*tasks_sink(tasks) =
			(struct task_sink){ recorder->writer, intern_hit, store_wait, recorder };
	recorder->mirror = rotates && (heap || tasks) ? mirror_new() : NULL;
	spool_set_mirror(recorder->writer, recorder->mirror);
}

void recorder_add(struct recorder *recorder, const struct stackpulse_sample *sample)
{
	if (G_LIKELY(sample->record->header.type == STACKPULSE_RECORD_SAMPLE))
		add_sample(recorder, sample);
	else if (sample->record->header.type == STACKPULSE_RECORD_HIT)
		add_hit(recorder, sample);
	else
		add_wait_or_waker(recorder, sample);
}

void recorder_end_batch(struct recorder *recorder, struct stackpulse *capture)
{
	stacks_send_rules(recorder->stacks, capture);
}

bool recorder_end_spool(struct recorder *recorder, struct segment *segment, struct namer *namer,
			GError **error)
{
	for_each_runtime(runtime, recorder->runtimes)
		if (!runtime->operations->write_names(runtime->recorder, error))
			return false;
	if (namer && !code_request_names(recorder->code, segment, namer, error))
		return false;
	if (!recorder->mirror)
		return true;
	if (!spool_flush(segment->writer, NULL, error))
		return false;
	spool_set_mirror(segment->writer, NULL);
	return true;
}

bool recorder_release_ended(struct recorder *recorder, struct namer *namer,
			    struct stackpulse *capture, GError **error)
{
	for_each_runtime(runtime, recorder->runtimes)
		if (!runtime->operations->release_ended(runtime->recorder, error))
			return false;
	return code_release_ended(recorder->code, namer, capture, error);
}

static uint32_t carry_file(void *code, uint32_t old_id)
{
	return code_carry_file(code, old_id);
}

/* At once, so that no reader finds a spool with only a part of the heap. */
static bool carry(struct recorder *recorder, struct spool_mirror *old, GError **error)
{
	struct carrier *carrier = carrier_new(old, recorder->writer, carry_file, recorder->code);
	bool sound;

	if (recorder->heap)
		heap_next_spool(recorder->heap, recorder->writer, carrier);
	if (recorder->tasks)
		tasks_next_spool(recorder->tasks, recorder->writer, carrier);
	sound = carrier_finish(carrier, error) && spool_flush(recorder->writer, NULL, error);
	mirror_free(old);
	recorder->carried_memory = mirror_memory(recorder->mirror);
	return sound;
}

bool recorder_next_spool(struct recorder *recorder, struct spool_writer *writer, GError **error)
{
	struct spool_mirror *old = recorder->mirror;

	recorder->mirror = old ? mirror_new() : NULL;
	spool_set_mirror(writer, recorder->mirror);
	recorder->writer = writer;
	recorder->spool_number++;
	labels_next_spool(recorder->labels, writer);
	wakers_clear(&recorder->wakers);
	wakers_init(&recorder->wakers);
	stacks_next_spool(recorder->stacks, writer);
	for_each_runtime(runtime, recorder->runtimes)
		runtime->operations->next_spool(runtime->recorder, writer);
	code_next_spool(recorder->code, writer);
	return !old || carry(recorder, old, error);
}

const struct recorder_totals *recorder_totals(const struct recorder *recorder)
{
	return &recorder->totals;
}

const char *recorder_suggested_set(const struct recorder *recorder)
{
	return code_suggested_set(recorder->code);
}

const char *recorder_advice(const struct recorder *recorder)
{
	const char *advice = stacks_advice(recorder->stacks);

	for_each_runtime(runtime, recorder->runtimes)
		if (!advice && runtime->operations->advice)
			advice = runtime->operations->advice(runtime->recorder);
	return advice;
}

bool recorder_is_impatient(const struct recorder *recorder)
{
	for_each_runtime(runtime, recorder->runtimes)
		if (runtime->operations->is_impatient &&
		    runtime->operations->is_impatient(runtime->recorder))
			return true;
	return false;
}

bool recorder_is_too_late(const struct recorder *recorder)
{
	for_each_runtime(runtime, recorder->runtimes)
		if (runtime->operations->is_too_late &&
		    runtime->operations->is_too_late(runtime->recorder))
			return true;
	return false;
}
