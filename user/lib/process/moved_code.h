/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Follows code that moves without a record: what mremap carries off, and text that a program
 * replaces with a copy, as on huge pages. The replayed mappings are checked against /proc before
 * samples are named by them. The system call has a tracepoint, but that made every call of the
 * whole machine 70 ns slower. Without it, a move just before the end goes unseen if it is a raw
 * system call, or puts one linked library onto another.
 */
#pragma once

#include "common/clock.h"
#include "listing.h"
#include "space.h"

struct sp_change;
struct sp_process;

/* Between batches, while a process is watched. */
#define SP_WATCH_INTERVAL (5 * NS_PER_MS)

/* All zeros is a new image. */
struct sp_moved_code {
	uint64_t checked_at;
	uint64_t verified_at; /* the last check that was not refused, and did not fail */
	uint64_t code_size;   /* as of the last listing */
	unsigned int samples; /* since the last listing */
	bool is_as_loaded;    /* there was none yet: @code_size is the sum of its mappings */
	bool needs_listing;
	bool has_holes; /* code was unmapped, and other code can move there at no change in size */

	/* A process can be checked only while it lives, so one that may move code is watched. */
	bool imports_mremap;
	bool has_plugins;
	bool has_written_code, runs_written_code;
	bool ended_unchecked;
	uint64_t sampled_at;

	struct sp_listing listing; /* the areas that are yet to be compared */
	uint64_t next_reported_at;

	/* Addresses that passed to other code at some time before @ambiguous_until. */
	struct sp_space ambiguous;
	uint64_t ambiguous_until;

	struct sp_space copies; /* other memory that was found to hold a file's code */
	uint64_t compare_at;	/* when it is compared again, with all that may yet become such */
	unsigned int comparisons;
	bool is_covered; /* some of a file's code has other memory in its place */

	uint64_t revision; /* grows when a lookup's answer may change */
};

void sp_moved_code_clear(struct sp_moved_code *moved);
/* False if out of memory. */
bool sp_moved_code_inherit(struct sp_moved_code *child, const struct sp_moved_code *parent);

/* Whether the code at @address may have been other than its mapping says. */
bool sp_moved_code_is_ambiguous(const struct sp_moved_code *moved, uint64_t address);

/* These follow the replay. */
void sp_moved_code_before_change(struct stackpulse *capture, const struct sp_change *change);
void sp_moved_code_after_change(struct stackpulse *capture, const struct sp_change *change);
void sp_moved_code_on_scan(struct sp_process *process, size_t lines);
void sp_moved_code_on_sample(struct stackpulse *capture, struct sp_process *process,
			     const struct stackpulse_sample *sample);
