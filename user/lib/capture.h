/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#pragma once

#include "common/host/cgroup.h"
#include "common/host/cpu_list.h"
#include "event.h"
#include "lib/probes/registry.h"
#include "lib/process/process.h"
#include "lib/process/release.h"
#include "lib/source/source.h"
#include "sample.h"
#include "wakeups.h"

struct sp_cpu {
	unsigned int number;
	struct sp_sideband sideband; /* empty unless the source opens it */
	void *state;		     /* the source's, with its ring */
};

/* The oldest unread record of a ring or of a sideband. */
struct sp_stream {
	uint64_t time;
	struct sp_cpu *cpu;
	bool is_sideband;
};

struct stackpulse {
	struct stackpulse_options options;
	struct stackpulse_settings settings;
	struct sp_event event;
	struct stackpulse_counters counters;
	struct sp_source source;
	struct sp_processes processes;
	struct sp_probes probes;
	struct sp_cgroups cgroups;
	bool has_started;

	struct sp_cpu_choice cpu_choice;
	struct sp_cpu *cpus;
	size_t cpu_count;
	int poller;
	int changes_poller; /* inside it, for the sidebands */
	struct sp_wakeups wakeups;
	int timer;
	uint64_t alarm_at; /* when that fires */

	/* A batch is all records up to @horizon, merged through a heap of the streams. */
	bool in_batch;
	struct sp_release release;
	bool sweeping;
	bool sample_held; /* the top stream's record is with the caller */
	uint64_t horizon;
	uint64_t next_sweep;
	unsigned int sweeps;
	struct sp_stream *heap;
	size_t heap_size;
	struct sp_sample sample;
	uint64_t unwrapped[SP_PERF_RECORD_WORDS];
};

/* How a source that samples this machine differs from another. */
struct sp_sampler {
	bool has_own_clock;    /* its software clock is no perf event, and is never throttled */
	bool is_steady;	       /* its rings take only the targets' samples, on the sampled CPUs */
	uint64_t memory_limit; /* of the cgroup that they are charged to */
};

/* For such a source: chooses the CPUs, the event and the ring size, and sets the settings. */
int sp_capture_configure(struct stackpulse *capture, const struct sp_sampler *sampler,
			 struct stackpulse_error *error);

/* The descriptor that wakes the caller. */
int sp_cpus_open(struct stackpulse *capture, struct stackpulse_error *error);
void sp_cpus_close(struct stackpulse *capture);
/* NULL if out of memory. The CPUs that were added before may move. */
struct sp_cpu *sp_cpus_add(struct stackpulse *capture, unsigned int number);
/* Has @fd wake the caller through one of the capture's two pollers. */
int sp_cpus_watch(int poller, int fd, struct stackpulse_error *error);

/* Takes the wake-ups that are pending. */
void sp_cpus_clear_wakeups(struct stackpulse *capture);
/* After a batch: turns the wake-ups for changes on or off. */
void sp_cpus_pace_wakeups(struct stackpulse *capture);

/* Replays a change. A source whose changes come among its samples calls this from take(). */
void sp_reader_apply(struct stackpulse *capture, const struct sp_change *change);
/* Changes from @time until now may have been missed. */
void sp_reader_note_loss(struct stackpulse *capture, uint64_t time);

/* How full the fullest ring of @capture is, in percent. */
unsigned int sp_reader_backlog(const void *capture);

/* Makes the next call to stackpulse_next() begin a new batch. */
void sp_reader_restart(struct stackpulse *capture);

/* Scans and registers the processes that are due, and sets the time of the next wake-up. */
int sp_reader_catch_up(struct stackpulse *capture, struct stackpulse_error *error);
