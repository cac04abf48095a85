/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Follows how many full collections a thread's heap has had. Only those free or move machine code,
 * so between two of them no address holds two pieces of it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct v8_process;

struct v8_collector {
	uint64_t key;
	uint32_t tid;
	uint64_t heap, count_address; /* 0 until they are found */
	uint32_t count;
	uint64_t since_ns;   /* when @count was first read; 0 if that is 0 */
	uint64_t read_ns;    /* when it was last read */
	uint64_t running_ns; /* the latest sample that came outside any collection */
};

/* That of the sample's thread. NULL if the work is refused. */
struct v8_collector *v8_collector(struct v8_process *process);

/* Takes in the @word that has just been read at its count_address. */
void v8_collector_note(const struct v8_process *process, struct v8_collector *collector,
		       uint64_t word);

/* False if its count cannot be read. */
bool v8_collector_read(const struct v8_process *process, struct v8_collector *collector);

/* For a sample whose innermost frame is V8's own code, which never runs in a collection. */
void v8_collector_note_running(struct v8_process *process);

/* Since when the heap that holds @address has begun no collection, or else UINT64_MAX. */
uint64_t v8_quiet_since(struct v8_process *process, uint64_t address);
