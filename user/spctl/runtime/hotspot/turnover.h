/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A sample is read some time after it was taken, and by then its code or classes may have made room
 * for others. The JVM's counters show when that can have happened. What is read after a sample,
 * with nothing freed in between, was there at the sample.
 */
#pragma once

#include "layout.h"

#define JVM_MAX_HEAPS 4

enum jvm_stock {
	JVM_CODE,
	JVM_CLASSES,
	JVM_STOCKS
};

enum jvm_counter {
	JVM_COMPILATIONS,
	JVM_UNLOADINGS,
	/* These are read only if an agent can redefine classes. */
	JVM_METHOD_BYTES,
	JVM_SAFEPOINTS,
	JVM_COUNTERS_READ
};

struct jvm_counts {
	uint64_t of[JVM_COUNTERS_READ];
	uint64_t live_methods, heaps_print;
	bool has_methods; /* whether those and the compilations are known */
	bool has_agent;
};

/* Times are on the samples' clock. */
struct jvm_turnover {
	uint64_t sample_ns;	       /* of the one at hand, or the last */
	uint64_t began_ns, read_ns;    /* the first reading, and the latest */
	uint64_t freed_ns[JVM_STOCKS]; /* none has been freed since then, up to read_ns */
	uint64_t compiled_ns;	       /* nor any method added since then */
	bool has_ended;
	/* Not all that is freed is counted, so these say when a place was last open to reuse. */
	uint64_t added_ns[JVM_STOCKS];
	uint64_t paused_ns; /* the last safepoint that can have freed a redefined class's methods */

	/* Set by the owner. */
	const struct jvm_layout *layout;
	int memory;
	int64_t clock_offset_ns;
	uint64_t heaps[JVM_MAX_HEAPS]; /* their CodeHeaps */

	/* The counters' addresses, or 0. */
	uint64_t counters[JVM_COUNTERS_READ];
	uint64_t searched_ns;

	/* As of the latest reading. */
	struct jvm_counts counts;
	/* Of compilations over the methods that are left: the highest of late, and since period_ns.
	 */
	int64_t excess, period_excess;
	uint64_t period_ns;
};

/* How far a name can be relied on. */
enum jvm_trust {
	JVM_UNKNOWN,
	JVM_LIKELY, /* the sample is from before the first reading, or after the last */
	JVM_SURE,
};

/* When something that was read is known to have been where it is. */
struct jvm_tenure {
	uint64_t from_ns, checked_ns;
	/* A sample had it then. A check alone proves less, since freed memory keeps its contents.
	 */
	uint64_t used_ns;
	uint64_t sure_ns; /* samples from from_ns up to then need no further thought */
	enum jvm_stock stock;
	bool is_over;
};

/* Before the sample of that time is looked at. */
void jvm_turnover_begin_sample(struct jvm_turnover *turnover, uint64_t time_ns);

/* False if it is refused, or the process has ended. */
bool jvm_turnover_read(struct jvm_turnover *turnover);

/* Whether none was freed in the second before the latest reading. */
bool jvm_turnover_is_calm(const struct jvm_turnover *turnover, enum jvm_stock stock);

/* Whether no code was freed or added in that time. */
bool jvm_turnover_is_settled(const struct jvm_turnover *turnover);

/* For something that has just been read. This takes a reading. */
bool jvm_tenure_begin(struct jvm_tenure *tenure, enum jvm_stock stock,
		      struct jvm_turnover *turnover);

/* Whether it has to be read again for the sample at hand. */
bool jvm_tenure_is_due(const struct jvm_tenure *tenure, const struct jvm_turnover *turnover);

/* After that. Returns @is_unchanged. */
bool jvm_tenure_renew(struct jvm_tenure *tenure, struct jvm_turnover *turnover, bool is_unchanged);

/* For one that is not due. */
enum jvm_trust jvm_tenure_trust(struct jvm_tenure *tenure, const struct jvm_turnover *turnover);

/* Whether an earlier call of that has settled it for the sample at hand too. */
static inline bool jvm_tenure_is_sure(const struct jvm_tenure *tenure,
				      const struct jvm_turnover *turnover)
{
	return tenure->from_ns <= turnover->sample_ns && turnover->sample_ns <= tenure->sure_ns;
}
