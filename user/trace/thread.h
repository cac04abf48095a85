/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A thread's state while it records. */
#pragma once

#include <stdbool.h>

#include "layout.h"
#include "stackpulse/trace.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
/* The names have a prefix all the same, for static linking. */
#define INTERNAL __attribute__((visibility("hidden")))

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
/* Orders stores for a reader that interrupts this thread. */
#define BARRIER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

struct open_scope {
	stackpulse_trace_scope handle;
	uint64_t start;
	uint16_t location;
};

/* All zeros is a thread with no buffer, which is what a fork leaves of it. */
struct thread {
	/* A set of one label, as version 1 of the custom-labels ABI lays it out. */
	struct {
		void *slots;
		size_t count, capacity;
	} set;
	struct {
		size_t key_size;
		const char *key;
		size_t value_size;
		const void *value;
	} label;

	struct trace_buffer *buffer;
	uint32_t serial;  /* of the invitation that @buffer answers */
	uint32_t refused; /* of one that it could not answer */
	uint32_t mode;
	uint32_t depth;	   /* at most TRACE_DEPTH + 1; the last stands for all that are too deep */
	uint32_t unlogged; /* open scopes that are not in the log */
	bool busy;	   /* a signal handler must keep out */
	uint64_t head, mask;
	uint64_t limit; /* of @head, for records that need no further thought; 0 if all do */
	uint64_t after_gap;
	uint64_t last_handle;
	size_t buffer_size;

	char key[TRACE_LABEL_KEY_SIZE]; /* a forked child lacks read-only pages */
	uint64_t hashes[TRACE_DEPTH + 1];
	struct open_scope scopes[TRACE_DEPTH + 1];
	bool described[TRACE_LOCATIONS];
};

/* Profilers look for this name, and read what it points to as a set of labels. */
extern __thread struct thread *stackpulse_trace_current_set;

/* Copies the invitation that stands. Its serial is 0 if there is none. */
INTERNAL void stackpulse_trace_read_invitation(struct trace_invitation *invitation);
INTERNAL void stackpulse_trace_withdraw(uint32_t serial);

/* The calling thread, with a buffer for the invitation that stands; or NULL. */
INTERNAL struct thread *stackpulse_trace_join(void);

/* Puts @location into the thread's buffer. */
INTERNAL bool stackpulse_trace_describe(struct thread *self,
					struct stackpulse_trace_location *location);

static ALWAYS_INLINE bool is_current(const struct thread *self)
{
	return self && self->serial == LOAD(stackpulse_trace_recording) && self->serial &&
	       !LOAD(self->buffer->closed);
}

static ALWAYS_INLINE void set_busy(struct thread *self, bool busy)
{
	BARRIER();
	STORE(self->busy, busy);
	BARRIER();
}

static ALWAYS_INLINE void set_depth(struct thread *self, uint32_t depth)
{
	self->depth = depth;
	BARRIER();
	STORE(self->label.value_size, depth * sizeof(*self->hashes));
}

/* Only this thread writes the counter, so it needs no locked instruction. */
#define ADD(counter, amount) STORE(counter, LOAD(counter) + (amount))
