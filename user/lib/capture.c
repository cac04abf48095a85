// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Opens, steers and closes a capture. */
#include "capture.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "clock.h"
#include "error.h"

/* The first release's size; later ones may be longer. */
#define MIN_OPTIONS_SIZE (offsetof(struct stackpulse_options, context) + sizeof(void *))

#define MIN_DEFAULT_RING (1U << 20)
#define MAX_DEFAULT_RING (8U << 20)
/* Default rings together stay within this share of memory. */
#define MEMORY_DIVISOR 64

static uint32_t round_ring_size(uint64_t size)
{
	uint32_t rounded = getpagesize();

	while (rounded < size)
		rounded *= 2;
	return rounded;
}

static uint32_t default_ring_size(uint32_t stack_size)
{
	uint64_t share = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / MEMORY_DIVISOR /
			 sysconf(_SC_NPROCESSORS_CONF);
	uint32_t size = MAX_DEFAULT_RING;

	while (size > share && size > MAX(MIN_DEFAULT_RING, 4ULL * stack_size))
		size /= 2;
	return size;
}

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
	if (to->ring_size > STACKPULSE_MAX_RING_SIZE)
		return sp_fail(error, ERANGE, "the ring size is too large; use at most 256 MiB");
	return 0;
}

static void fill_defaults(struct stackpulse_options *options)
{
	if (!options->stack_size)
		options->stack_size = STACKPULSE_DEFAULT_STACK_SIZE;
	if (!options->max_processes)
		options->max_processes = STACKPULSE_DEFAULT_PROCESSES;
	options->ring_size = options->ring_size ? round_ring_size(options->ring_size)
						: default_ring_size(options->stack_size);
}

static bool is_locked_down(void)
{
	int fd = open("/sys/kernel/security/lockdown", O_RDONLY | O_CLOEXEC);
	char modes[64] = "";
	bool known = fd >= 0 && read(fd, modes, sizeof(modes) - 1) > 0;

	if (fd >= 0)
		close(fd);
	return known && strstr(modes, "[confidentiality]");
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

static int open_device(struct stackpulse *capture, struct stackpulse_error *error)
{
	const struct stackpulse_options *options = &capture->options;

	if (options->flags & STACKPULSE_OPTION_CONTROL_ONLY) {
		capture->device = fcntl(options->device_fd, F_DUPFD_CLOEXEC, 0);
		if (capture->device < 0)
			return sp_fail(error, errno, "descriptor %d is not open; pass one of %s",
				       options->device_fd, STACKPULSE_DEVICE);
		return 0;
	}
	capture->device = open(STACKPULSE_DEVICE, O_RDWR | O_CLOEXEC);
	return capture->device < 0 ? explain_open_failure(errno, error) : 0;
}

static int configure(struct stackpulse *capture, struct stackpulse_error *error)
{
	const struct stackpulse_options *options = &capture->options;
	struct sp_event event;
	int err = sp_event_choose(options->event, options->frequency, &event, error);

	if (err)
		return err;
	capture->settings = (struct stackpulse_settings){
		.event = event.name,
		.period = event.period,
		.sample_ns = event.sample_ns,
		.time_estimated = event.type == PERF_TYPE_HARDWARE,
		.ring_size = options->ring_size,
		.stack_size = options->stack_size,
	};
	return sp_control_configure(&capture->control, &event, options, error);
}

int stackpulse_open(const struct stackpulse_options *options, struct stackpulse **result,
		    struct stackpulse_error *error)
{
	struct stackpulse *capture = calloc(1, sizeof(*capture));
	int err;

	*result = NULL;
	if (!capture)
		return sp_out_of_memory(error);
	capture->device = capture->poller = capture->timer = -1;
	capture->processes.control = &capture->control;
	capture->processes.clock_offset = sp_clock_offset();

	err = options ? copy_options(&capture->options, options, error) : 0;
	if (!err) {
		fill_defaults(&capture->options);
		err = open_device(capture, error);
	}
	if (!err)
		err = sp_control_open(&capture->control, capture->device, error);
	if (!err)
		err = configure(capture, error);
	if (!err)
		err = sp_reader_open(capture, error);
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
	sp_reader_close(capture);
	sp_processes_free(&capture->processes);
	sp_control_close(&capture->control);
	if (capture->device >= 0)
		close(capture->device);
	free(capture);
}

int stackpulse_attach(struct stackpulse *capture, uint32_t pid, uint32_t flags,
		      struct stackpulse_error *error)
{
	int err = sp_control_attach(&capture->control, pid, flags, error);

	if (err)
		return err;
	sp_reader_restart(capture);
	sp_processes_expect(&capture->processes, pid, flags);
	return sp_reader_catch_up(capture, error);
}

int stackpulse_detach(struct stackpulse *capture, uint32_t pid, struct stackpulse_error *error)
{
	return sp_control_detach(&capture->control, pid, error);
}

int stackpulse_start(struct stackpulse *capture, struct stackpulse_error *error)
{
	return sp_control_set_running(&capture->control, true, error);
}

int stackpulse_stop(struct stackpulse *capture, struct stackpulse_error *error)
{
	sp_reader_restart(capture);
	return sp_control_set_running(&capture->control, false, error);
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
	return sp_control_counters(&capture->control, &capture->counters, error);
}

uint64_t stackpulse_now(const struct stackpulse *capture)
{
	return sp_processes_now(&capture->processes);
}
