/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Follows how many full collections a thread's heap has had. Only those free or move machine code,
 * so between two of them no address holds two pieces of it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define V8_NO_COUNT UINT32_MAX

struct stackpulse_sample;
struct v8_process;

struct v8_collector {
	uint64_t key;
	uint32_t tid;
	uint64_t heap, count_address; /* 0 until they are found */
	uint32_t count;
	uint64_t since_ns;   /* when @count was first read; 0 if that is 0 */
	uint64_t read_ns;    /* when it was last read */
	uint64_t running_ns; /* the latest sample that came outside any collection */
	/* A collection is counted as it begins. So many had begun by then, and had all ended. */
	uint32_t settled;
	uint64_t settled_ns;
};

/* That of the sample's thread. NULL if the work is refused. */
struct v8_collector *v8_collector(struct v8_process *process);

/* Takes in the @word that has just been read at its count_address. */
void v8_collector_note(const struct v8_process *process, struct v8_collector *collector,
		       uint64_t word);

/*
 * Takes the count that the module read with @sample, as the process's sampled_count. @is_running if
 * the innermost frame is V8's own code, which never runs in a collection.
 */
void v8_collector_note_sample(struct v8_process *process, const struct stackpulse_sample *sample,
			      bool is_running);

/* Reads the count of the heap that holds @address, or else returns NULL. */
const struct v8_collector *v8_collector_read(struct v8_process *process, uint64_t address);

/* So many collections are known to have ended before @time_ns. @collector may be NULL. */
static inline uint32_t v8_collector_settled(const struct v8_collector *collector, uint64_t time_ns)
{
	return collector && collector->settled_ns <= time_ns ? collector->settled : 0;
}
