// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Turns perf's times into times of day. Its default clock is one that only perf events can read. */
#include "common/clock.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/host/fd.h"
#include "perf.h"

/* The time that the kernel gives to the record of a new mapping. 0 if events are not allowed. */
static uint64_t read_perfs_clock(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1,
					.mmap_data = 1,
					.sample_id_all = 1 };
	SP_AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page = (size_t)getpagesize();
	struct perf_event_mmap_page *ring =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	uint64_t time = 0, end;

	if (ring == MAP_FAILED)
		return 0;
	/* The ring's own mapping is the record, and the time is its last field. */
	end = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	if (end >= sizeof(time) && end <= page)
		memcpy(&time, (char *)ring + page + end - sizeof(time), sizeof(time));
	munmap(ring, 2 * page);
	return time;
}

/* The time of day at which that clock began on this machine, and never an earlier one. */
static uint64_t clock_start_epoch_ns(void)
{
	static uint64_t start;

	if (!start) {
		/* The second runs with perf's clock, and starts a little after it. */
		uint64_t elapsed = read_perfs_clock() ?: sp_clock_read(CLOCK_MONOTONIC_RAW);

		start = sp_clock_read(CLOCK_REALTIME) - elapsed;
	}
	return start;
}

uint64_t perf_epoch_ns(const struct perf_reader *reader, uint64_t time)
{
	const struct perf_facts *facts = &reader->facts;
	const struct import_input *input = reader->job->input;
	uint64_t latest =
		input->is_regular ? input->written_epoch_ns : sp_clock_read(CLOCK_REALTIME);

	if (facts->clock_epoch_ns)
		return facts->clock_epoch_ns + time - facts->clock_ns;
	/* The file was written after its last sample. */
	if (time && time < facts->last_sample_time)
		latest -= MIN(facts->last_sample_time - time, latest);
	if (!time || !perf_facts_are_local(facts))
		return latest;
	return MIN(clock_start_epoch_ns() + time, latest);
}
