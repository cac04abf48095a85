/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A growing perf map or jitdump. Its records stay in the file: memory holds only an index, of
 * about two bytes for each.
 */
#pragma once

#include "runtime/jit/format.h"

struct jit_log;

/* Puts a record's stamp on the samples' clock. Returns 0 if it cannot be right. */
typedef uint64_t jit_clock_fn(void *data, uint64_t stamp, bool in_ticks);
typedef void jit_record_fn(void *data, struct jit_log *log, const struct jit_record *record);

/* The records that cover one address, around one time. One that is absent has no end. */
struct jit_match {
	struct jit_record before; /* the last up to that time */
	struct jit_record after;  /* the first since */
	size_t after_count;
};

struct jit_log_state {
	const char *title;
	bool behind;	    /* the last reading ran out of budget */
	bool damaged;	    /* nothing more will be read */
	uint64_t forgotten; /* the oldest records, for which the index had no room */
	uint64_t latest_ns; /* of the last record that has a time */
};

/* Takes over @fd. The index stays within about @memory bytes. */
struct jit_log *jit_log_new(int fd, const struct jit_format *format, size_t memory,
			    jit_clock_fn *clock, void *clock_data);
void jit_log_free(struct jit_log *log);

const struct jit_log_state *jit_log_state(const struct jit_log *log);

/* Takes the file's size. Returns whether that has changed since the last call. */
bool jit_log_measure(struct jit_log *log);

/* Tells @on_record of what is new in that size, which it had at @now_ns, while *@budget lasts. */
void jit_log_read(struct jit_log *log, uint64_t now_ns, int64_t *budget, jit_record_fn *on_record,
		  void *data);

/* Returns false if *@budget ran out. */
bool jit_log_find(struct jit_log *log, uint64_t address, uint64_t time_ns, int64_t *budget,
		  struct jit_match *match);

bool jit_log_copy(const struct jit_log *log, uint64_t position, void *bytes, size_t size);

/* Of @address, which @record covers. Leaves @name empty if there is none. */
void jit_log_name(struct jit_log *log, const struct jit_record *record, uint64_t address,
		  int64_t *budget, struct jit_name *name);
