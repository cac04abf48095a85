/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What `spctl info` finds in a spool, and its two ways of saying it. */
#pragma once

#include "fields.h"
#include "profile/cpu_time.h"
#include "profile/incomplete.h"
#include "spool/tally.h"

#define INFO_COUNTERS 8

/* The counters of what is missing. */
extern const struct info_counter {
	const char *key;
	size_t offset;
	struct spool_reason reason;
} info_counters[INFO_COUNTERS];

struct info_facts {
	const struct spool *spool;
	const GPtrArray *label_keys;
	const GArray *endings;
	struct spool_tally tallies[CODEC_COUNT];
	struct cpu_time cpu_time;
	struct span_state span_losses; /* of all tracks */
	uint64_t span_records;	       /* in their logs */
	uint32_t *unnamed;	       /* for each file, the frames that were looked up in vain */
	uint64_t unresolved;	       /* frames that were never looked up */
};

uint64_t info_counter_value(const struct spool *spool, const struct info_counter *counter);
char *info_start_time(const struct spool *spool);

/* @path is NULL unless the spool is one of a folder. */
void info_add_fields(struct field *list, const struct info_facts *facts, const char *path);
/* Prints the sum of @list's members, with the list in it if it has several or is @of_folder. */
void info_print_json(const struct field *list, bool of_folder);
void info_print_text(const struct info_facts *facts);

/* The sums of a folder's spools, which are added oldest first. */
struct info_folder *info_folder_new(struct pool *pool);
void info_folder_add(struct info_folder *folder, const struct info_facts *facts, const char *path);
void info_folder_print(const struct info_folder *folder);
