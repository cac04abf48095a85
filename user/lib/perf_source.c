// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Opens the events: on each CPU, for each thread, inherited by what that thread starts. */
#include "perf_source.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "capture.h"
#include "error.h"
#include "procfs.h"

/* Each sample takes its full stack size in the ring, whatever it holds. */
#define SMALLEST_RING (256 << 10)

struct attach {
	struct stackpulse *capture;
	uint32_t flags;
	uint32_t lone_thread; /* 0 for all of a process */
	int err;
};

int sp_perf_explain(int code, struct stackpulse_error *error)
{
	const char *remedy = "it needs Linux 6.1 or later, with CONFIG_PERF_EVENTS";

	if (code == EMFILE || code == ENFILE)
		remedy = "raise `ulimit -n`";
	else if (code == EACCES)
		remedy =
			"run as root, or for your own processes set kernel.perf_event_paranoid to 2";
	else if (code == EPERM || code == ENOMEM)
		remedy = "run as root outside any container, or raise `ulimit -l`";
	return sp_fail(error, code, "cannot open a perf event: %s; %s", strerror(code), remedy);
}

static uint32_t share_of_locked_memory(uint32_t size)
{
	struct rlimit limit;

	if (!geteuid() || getrlimit(RLIMIT_MEMLOCK, &limit))
		return size;
	while (size && size >= limit.rlim_cur / sysconf(_SC_NPROCESSORS_CONF))
		size /= 2;
	return size;
}

int sp_perf_open_ring(struct stackpulse *capture, struct sp_cpu *cpu)
{
	uint32_t *size = &capture->settings.ring_size;

	/* Without privileges, all rings together must fit the limit on locked memory. */
	for (*size = MAX(share_of_locked_memory(*size), SMALLEST_RING);; *size /= 2) {
		struct perf_event_attr attr = { .watermark = 1, .wakeup_watermark = *size / 4 };
		int err = sp_perf_ring_open(&cpu->perf_ring, attr, 0, cpu->number, *size);

		if (err != -EPERM || *size == SMALLEST_RING)
			return err;
	}
}

static void keep(void *id)
{
	(void)id;
}

void sp_perf_close(struct sp_perf_source *source)
{
	for (size_t i = 0; i < source->event_count; i++)
		close(source->events[i].fd);
	free(source->events);
	tdestroy(source->attached, keep);
	tdestroy(source->thread_names, free);
}

static int add_event(struct sp_perf_source *source, struct perf_event_attr *attr, int tid,
		     unsigned int cpu, const struct sp_perf_ring *ring)
{
	struct sp_perf_event *events =
		reallocarray(source->events, source->event_count + 1, sizeof(*events));
	int fd;

	if (!events)
		return -ENOMEM;
	source->events = events;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	fd = sp_perf_event_open(attr, tid, cpu);
	if (fd < 0)
		return -errno;
	events[source->event_count++] =
		(struct sp_perf_event){ fd, attr->sample_period, attr->enable_on_exec };
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? -errno : 0;
}

static int add_sampler(struct stackpulse *capture, struct perf_event_attr *attr, int tid,
		       const struct sp_cpu *cpu)
{
	struct sp_event *event = &capture->event;
	uint32_t types[STACKPULSE_MAX_EVENT_TYPES];
	int err = add_event(capture->perf, attr, tid, cpu->number, &cpu->perf_ring);

	if (err == -EACCES && !event->flags) {
		attr->exclude_kernel = attr->exclude_callchain_kernel = 1;
		err = add_event(capture->perf, attr, tid, cpu->number, &cpu->perf_ring);
		if (!err) {
			event->flags = STACKPULSE_EVENT_NO_KERNEL;
			sp_warn(&capture->options,
				"time in the kernel is left out; run as root to sample it too");
		}
	}
	if (err != -ENOENT || event->type != PERF_TYPE_RAW)
		return err;
	for (size_t i = sp_event_core_types(types); err == -ENOENT && i--;) {
		attr->type = types[i];
		err = add_event(capture->perf, attr, tid, cpu->number, &cpu->perf_ring);
	}
	return err;
}

static int add_sideband(const struct attach *attach, int tid, const struct sp_cpu *cpu)
{
	struct perf_event_attr changes = sp_sideband_attr();

	changes.type = PERF_TYPE_SOFTWARE;
	changes.config = PERF_COUNT_SW_DUMMY;
	changes.exclude_kernel = 1;
	changes.inherit = tid > 0;
	changes.inherit_thread = tid > 0 && !(attach->flags & STACKPULSE_ATTACH_CHILDREN);
	return add_event(attach->capture->perf, &changes, tid, cpu->number, &cpu->sideband.ring);
}

static int add_events_on(const struct attach *attach, int tid, const struct sp_cpu *cpu)
{
	struct stackpulse *capture = attach->capture;
	const struct sp_event *event = &capture->event;
	struct perf_event_attr samples = sp_perf_sample_attr(capture->settings.stack_size);
	bool with_children = attach->flags & STACKPULSE_ATTACH_CHILDREN;

	/* Any thread may map the code that a lone target thread runs. */
	if (attach->lone_thread && attach->lone_thread != (uint32_t)tid)
		return add_sideband(attach, tid, cpu);
	samples.type = event->type;
	samples.config = event->config;
	samples.sample_period = event->period;
	samples.exclude_user = !!(event->flags & STACKPULSE_EVENT_NO_USER);
	samples.exclude_kernel = !!(event->flags & STACKPULSE_EVENT_NO_KERNEL);
	/* Later kernels ask for privileges for these, even with no samples in the kernel. */
	samples.exclude_callchain_kernel = samples.exclude_kernel;
	/* As in the module; and an idle CPU's lost samples would be counted as the targets'. */
	samples.exclude_idle = event->type == PERF_TYPE_SOFTWARE;
	samples.inherit = tid > 0 && !attach->lone_thread;
	samples.inherit_thread = samples.inherit && !with_children;
	samples.enable_on_exec = !!(attach->flags & STACKPULSE_ATTACH_ON_EXEC);
	samples.disabled = samples.enable_on_exec || !capture->perf->running;
	return add_sideband(attach, tid, cpu) ?: add_sampler(capture, &samples, tid, cpu);
}

static int add_events(const struct attach *attach, int tid)
{
	int err = 0;

	for (size_t i = 0; i < attach->capture->cpu_count && !err; i++) {
		err = add_events_on(attach, tid, &attach->capture->cpus[i]);
		/* Only a thread's events can wait for an offline CPU. */
		if (err == -ENODEV && tid < 0) {
			attach->capture->counters.unsampled_cpus++;
			err = 0;
		}
	}
	return err;
}

static int compare_ids(const void *left, const void *right)
{
	return (left > right) - (left < right);
}

static void attach_process(void *data, uint32_t pid);

static void attach_thread(void *data, uint32_t tid)
{
	struct attach *attach = data;
	void **attached = &attach->capture->perf->attached, *key = (void *)(uintptr_t)tid;
	int err;

	if (attach->err || tfind(key, attached, compare_ids))
		return;
	/* Children first: one that is forked meanwhile is missed, rather than sampled twice. */
	if (!attach->lone_thread && (attach->flags & STACKPULSE_ATTACH_CHILDREN))
		sp_procfs_each_child(tid, attach_process, attach);
	err = add_events(attach, tid);
	if (!err && (!attach->lone_thread || attach->lone_thread == tid) &&
	    !tsearch(key, attached, compare_ids))
		err = -ENOMEM;
	if (err != -ESRCH && !attach->err)
		attach->err = err;
}

static void attach_process(void *data, uint32_t pid)
{
	struct attach *attach = data;

	sp_procfs_each_thread(pid, attach_thread, attach);
	sp_processes_expect(&attach->capture->processes, pid, attach->flags);
}

/* The machine's events would repeat the samples of every thread's own. */
static int attach_machine(struct attach *attach)
{
	struct sp_perf_source *source = attach->capture->perf;

	while (source->event_count)
		close(source->events[--source->event_count].fd);
	source->whole_machine = true;
	return add_events(attach, -1);
}

int sp_perf_attach(struct stackpulse *capture, enum stackpulse_target_kind kind, uint32_t id,
		   uint32_t flags, struct stackpulse_error *error)
{
	struct attach attach = { capture, flags, kind == STACKPULSE_TARGET_THREAD ? id : 0, 0 };

	if (capture->perf->whole_machine)
		return 0;
	if (kind == STACKPULSE_TARGET_ALL) {
		attach.err = attach_machine(&attach);
	} else if (kind != STACKPULSE_TARGET_PROCESS && kind != STACKPULSE_TARGET_THREAD) {
		return sp_fail(error, EOPNOTSUPP,
			       "perf cannot follow a target by name; give pids, or use the module");
	} else if (!sp_procfs_process_of(id)) {
		return -ESRCH;
	} else if (kind == STACKPULSE_TARGET_THREAD) {
		sp_procfs_each_thread(sp_procfs_process_of(id), attach_thread, &attach);
	} else if (sp_procfs_process_of(id) != id) {
		return sp_fail(error, EINVAL, "%u is a thread; give the pid of its process", id);
	} else {
		attach_process(&attach, id);
	}
	return attach.err ? sp_perf_explain(-attach.err, error) : 0;
}

void sp_perf_set_running(struct stackpulse *capture, bool running)
{
	struct sp_perf_source *source = capture->perf;
	uint64_t lost = 0;

	source->running = running;
	for (size_t i = 0; i < source->event_count; i++) {
		struct sp_perf_event *event = &source->events[i];
		struct {
			uint64_t count, lost;
		} totals;

		if (!event->samples || (running && event->waits_for_exec))
			continue;
		event->waits_for_exec = false;
		ioctl(event->fd, running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
		if (read(event->fd, &totals, sizeof(totals)) == sizeof(totals))
			lost += totals.lost;
	}
	/* The ring tells of a loss only with its next sample, and none may come. */
	capture->counters.lost_ring_full = lost;
}
