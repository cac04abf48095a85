// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Opens, steers and closes a capture. */
#include "capture.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error.h"
#include "common/host/procfs.h"
#include "lib/source/ring_size.h"

/* The first release's size; later ones may be longer. */
#define MIN_OPTIONS_SIZE (offsetof(struct stackpulse_options, context) + sizeof(void *))

static int copy_options(struct stackpulse_options *to, const struct stackpulse_options *from,
			struct stackpulse_error *error)
{
	if (from->size < MIN_OPTIONS_SIZE)
		return sp_fail(error, EINVAL, "options.size is too small; set it to their sizeof");
	for (size_t i = sizeof(*to); i < from->size; i++)
		if (((const char *)from)[i])
			return sp_fail(error, E2BIG,
				       "an option is unknown to this libstackpulse; upgrade it");
	memcpy(to, from, MIN(sizeof(*to), from->size));
	if (to->flags & ~STACKPULSE_OPTION_CONTROL_ONLY)
		return sp_fail(error, EINVAL,
			       "a flag is unknown to this libstackpulse; upgrade it");
	return 0;
}

static int choose_source(struct stackpulse *capture, struct stackpulse_error *error)
{
	const struct stackpulse_options *options = &capture->options;
	struct sp_source *source = &capture->source;

	source->ops = sp_source_find(options->source);
	if (!source->ops || (options->flags && !sp_source_can(source, STACKPULSE_CAN_CONTROL_ONLY)))
		return sp_fail(error, EINVAL, "the source is unknown, or has no device to steer");
	if (options->unwind && !sp_source_can(source, STACKPULSE_CAN_WALK))
		return sp_fail(error, EINVAL,
			       "only the module walks stacks; leave unwinding to the client");
	if (options->wait_rate && !sp_source_can(source, STACKPULSE_CAN_RECORD_WAITS))
		return sp_fail(error, EINVAL,
			       "only the module records waits; use it as the source");
	if (options->ring_size > STACKPULSE_MAX_RING_SIZE)
		return sp_fail(error, ERANGE, "the ring size is too large; use at most 256 MiB");
	return 0;
}

static void fill_defaults(struct stackpulse_options *options, uint32_t max_stack_size)
{
	if (!options->stack_size)
		options->stack_size = STACKPULSE_DEFAULT_STACK_SIZE;
	/* Past what any source takes, a size is a mistake, which the module refuses. */
	if (max_stack_size < STACKPULSE_MAX_STACK_SIZE)
		options->stack_size = MIN(options->stack_size, max_stack_size);
	/* Named targets make members of all the machine's processes. */
	if (!options->max_processes)
		options->max_processes =
			MIN(STACKPULSE_DEFAULT_PROCESSES + sp_procfs_thread_count(),
			    STACKPULSE_MAX_PROCESSES);
}

static uint32_t choose_ring_size(const struct stackpulse *capture, const struct sp_sampler *sampler)
{
	const struct stackpulse_options *options = &capture->options;
	const struct sp_cpu_choice *cpus = &capture->cpu_choice;
	uint64_t sample_ns = sampler->is_steady ? capture->event.sample_ns : 0;

	if (options->ring_size)
		return sp_ring_round_size(options->ring_size);
	return sp_ring_default_size(&(struct sp_ring_demand){
		.rings = cpus->present_count - (sampler->is_steady ? cpus->left_out_count : 0),
		.frequency = sample_ns ? MAX(NS_PER_SECOND / sample_ns, 1) : 0,
		.stack_size = options->stack_size,
		.machine_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize(),
		.memory_limit = sampler->memory_limit,
	});
}

static int choose_event(struct stackpulse *capture, const struct sp_sampler *sampler,
			struct stackpulse_error *error)
{
	const struct sp_probes *probes = &capture->probes;

	if (!probes->without_samples)
		return sp_event_choose(&capture->options, sampler->has_own_clock, &capture->event,
				       error);
	capture->event = (struct sp_event){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.period = probes->event ? probes->wanted[probes->count - 1].public.period : 1,
	};
	sp_event_name(&capture->event);
	return 0;
}

int sp_capture_configure(struct stackpulse *capture, const struct sp_sampler *sampler,
			 struct stackpulse_error *error)
{
	struct stackpulse_options *options = &capture->options;
	struct sp_cpu_choice *cpus = &capture->cpu_choice;
	struct sp_event *event = &capture->event;
	const char *list = capture->probes.without_samples ? "all" : options->cpus;
	int err = sp_cpu_choose(list, cpus, error) ?: choose_event(capture, sampler, error);

	if (err)
		return err;
	options->ring_size = choose_ring_size(capture, sampler);
	capture->settings = (struct stackpulse_settings){
		.event = capture->probes.event ?: event->name,
		.period = event->period,
		.sample_ns = event->sample_ns,
		.time_estimated = event->sample_ns && event->type == PERF_TYPE_HARDWARE,
		.ring_size = options->ring_size,
		.stack_size = options->stack_size,
		.cpus_left_out = cpus->left_out_count,
	};
	return 0;
}

static int open_source(struct stackpulse *capture, struct stackpulse_error *error)
{
	struct sp_source *source = &capture->source;
	int err;

	fill_defaults(&capture->options, source->ops->info.max_stack_size);
	capture->processes.files.without_labels =
		!sp_source_can(source, STACKPULSE_CAN_READ_LABELS);
	capture->processes.files.probes =
		sp_probes_are_wanted(&capture->probes) ? &capture->probes : NULL;
	source->state = calloc(1, source->ops->state_size);
	err = source->state ? source->ops->open(capture, error) : sp_out_of_memory(error);
	if (err)
		return err;
	capture->heap = calloc(2 * capture->cpu_count, sizeof(*capture->heap));
	return capture->heap ? 0 : sp_out_of_memory(error);
}

int stackpulse_open(const struct stackpulse_options *options, struct stackpulse **result,
		    struct stackpulse_error *error)
{
	return sp_capture_open(options, NULL, result, error);
}

int sp_capture_open(const struct stackpulse_options *options, const struct sp_probe_options *probes,
		    struct stackpulse **result, struct stackpulse_error *error)
{
	struct stackpulse *capture = calloc(1, sizeof(*capture));
	int err;

	*result = NULL;
	if (!capture)
		return sp_out_of_memory(error);
	capture->poller = capture->changes_poller = capture->timer = -1;
	capture->processes.source = &capture->source;
	capture->processes.options = &capture->options;
	capture->probes.source = &capture->source;
	capture->probes.options = &capture->options;
	capture->processes.accounts.backlog = sp_reader_backlog;
	capture->processes.accounts.data = capture;
	capture->processes.clock_offset = sp_clock_offset();

	err = options ? copy_options(&capture->options, options, error) : 0;
	if (!err)
		err = choose_source(capture, error);
	if (!err)
		err = sp_probes_init(&capture->probes, probes, error);
	if (!err)
		err = sp_cpus_open(capture, error);
	if (!err)
		err = open_source(capture, error) ?: sp_probes_prepare(&capture->probes, error);
	if (!err)
		err = sp_reader_catch_up(capture, error);
	if (err)
		stackpulse_close(capture);
	else
		*result = capture;
	return err;
}

void stackpulse_close(struct stackpulse *capture)
{
	if (!capture)
		return;
	if (capture->source.state)
		capture->source.ops->close(capture);
	free(capture->source.state);
	free(capture->heap);
	sp_cpus_close(capture);
	sp_cgroups_free(&capture->cgroups);
	capture->processes.files.probes = NULL;
	sp_processes_free(&capture->processes);
	sp_probes_free(&capture->probes);
	free(capture);
}

int stackpulse_start(struct stackpulse *capture, struct stackpulse_error *error)
{
	if (!capture->has_started)
		sp_cpu_choice_warn(&capture->cpu_choice, &capture->options);
	capture->has_started = true;
	sp_wakeups_note(&capture->wakeups, true);
	return capture->source.ops->set_running(capture, true, error);
}

int stackpulse_stop(struct stackpulse *capture, struct stackpulse_error *error)
{
	sp_reader_restart(capture);
	return capture->source.ops->set_running(capture, false, error);
}

int stackpulse_cut_waits(struct stackpulse *capture, uint64_t time_ns,
			 struct stackpulse_error *error)
{
	if (!capture->options.wait_rate)
		return 0;
	sp_reader_restart(capture);
	return capture->source.ops->cut_waits(capture->source.state, time_ns, error);
}

int stackpulse_add_rules(struct stackpulse *capture, const struct stackpulse_range *ranges,
			 size_t count, struct stackpulse_error *error)
{
	if (!sp_source_can(&capture->source, STACKPULSE_CAN_WALK))
		return sp_fail(error, EINVAL, "only the module takes unwind rules");
	return capture->source.ops->add_rules(capture->source.state, ranges, count, error);
}

int stackpulse_fd(const struct stackpulse *capture)
{
	return capture->poller;
}

const struct stackpulse_settings *stackpulse_get_settings(const struct stackpulse *capture)
{
	return &capture->settings;
}

int stackpulse_read_counters(struct stackpulse *capture,
			     const struct stackpulse_counters **counters,
			     struct stackpulse_error *error)
{
	*counters = &capture->counters;
	return capture->source.ops->read_counters(capture, error);
}

uint64_t stackpulse_now(const struct stackpulse *capture)
{
	return sp_processes_now(&capture->processes);
}

void stackpulse_release_files(struct stackpulse *capture, const struct stackpulse_file *const *kept,
			      size_t count)
{
	sp_files_release(&capture->processes.files, kept, count);
}
