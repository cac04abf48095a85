/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A process's /tmp/perf-PID.map, as that process sees it. Anyone may have put anything there. */
#pragma once

#include <sys/stat.h>

#include "symbol/jit_map.h"

struct jit_file {
	int folder; /* held, since some programs write the map as they exit */
	int fd;
	char name[32];
	uid_t owner;
	int64_t not_before_ns; /* on the wall clock; a map last written earlier is someone else's */
	off_t position;
	const char *refusal; /* why a map that is there is not read, or NULL */
};

/* The program began no earlier than @began_ns, and was running at @seen_ns: both CLOCK_MONOTONIC.
 */
void jit_file_open(struct jit_file *file, uint32_t pid, uint64_t began_ns, uint64_t seen_ns);
void jit_file_close(struct jit_file *file);

/* Feeds @map what is new. Returns false if there was too much for one round. */
bool jit_file_read(struct jit_file *file, struct jit_map *map);
