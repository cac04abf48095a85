/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Samples from plain perf events, for machines where no module may be loaded. */
#pragma once

#include "event.h"
#include "sample.h"
#include "sideband.h"

struct sp_cpu;

struct sp_perf_event {
	int fd;
	bool samples;
	bool waits_for_exec;
};

struct sp_perf_source {
	struct sp_perf_event *events; /* two for each thread and CPU */
	size_t event_count;
	void *attached; /* a tsearch() tree of thread ids */
	bool whole_machine;
	bool running;

	void *thread_names; /* a tsearch() tree */
	/* The sample in hand, in the module's terms. */
	struct stackpulse_sample_record record;
	struct stackpulse_registers registers;
	uint64_t register_values[33];
};

/* Gives @cpu a ring for samples. Returns -ENODEV if it is offline. */
int sp_perf_open_ring(struct stackpulse *capture, struct sp_cpu *cpu);
void sp_perf_close(struct sp_perf_source *source);

/* @kind is a process or a thread with the id @id, or all. */
int sp_perf_attach(struct stackpulse *capture, enum stackpulse_target_kind kind, uint32_t id,
		   uint32_t flags, struct stackpulse_error *error);
void sp_perf_set_running(struct stackpulse *capture, bool running);
int sp_perf_explain(int code, struct stackpulse_error *error);

/* What an event must ask for to write the records that sp_perf_take() reads. */
struct perf_event_attr sp_perf_sample_attr(uint32_t stack_size);
bool sp_perf_peek_time(const struct sp_perf_ring *ring, uint64_t *time);

/* Counts @record. If it is a target's sample, fills in @capture's and returns true. */
bool sp_perf_take(struct stackpulse *capture, const struct perf_event_header *record);

/* Keeps the names of threads, which perf's samples lack. */
void sp_perf_follow_names(struct sp_perf_source *source, const struct sp_change *change);
