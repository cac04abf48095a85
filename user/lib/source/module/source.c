// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Samples from the module's rings, and changes from perf events that follow the whole machine. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "control.h"
#include "lib/capture.h"
#include "ring.h"

static bool reads_samples(const struct stackpulse *capture)
{
	return !(capture->options.flags & STACKPULSE_OPTION_CONTROL_ONLY);
}

static bool is_locked_down(void)
{
	char modes[64];

	sp_read_file("/sys/kernel/security/lockdown", modes, sizeof(modes));
	return strstr(modes, "[confidentiality]");
}

static int explain_open_failure(int code, struct stackpulse_error *error)
{
	if ((code == ENOENT || code == ENODEV) && access("/sys/module/stackpulse", F_OK))
		return sp_fail(
			error, ENODEV,
			"the stackpulse module is not loaded; run `sudo modprobe stackpulse`");
	if (code == ENOENT)
		return sp_fail(error, code, "the module is loaded, but %s is missing; %s",
			       STACKPULSE_DEVICE, "in a container, pass that device in");
	if (code == EPERM && is_locked_down())
		return sp_fail(error, code,
			       "kernel lockdown forbids profiling; boot with lockdown=integrity");
	if (code == EPERM || code == EACCES)
		return sp_fail(error, code, "no permission to open %s; %s", STACKPULSE_DEVICE,
			       "run as root (sudo), outside any user namespace");
	if (code == EBUSY)
		return sp_fail(error, code,
			       "the module has its limit of %d captures; end one first",
			       STACKPULSE_MAX_CAPTURES);
	return sp_fail(error, code, "cannot open %s: %s", STACKPULSE_DEVICE, strerror(code));
}

static int open_device(struct sp_control *control, const struct stackpulse_options *options,
		       struct stackpulse_error *error)
{
	if (options->flags & STACKPULSE_OPTION_CONTROL_ONLY) {
		control->device = fcntl(options->device_fd, F_DUPFD_CLOEXEC, 0);
		if (control->device < 0)
			return sp_fail(error, errno, "descriptor %d is not open; pass one of %s",
				       options->device_fd, STACKPULSE_DEVICE);
		return 0;
	}
	control->device = open(STACKPULSE_DEVICE, O_RDWR | O_CLOEXEC);
	return control->device < 0 ? explain_open_failure(errno, error) : 0;
}

static uint32_t online_count(const struct sp_ring *ring)
{
	return __atomic_load_n(&ring->status->online_count, __ATOMIC_ACQUIRE);
}

static int open_sideband(struct stackpulse *capture, struct sp_cpu *cpu,
			 struct stackpulse_error *error)
{
	struct sp_ring *ring = cpu->state;
	int err;

	ring->online_count = online_count(ring);
	err = sp_sideband_open(&cpu->sideband, cpu->number, true);
	if (err == -ENODEV)
		return 0;
	if (err)
		return sp_fail(
			error, -err, "cannot follow mappings through perf: %s; %s", strerror(-err),
			err == -EMFILE ? "raise `ulimit -n`"
				       : "run as root, or set kernel.perf_event_paranoid to 2");
	return sp_cpus_watch(capture->changes_poller, cpu->sideband.ring.fd, error);
}

static int open_cpus(struct stackpulse *capture, int device, struct stackpulse_error *error)
{
	for (unsigned int number = 0;; number++) {
		struct sp_ring ring = { 0 };
		int err = sp_ring_map(&ring, device, number);
		struct sp_cpu *cpu;

		if (err == -ERANGE) /* past the last */
			return 0;
		if (err == -ENXIO) /* not there */
			continue;
		cpu = err ? NULL : sp_cpus_add(capture, number);
		if (!cpu) {
			sp_ring_unmap(&ring);
			return err ? sp_fail(error, -err,
					     "cannot map a ring: %s; use smaller rings",
					     strerror(-err))
				   : sp_out_of_memory(error);
		}
		*(struct sp_ring *)cpu->state = ring;
		err = open_sideband(capture, cpu, error);
		if (err)
			return err;
	}
}

static int open_module(struct stackpulse *capture, struct stackpulse_error *error)
{
	struct sp_control *control = capture->source.state;
	const struct sp_sampler sampler = {
		.has_own_clock = true,
		/* Waits and hits come on every CPU. */
		.is_steady = !capture->options.wait_rate && !capture->probes.count,
		.memory_limit = sp_cgroup_memory_limit(),
	};
	int err = open_device(control, &capture->options, error) ?: sp_control_open(control, error);

	if (!err)
		err = sp_capture_configure(capture, &sampler, error)
			      ?: sp_control_configure(capture, error);
	if (!err && reads_samples(capture))
		err = sp_cpus_watch(capture->poller, control->device, error);
	return err ?: open_cpus(capture, control->device, error);
}

static void close_module(struct stackpulse *capture)
{
	struct sp_control *control = capture->source.state;

	for (size_t i = 0; i < capture->cpu_count; i++)
		sp_ring_unmap(capture->cpus[i].state);
	sp_control_close(control);
	if (control->device >= 0)
		close(control->device);
}

static void refresh(struct stackpulse *capture, struct sp_cpu *cpu)
{
	if (reads_samples(capture))
		sp_ring_refresh(cpu->state);
}

static bool peek(const struct sp_cpu *cpu, uint64_t *time)
{
	const struct stackpulse_record *record = sp_ring_peek(cpu->state);

	if (record)
		*time = record->time;
	return record;
}

/* Of the part before the sections; 0 for a record that does not begin as a sample. */
static size_t fixed_size(uint32_t type)
{
	if (type == STACKPULSE_RECORD_SAMPLE || type == STACKPULSE_RECORD_HIT)
		return sizeof(struct stackpulse_sample_record);
	if (type == STACKPULSE_RECORD_WAIT)
		return sizeof(struct stackpulse_wait_record);
	return type == STACKPULSE_RECORD_WAKING ? sizeof(struct stackpulse_waking_record) : 0;
}

static int take(struct stackpulse *capture, struct sp_cpu *cpu, struct stackpulse_error *error)
{
	const struct stackpulse_record *record = sp_ring_peek(cpu->state);
	size_t size = fixed_size(record->type);

	if (!size)
		return 0;
	if (sp_sample_parse(&capture->sample, record) &&
	    capture->sample.public.record->sections >= size &&
	    (record->type != STACKPULSE_RECORD_HIT || capture->sample.raw_hit))
		return 1;
	return sp_fail(error, EPROTO,
		       "a sample is malformed; install matching versions of module and library");
}

static void consume(struct sp_cpu *cpu)
{
	sp_ring_consume(cpu->state);
}

static unsigned int backlog(const struct sp_cpu *cpu)
{
	const struct sp_ring *ring = cpu->state;

	return (__atomic_load_n(&ring->status->head, __ATOMIC_RELAXED) - ring->tail) * 100 /
	       ring->size;
}

/* A CPU's sideband ends when it goes offline. */
static int follow_hotplug(struct stackpulse *capture, struct stackpulse_error *error)
{
	bool reopened = false;

	for (size_t i = 0; i < capture->cpu_count; i++) {
		const struct sp_ring *ring = capture->cpus[i].state;
		int err;

		if (ring->online_count == online_count(ring))
			continue;
		err = open_sideband(capture, &capture->cpus[i], error);
		if (err)
			return err;
		reopened = true;
	}
	if (reopened)
		sp_reader_note_loss(capture, capture->horizon);
	return 0;
}

const struct sp_source_ops sp_module_source = {
	.info = { "module",
		  STACKPULSE_CAN_READ_LABELS | STACKPULSE_CAN_WALK | STACKPULSE_CAN_RECORD_WAITS |
			  STACKPULSE_CAN_TELL_CGROUPS | STACKPULSE_CAN_CONTROL_ONLY,
		  STACKPULSE_MAX_STACK_SIZE },
	.state_size = sizeof(struct sp_control),
	.cpu_state_size = sizeof(struct sp_ring),
	.open = open_module,
	.close = close_module,
	.attach = sp_control_attach,
	.set_running = sp_control_set_running,
	.read_counters = sp_control_read_counters,
	.refresh = refresh,
	.peek = peek,
	.take = take,
	.consume = consume,
	.backlog = backlog,
	.detach = sp_control_detach,
	.end_batch = follow_hotplug,
	.identify = sp_control_identify,
	.each_member = sp_control_each_member,
	.set_labels = sp_control_set_labels,
	.set_executable_labels = sp_control_set_executable_labels,
	.set_recipes = sp_control_set_recipes,
	.set_stack_recipes = sp_control_set_stack_recipes,
	.add_rules = sp_control_add_rules,
	.on_walk_miss = sp_control_on_walk_miss,
	.cut_waits = sp_control_cut_waits,
	.add_probe = sp_control_add_probe,
	.switch_probe = sp_control_switch_probe,
	.remove_probe = sp_control_remove_probe,
	.set_gate = sp_control_set_gate,
};
