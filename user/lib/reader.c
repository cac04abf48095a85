// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Merges the samples and the mapping changes of all CPUs in time order, a batch at a time. */
#include <sys/param.h>
#include <sys/timerfd.h>

#include "capture.h"
#include "common/clock.h"
#include "lib/labels/registry.h"
#include "lib/process/process_budget.h"

#define BATCH_INTERVAL (100 * NS_PER_MS)
#define LATE_AFTER (20 * NS_PER_MS)
#define SWEEP_INTERVAL NS_PER_SECOND
/* How long unused cgroups are kept. */
#define CGROUP_LIFETIME_SWEEPS 10

/* Sets the stream's time. False if it has nothing for this batch. */
static bool peek(const struct stackpulse *capture, struct sp_stream *stream)
{
	bool found = stream->is_sideband
			     ? sp_sideband_peek_time(&stream->cpu->sideband, &stream->time)
			     : capture->source.ops->peek(stream->cpu, &stream->time);

	return found && stream->time <= capture->horizon;
}

static void sift_down(struct stackpulse *capture, size_t index)
{
	struct sp_stream *heap = capture->heap, moving = heap[index];

	for (size_t child; (child = 2 * index + 1) < capture->heap_size; index = child) {
		if (child + 1 < capture->heap_size && heap[child + 1].time < heap[child].time)
			child++;
		if (moving.time <= heap[child].time)
			break;
		heap[index] = heap[child];
	}
	heap[index] = moving;
}

static void advance_top(struct stackpulse *capture)
{
	if (!peek(capture, &capture->heap[0]))
		capture->heap[0] = capture->heap[--capture->heap_size];
	sift_down(capture, 0);
}

static void add_stream(struct stackpulse *capture, struct sp_cpu *cpu, bool is_sideband)
{
	struct sp_stream *stream = &capture->heap[capture->heap_size];

	*stream = (struct sp_stream){ .cpu = cpu, .is_sideband = is_sideband };
	capture->heap_size += peek(capture, stream);
}

unsigned int sp_reader_backlog(const void *data)
{
	const struct stackpulse *capture = data;
	unsigned int most = 0;

	for (size_t i = 0; i < capture->cpu_count; i++) {
		const struct sp_cpu *cpu = &capture->cpus[i];
		unsigned int samples = capture->source.ops->backlog(cpu);
		unsigned int changes = sp_perf_ring_backlog(&cpu->sideband.ring);

		most = MAX(most, MAX(samples, changes));
	}
	return most;
}

static void begin_batch(struct stackpulse *capture)
{
	uint64_t now = stackpulse_now(capture);

	sp_cpus_clear_wakeups(capture);
	capture->sweeping = now >= capture->next_sweep;
	if (capture->sweeping) {
		capture->next_sweep = now + SWEEP_INTERVAL;
		sp_processes_mark_reaped(&capture->processes);
	}
	if (capture->processes.follows_any)
		capture->processes.accounts.late_at = sp_clock_read(CLOCK_MONOTONIC) + LATE_AFTER;
	sp_release_before_batch(capture, now);

	capture->horizon = stackpulse_now(capture);
	/* Pairs with the module's fence between setting `writing` and reading the clock. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	capture->heap_size = 0;
	for (size_t i = 0; i < capture->cpu_count; i++) {
		struct sp_cpu *cpu = &capture->cpus[i];

		capture->source.ops->refresh(capture, cpu);
		sp_sideband_refresh(&cpu->sideband);
		add_stream(capture, cpu, false);
		add_stream(capture, cpu, true);
	}
	for (size_t i = capture->heap_size / 2; i--;)
		sift_down(capture, i);
	capture->in_batch = true;
}

/* Changes come in bursts, and for those that follow the first the alarm is nearly right. */
static void set_alarm(struct stackpulse *capture, uint64_t now, uint64_t due)
{
	uint64_t delay = due > now ? MIN(due - now, BATCH_INTERVAL) : 1;

	if (delay == BATCH_INTERVAL && capture->alarm_at > now + BATCH_INTERVAL / 2)
		return;
	capture->alarm_at = now + delay;
	timerfd_settime(capture->timer, 0, &(struct itimerspec){ .it_value.tv_nsec = delay }, NULL);
}

int sp_reader_catch_up(struct stackpulse *capture, struct stackpulse_error *error)
{
	int err = sp_processes_list_members(&capture->processes, error);
	uint64_t now, due;

	sp_processes_update_pending(&capture->processes);
	sp_release_make_copies(capture);
	now = stackpulse_now(capture);
	due = capture->processes.next_due;
	if (now < capture->processes.watch_until)
		due = MIN(due, now + SP_WATCH_INTERVAL);
	if (capture->wakeups.muted)
		due = MIN(due, now + SP_MUTED_INTERVAL);
	set_alarm(capture, now, due);
	return err;
}

void sp_reader_note_loss(struct stackpulse *capture, uint64_t time)
{
	sp_processes_note_loss(&capture->processes, time);
	if (capture->source.ops->on_loss)
		capture->source.ops->on_loss(capture);
}

static int end_batch(struct stackpulse *capture, struct stackpulse_error *error)
{
	const struct sp_source_ops *ops = capture->source.ops;
	int err = ops->end_batch ? ops->end_batch(capture, error) : 0;

	capture->in_batch = false;
	capture->processes.replayed = capture->horizon;
	if (capture->sweeping)
		sp_processes_drop_reaped(&capture->processes);
	sp_release_after_batch(capture);
	if (capture->sweeping && ++capture->sweeps % CGROUP_LIFETIME_SWEEPS == 0)
		sp_cgroups_sweep(&capture->cgroups);
	sp_cpus_pace_wakeups(capture);
	return err ?: sp_reader_catch_up(capture, error);
}

/* A fork is its parent's doing, and may drop whoever had the child's pid. */
static struct sp_process *cause_of(struct stackpulse *capture, const struct sp_change *change)
{
	if (change->kind == SP_CHANGE_MAP)
		return sp_processes_find(&capture->processes, change->pid);
	return change->kind == SP_CHANGE_FORK && change->parent != change->pid
		       ? sp_processes_find(&capture->processes, change->parent)
		       : NULL;
}

void sp_reader_apply(struct stackpulse *capture, const struct sp_change *change)
{
	struct sp_process *cause = cause_of(capture, change);
	struct sp_work work;

	sp_process_begin_work(&work, cause);
	sp_moved_code_before_change(capture, change);
	if (change->kind == SP_CHANGE_LOST)
		capture->counters.lost_mappings += change->number;
	else if (change->kind == SP_CHANGE_CGROUP)
		sp_cgroups_note(&capture->cgroups, change->number, change->name);
	else
		sp_processes_apply(&capture->processes, change);
	sp_moved_code_after_change(capture, change);
	sp_process_end_work(&capture->processes, &work, cause);
	sp_wakeups_note(&capture->wakeups,
			change->kind == SP_CHANGE_LOST ||
				sp_processes_is_target(&capture->processes, change->pid));
	if (capture->source.ops->on_change)
		capture->source.ops->on_change(capture, change);
}

static void take_change(struct stackpulse *capture, struct sp_sideband *sideband)
{
	struct sp_change change;

	sp_sideband_peek(sideband, &change, capture->unwrapped);
	sp_reader_apply(capture, &change);
	sp_perf_ring_consume(&sideband->ring);
	if (change.kind == SP_CHANGE_LOST ||
	    (sideband->overflowed && !sp_perf_ring_peek(&sideband->ring))) {
		sideband->overflowed = false;
		sp_reader_note_loss(capture, change.time);
	}
}

static void release_sample(struct stackpulse *capture)
{
	if (!capture->sample_held)
		return;
	capture->sample_held = false;
	capture->source.ops->consume(capture->heap[0].cpu);
	advance_top(capture);
}

void sp_reader_restart(struct stackpulse *capture)
{
	release_sample(capture);
	capture->in_batch = false;
}

/* Only a waker may be no member. Nothing of it is followed. */
static bool is_non_member(const struct stackpulse_sample_record *record)
{
	return !record->cookie && record->header.type != STACKPULSE_RECORD_SAMPLE;
}

static const struct stackpulse_sample *complete_non_member(struct stackpulse *capture)
{
	struct stackpulse_sample *sample = &capture->sample.public;

	sample->process =
		&sp_processes_placeholder(&capture->processes, sample->record->pid)->public;
	sample->label_state = STACKPULSE_LABELS_NOT_REGISTERED;
	capture->sample.results = (struct sp_results){ 0 };
	return sample;
}

static const struct stackpulse_sample *complete_sample(struct stackpulse *capture)
{
	struct stackpulse_sample *sample = &capture->sample.public;
	struct sp_process *sampled = sp_processes_sampled(&capture->processes, sample->record->pid);
	struct sp_process *process;
	struct sp_work work;

	sp_process_begin_work(&work, sampled);
	process = sp_processes_for_sample(&capture->processes, sampled, &capture->sample);
	sp_moved_code_on_sample(capture, process, sample);
	if (sample->record->walk_end == STACKPULSE_WALK_NO_MAPPING ||
	    ((sample->record->flags & STACKPULSE_SAMPLE_MAPPINGS_HOLD) &&
	     process->shared.layout != sp_process_layout(process)))
		capture->source.ops->on_walk_miss(capture, process);
	sample->cgroup =
		sp_cgroups_path(&capture->cgroups, sample->record->cgroup, sample->record->tid);
	if (sp_processes_have_labels(&capture->processes) &&
	    sp_labels_on_sample(&capture->processes, process, &capture->sample) &&
	    !process->pending)
		sp_process_make_pending(&capture->processes, process);
	if (capture->processes.variables &&
	    sp_variables_on_sample(&capture->processes, process, &capture->sample) &&
	    !process->pending)
		sp_process_make_pending(&capture->processes, process);
	if (process->interpreter.address &&
	    sp_interpreter_on_sample(&capture->processes, process, &capture->sample) &&
	    !process->pending)
		sp_process_make_pending(&capture->processes, process);
	/* What a process takes up changes only through slow work, or with its command line. */
	if (work.charged_at || work.refused || capture->sample.cmdline)
		sp_process_end_work(&capture->processes, &work, sampled);
	else
		sp_work_end(&work);
	/* They may have pointed into what was just forgotten. */
	if (process->evicted && sample->label_count) {
		sample->label_count = 0;
		sample->label_state = STACKPULSE_LABELS_NOT_REGISTERED;
	}
	if (capture->sample.raw_hit)
		sp_probes_on_hit(&capture->probes, &capture->sample);
	sample->process = &process->public;
	sample->mappings_in_doubt = process->unreliable || process->evicted;
	sample->layout = sp_process_layout(process);
	return sample;
}

int stackpulse_next(struct stackpulse *capture, const struct stackpulse_sample **sample,
		    struct stackpulse_error *error)
{
	if (!capture->in_batch)
		begin_batch(capture);
	for (release_sample(capture); capture->heap_size; release_sample(capture)) {
		struct sp_cpu *cpu = capture->heap[0].cpu;
		int result;

		capture->processes.replayed = capture->heap[0].time;
		/* Samples are being taken without labels meanwhile, so don't wait for the batch. */
		if (capture->processes.next_due != UINT64_MAX)
			sp_processes_update_pending(&capture->processes);
		if (capture->heap[0].is_sideband) {
			take_change(capture, &cpu->sideband);
			advance_top(capture);
			continue;
		}
		if (capture->processes.files.copies_due)
			sp_release_make_copies(capture);
		capture->sample_held = true;
		result = capture->source.ops->take(capture, cpu, error);
		if (result > 0) {
			*sample = is_non_member(capture->sample.public.record)
					  ? complete_non_member(capture)
					  : complete_sample(capture);
			return 1;
		}
		if (result)
			return result;
	}
	return end_batch(capture, error);
}
