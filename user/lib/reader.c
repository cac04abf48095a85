// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Merges the samples and the mapping changes of all CPUs in time order, a batch at a time. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "capture.h"
#include "clock.h"
#include "error.h"
#include "label_registry.h"

#define BATCH_INTERVAL (100 * NS_PER_MS)
#define SWEEP_INTERVAL NS_PER_SECOND

static bool reads_samples(const struct stackpulse *capture)
{
	return !(capture->options.flags & STACKPULSE_OPTION_CONTROL_ONLY);
}

static int watch(struct stackpulse *capture, int fd, struct stackpulse_error *error)
{
	/* Edges, since a stopped capture's descriptor stays ready. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	if (fd < 0 || epoll_ctl(capture->poller, EPOLL_CTL_ADD, fd, &event))
		return sp_fail(error, errno, "cannot set up polling: %m; raise `ulimit -n`");
	return 0;
}

static int open_sideband(struct stackpulse *capture, struct sp_cpu *cpu,
			 struct stackpulse_error *error)
{
	int err;

	sp_sideband_close(&cpu->sideband);
	cpu->online_count = __atomic_load_n(&cpu->ring.status->online_count, __ATOMIC_ACQUIRE);
	err = sp_sideband_open(&cpu->sideband, cpu->number);
	if (err == -ENODEV)
		return 0;
	if (err)
		return sp_fail(
			error, -err, "cannot follow mappings through perf: %s; %s", strerror(-err),
			err == -EMFILE ? "raise `ulimit -n`"
				       : "run as root, or set kernel.perf_event_paranoid to 2");
	return watch(capture, cpu->sideband.fd, error);
}

static int map_rings(struct stackpulse *capture, struct stackpulse_error *error)
{
	for (unsigned int number = 0;; number++) {
		struct sp_cpu *cpu =
			reallocarray(capture->cpus, capture->cpu_count + 1, sizeof(*cpu));
		int err;

		if (!cpu)
			return sp_out_of_memory(error);
		capture->cpus = cpu;
		cpu += capture->cpu_count;
		*cpu = (struct sp_cpu){ .number = number };
		err = sp_ring_map(&cpu->ring, capture->device, number);
		if (err == -ERANGE)
			return 0;
		if (err == -ENXIO)
			continue;
		capture->cpu_count++;
		if (err)
			return sp_fail(error, -err, "cannot map a ring: %s; use smaller rings",
				       strerror(-err));
		err = open_sideband(capture, cpu, error);
		if (err)
			return err;
	}
}

int sp_reader_open(struct stackpulse *capture, struct stackpulse_error *error)
{
	int err;

	capture->poller = epoll_create1(EPOLL_CLOEXEC);
	capture->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	err = watch(capture, capture->timer, error);
	if (!err && reads_samples(capture))
		err = watch(capture, capture->device, error);
	if (!err)
		err = map_rings(capture, error);
	if (err)
		return err;
	capture->heap = calloc(2 * capture->cpu_count, sizeof(*capture->heap));
	return capture->heap ? sp_reader_catch_up(capture, error) : sp_out_of_memory(error);
}

void sp_reader_close(struct stackpulse *capture)
{
	for (size_t i = 0; i < capture->cpu_count; i++) {
		sp_sideband_close(&capture->cpus[i].sideband);
		sp_ring_unmap(&capture->cpus[i].ring);
	}
	free(capture->cpus);
	free(capture->heap);
	if (capture->timer >= 0)
		close(capture->timer);
	if (capture->poller >= 0)
		close(capture->poller);
}

/* Sets the stream's time. False if it has nothing for this batch. */
static bool peek(const struct stackpulse *capture, struct sp_stream *stream)
{
	const struct stackpulse_record *record;

	if (stream->is_sideband)
		return sp_sideband_peek_time(&stream->cpu->sideband, &stream->time) &&
		       stream->time <= capture->horizon;
	record = sp_ring_peek(&stream->cpu->ring);
	if (record)
		stream->time = record->time;
	return record && stream->time <= capture->horizon;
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

static void begin_batch(struct stackpulse *capture)
{
	uint64_t now = stackpulse_now(capture);
	struct epoll_event ready[16];

	while (epoll_wait(capture->poller, ready, 16, 0) == 16)
		continue;
	capture->sweeping = now >= capture->next_sweep;
	if (capture->sweeping) {
		capture->next_sweep = now + SWEEP_INTERVAL;
		sp_processes_mark_reaped(&capture->processes);
	}

	capture->horizon = stackpulse_now(capture);
	/* Pairs with the module's fence between setting `writing` and reading the clock. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	capture->heap_size = 0;
	for (size_t i = 0; i < capture->cpu_count; i++) {
		struct sp_cpu *cpu = &capture->cpus[i];

		if (reads_samples(capture))
			sp_ring_refresh(&cpu->ring);
		sp_sideband_refresh(&cpu->sideband);
		add_stream(capture, cpu, false);
		add_stream(capture, cpu, true);
	}
	for (size_t i = capture->heap_size / 2; i--;)
		sift_down(capture, i);
	capture->in_batch = true;
}

int sp_reader_catch_up(struct stackpulse *capture, struct stackpulse_error *error)
{
	int err = sp_processes_list_members(&capture->processes, error);
	struct itimerspec alarm = { 0 };
	uint64_t now, due;

	sp_processes_attend(&capture->processes, &capture->options);
	now = stackpulse_now(capture);
	due = capture->processes.next_due;
	alarm.it_value.tv_nsec = due > now ? MIN(due - now, BATCH_INTERVAL) : 1;
	timerfd_settime(capture->timer, 0, &alarm, NULL);
	return err;
}

/* Going offline kills a CPU's sideband, and what happened there since it came back is unknown. */
static int follow_hotplug(struct stackpulse *capture, struct stackpulse_error *error)
{
	for (size_t i = 0; i < capture->cpu_count; i++) {
		struct sp_cpu *cpu = &capture->cpus[i];
		int err;

		if (cpu->online_count ==
		    __atomic_load_n(&cpu->ring.status->online_count, __ATOMIC_RELAXED))
			continue;
		err = open_sideband(capture, cpu, error);
		if (err)
			return err;
		sp_processes_distrust(&capture->processes);
	}
	return 0;
}

static int end_batch(struct stackpulse *capture, struct stackpulse_error *error)
{
	int err = follow_hotplug(capture, error);

	capture->in_batch = false;
	if (capture->sweeping)
		sp_processes_drop_reaped(&capture->processes);
	return err ? err : sp_reader_catch_up(capture, error);
}

static void apply_change(struct stackpulse *capture, struct sp_sideband *sideband)
{
	struct sp_change *change = &capture->change;

	sp_sideband_take(sideband, change);
	if (change->kind == SP_CHANGE_LOST)
		capture->counters.lost_mappings += change->lost;
	else
		sp_processes_apply(&capture->processes, change);

	if (change->kind == SP_CHANGE_LOST ||
	    (sideband->overflowed && sideband->tail == sideband->head)) {
		sideband->overflowed = false;
		sp_processes_distrust(&capture->processes);
	}
}

static void release_sample(struct stackpulse *capture)
{
	if (!capture->sample_held)
		return;
	capture->sample_held = false;
	sp_ring_consume(&capture->heap[0].cpu->ring);
	advance_top(capture);
}

void sp_reader_restart(struct stackpulse *capture)
{
	release_sample(capture);
	capture->in_batch = false;
}

static int deliver(struct stackpulse *capture, const struct stackpulse_record *record,
		   const struct stackpulse_sample **result, struct stackpulse_error *error)
{
	struct stackpulse_sample *sample = &capture->sample.public;
	struct sp_process *process;

	if (!sp_sample_parse(&capture->sample, record))
		return sp_fail(
			error, EPROTO,
			"a sample is malformed; install matching versions of module and library");
	process = sp_processes_for_sample(&capture->processes, sample->record);
	sample->process = &process->public;
	if (sp_labels_on_sample(&capture->processes, process, &capture->sample) &&
	    !process->pending)
		sp_process_make_pending(&capture->processes, process);
	*result = sample;
	return 1;
}

int stackpulse_next(struct stackpulse *capture, const struct stackpulse_sample **sample,
		    struct stackpulse_error *error)
{
	if (!capture->in_batch)
		begin_batch(capture);
	for (release_sample(capture); capture->heap_size; release_sample(capture)) {
		struct sp_cpu *cpu = capture->heap[0].cpu;

		/* Samples are being taken without labels meanwhile, so don't wait for the batch. */
		if (capture->processes.next_due != UINT64_MAX)
			sp_processes_attend(&capture->processes, &capture->options);
		if (capture->heap[0].is_sideband) {
			apply_change(capture, &cpu->sideband);
			advance_top(capture);
			continue;
		}
		capture->sample_held = true;
		if (sp_ring_peek(&cpu->ring)->type == STACKPULSE_RECORD_SAMPLE)
			return deliver(capture, sp_ring_peek(&cpu->ring), sample, error);
	}
	return end_batch(capture, error);
}
