// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "event.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "clock.h"
#include "error.h"

#define CALIBRATION_NS (20 * NS_PER_MS)
#define SAMPLE_RATE_LIMIT "/proc/sys/kernel/perf_event_max_sample_rate"

int sp_perf_event_open(struct perf_event_attr *attr, int pid, int cpu)
{
	attr->size = sizeof(*attr);
	return syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Cycles a nanosecond while this thread spins, or 0 if the machine does not count them. */
static double measure_cycle_rate(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_guest = 1,
	};
	struct {
		uint64_t cycles, running_ns;
	} start, end;
	int counter = sp_perf_event_open(&attr, 0, -1);
	uint64_t deadline = sp_clock_read(CLOCK_THREAD_CPUTIME_ID) + CALIBRATION_NS;
	bool counted;

	if (counter < 0)
		return 0;
	counted = read(counter, &start, sizeof(start)) == sizeof(start);
	while (sp_clock_read(CLOCK_THREAD_CPUTIME_ID) < deadline)
		continue;
	counted = counted && read(counter, &end, sizeof(end)) == sizeof(end) &&
		  end.running_ns > start.running_ns;
	close(counter);
	return counted ? (double)(end.cycles - start.cycles) / (end.running_ns - start.running_ns)
		       : 0;
}

/* Past this rate the kernel throttles counters, and samples no longer weigh the same. */
static uint32_t kernel_rate_limit(void)
{
	FILE *file = fopen(SAMPLE_RATE_LIMIT, "re");
	unsigned int limit;

	if (!file)
		return UINT32_MAX;
	if (fscanf(file, "%u", &limit) != 1 || !limit)
		limit = UINT32_MAX;
	fclose(file);
	return limit;
}

static int choose_frequency(uint32_t *frequency, struct stackpulse_error *error)
{
	uint32_t limit = kernel_rate_limit();

	if (!*frequency)
		*frequency = MIN(STACKPULSE_DEFAULT_FREQUENCY, limit);
	if (*frequency > STACKPULSE_MAX_FREQUENCY)
		return sp_fail(error, ERANGE, "%u Hz is too fast; sample at %d Hz or less",
			       *frequency, STACKPULSE_MAX_FREQUENCY);
	if (*frequency > limit)
		return sp_fail(error, ERANGE,
			       "%u Hz is over this kernel's limit of %u; use less, or raise %s",
			       *frequency, limit, SAMPLE_RATE_LIMIT);
	return 0;
}

int sp_event_choose(const char *name, uint32_t frequency, struct sp_event *event,
		    struct stackpulse_error *error)
{
	bool wants_cycles =
		name && (!strcasecmp(name, "cycles") || !strcasecmp(name, "cpu-cycles"));
	uint64_t sample_ns;
	double rate = 0;
	int err;

	if (name && !wants_cycles && strcasecmp(name, "cpu-clock") != 0)
		return sp_fail(error, EINVAL, "unknown event '%s'; use cycles or cpu-clock", name);
	err = choose_frequency(&frequency, error);
	if (err)
		return err;
	sample_ns = NS_PER_SECOND / frequency;
	if (!name || wants_cycles)
		rate = measure_cycle_rate();

	if (rate > 0)
		*event = (struct sp_event){ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES,
					    rate * sample_ns, sample_ns };
	else if (wants_cycles)
		return sp_fail(
			error, EOPNOTSUPP,
			"this machine has no cycle counter to use; choose the event cpu-clock");
	else
		*event = (struct sp_event){ "cpu-clock", PERF_TYPE_SOFTWARE,
					    PERF_COUNT_SW_CPU_CLOCK, sample_ns, sample_ns };
	return 0;
}
