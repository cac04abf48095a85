// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Keeps the list of CPUs, and gathers the wake-ups of their rings into one descriptor. */
#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "common/error.h"
#include "common/host/fd.h"
#include "lib/capture.h"

int sp_cpus_watch(int poller, int fd, struct stackpulse_error *error)
{
	/* Edges, since a stopped capture's descriptor stays ready. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET, .data.fd = fd };

	if (fd < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event))
		return sp_fail(error, errno, "cannot set up polling: %m; raise `ulimit -n`");
	return 0;
}

int sp_cpus_open(struct stackpulse *capture, struct stackpulse_error *error)
{
	capture->poller = epoll_create1(EPOLL_CLOEXEC);
	capture->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	capture->changes_poller = epoll_create1(EPOLL_CLOEXEC);
	return sp_cpus_watch(capture->poller, capture->changes_poller, error)
		       ?: sp_cpus_watch(capture->poller, capture->timer, error);
}

struct sp_cpu *sp_cpus_add(struct stackpulse *capture, unsigned int number)
{
	struct sp_cpu *cpu = reallocarray(capture->cpus, capture->cpu_count + 1, sizeof(*cpu));

	if (!cpu)
		return NULL;
	capture->cpus = cpu;
	cpu += capture->cpu_count;
	*cpu = (struct sp_cpu){ number, .state = calloc(1, capture->source.ops->cpu_state_size) };
	capture->cpu_count += !!cpu->state;
	return cpu->state ? cpu : NULL;
}

void sp_cpus_close(struct stackpulse *capture)
{
	for (size_t i = 0; i < capture->cpu_count; i++) {
		sp_perf_ring_close(&capture->cpus[i].sideband.ring);
		free(capture->cpus[i].state);
	}
	free(capture->cpus);
	sp_close(capture->timer);
	sp_close(capture->changes_poller);
	sp_close(capture->poller);
}

/* Returns whether @fd was among those that were ready. */
static bool clear(int poller, int fd)
{
	struct epoll_event ready[16];
	bool found = false;
	int count;

	do {
		count = epoll_wait(poller, ready, 16, 0);
		for (int i = 0; i < count; i++)
			found |= ready[i].data.fd == fd;
	} while (count == 16);
	return found;
}

void sp_cpus_clear_wakeups(struct stackpulse *capture)
{
	if (clear(capture->poller, capture->changes_poller) || capture->wakeups.muted)
		clear(capture->changes_poller, -1);
}

void sp_cpus_pace_wakeups(struct stackpulse *capture)
{
	bool muted = sp_wakeups_should_mute(&capture->wakeups, stackpulse_now(capture));
	struct epoll_event event = { .events = (muted ? 0 : EPOLLIN) | EPOLLET,
				     .data.fd = capture->changes_poller };

	if (muted != capture->wakeups.muted &&
	    !epoll_ctl(capture->poller, EPOLL_CTL_MOD, capture->changes_poller, &event))
		capture->wakeups.muted = muted;
}
