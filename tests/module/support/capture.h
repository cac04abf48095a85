/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A capture, named by its descriptor, and the commands that steer it. */
#pragma once

#include <linux/perf_event.h>

#include "request.h"

struct settings {
	uint32_t event_type;
	uint64_t event_config;
	uint64_t period;
	uint32_t ring_size;
	uint32_t watermark;
	uint32_t stack_size;
	uint32_t max_processes;
	uint32_t event_flags;
	uint32_t capture_flags;
	uint32_t wait_rate;
	uint32_t other_types[STACKPULSE_MAX_EVENT_TYPES + 1];
	size_t other_type_count;
};

struct source {
	enum stackpulse_label_format format;
	int64_t offset;
};

struct ring {
	const volatile struct stackpulse_ring_status *status;
	volatile struct stackpulse_ring_reader *reader;
	const uint8_t *data;
};

/* The software clock, slow enough for an emulator, and a reader that wakes at each sample. */
extern const struct settings usual;

struct nl_msg *configure_request(int capture, const struct settings *settings);
struct nl_msg *labels_request(int capture, struct identity identity, const struct source *sources,
			      size_t count);
struct nl_msg *recipes_request(int capture, uint8_t command, struct identity identity,
			       const void *recipes, size_t size);
/* With no @name or a negative @folder, that attribute is left out. */
struct nl_msg *name_request(int capture, uint32_t kind, const char *name, int folder,
			    uint32_t flags);

/* These return 0 or an errno. */
int command(int capture, uint8_t number);
int command_on(int capture, uint8_t number, pid_t pid);
int configure(int capture, const struct settings *settings);
int attach(int capture, pid_t pid, uint32_t flags);
int dump_captures(void);

/* These must succeed. */
int open_capture(void);
int configured_capture(const struct settings *settings);
int running_capture(const struct settings *settings);
/* Running, with @target attached and its labels registered. */
int capture_of(pid_t target, const struct settings *settings);
void start(int capture);
void stop(int capture);
/* Returns a time after which every sample reflects the commands so far. */
uint64_t settle(int capture);
struct identity identify(int capture, pid_t pid);
struct description describe(int capture);
size_t count_captures(void);

#define COUNTER(capture, name) (describe(capture).counter[STACKPULSE_COUNTER_A_##name])

/* As mmap(), but undone by unmap_regions(). */
void *map_region(int capture, uint64_t offset, size_t size, int protection, int flags);
struct ring map_ring(int capture, unsigned int cpu);
void unmap_regions(void);
