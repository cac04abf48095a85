// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The path of a record: no lock, no locked instruction and no system call. Each call first tries
 * the usual case, which calls nothing and so saves no registers.
 */
#include "private.h"
#include "thread.h"

/* Kept free, so that each open scope can end in the log, with a gap on either side. */
#define RESERVED_RECORDS (2 * TRACE_DEPTH + 2)
#define PREFETCHED_RECORDS 16
/* A handle's low byte is its scope's depth, counted from 1. */
#define HANDLE_STEP 256

/* Marks the thread busy, and returns true, if nothing is unusual about a record at @id. */
static ALWAYS_INLINE bool enter_quickly(struct thread *self, uint16_t id)
{
	if (UNLIKELY(!self) || UNLIKELY(LOAD(self->busy)))
		return false;
	set_busy(self, true);
	if (LIKELY(self->head < self->limit) && LIKELY(self->described[id]) &&
	    LIKELY(self->serial == LOAD(stackpulse_trace_recording)) &&
	    LIKELY(!LOAD(self->buffer->closed)))
		return true;
	set_busy(self, false);
	return false;
}

/* Returns the thread, marked busy and ready to record at @location; or NULL. */
static struct thread *enter_slowly(struct stackpulse_trace_location *location)
{
	struct thread *self = stackpulse_trace_join();

	if (!self)
		return NULL;
	set_busy(self, true);
	if (stackpulse_trace_describe(self, location))
		return self;
	set_busy(self, false);
	return NULL;
}

static ALWAYS_INLINE void append(struct thread *self, struct trace_record record)
{
	struct trace_buffer *buffer = self->buffer;
	uint64_t head = self->head;
	struct trace_record *place = &buffer->records[head & self->mask];

	__builtin_prefetch(place + PREFETCHED_RECORDS, 1);
	*place = record;
	self->head = head + 1;
	__atomic_store_n(&buffer->head, head + 1, __ATOMIC_RELEASE);
}

/*
 * Says whether a record can go into the log, and sets how far quick ones may follow. Nothing inside
 * a dropped scope is logged, or it would seem to lie in the scope around that.
 */
static bool find_room(struct thread *self, uint64_t time)
{
	uint64_t tail = __atomic_load_n(&self->buffer->tail, __ATOMIC_ACQUIRE);
	uint64_t limit = self->unlogged ? 0 : tail + self->mask - RESERVED_RECORDS;

	self->limit = self->mode & TRACE_COUNTER ? limit : 0;
	if (!(self->mode & TRACE_LOG))
		return false;
	if (self->head < limit)
		return true;
	if (self->head != self->after_gap)
		append(self, (struct trace_record){ .time = time, .phase = TRACE_GAP });
	self->after_gap = self->head;
	ADD(self->buffer->dropped, 1);
	return false;
}

static NOINLINE void mark_slowly(struct stackpulse_trace_location *location, uint32_t param32,
				 uint64_t param64)
{
	struct thread *self = enter_slowly(location);
	struct trace_total *total;
	uint64_t time;

	if (!self)
		return;
	total = &self->buffer->totals[location->id];
	ADD(total->count, 1);
	if (location->kind == TRACE_KIND_FRAME) {
		ADD(total->timed, 1);
		ADD(total->time, param64);
	}
	time = self->mode & TRACE_LOG ? trace_time(self->mode) : 0;
	if (find_room(self, time))
		append(self,
		       (struct trace_record){ time, param64, param32, location->id, TRACE_START });
	set_busy(self, false);
}

void stackpulse_trace_mark(struct stackpulse_trace_location *location, uint32_t param32,
			   uint64_t param64)
{
	struct thread *self = stackpulse_trace_current_set;
	uint16_t id = LOAD(location->id);

	if (!enter_quickly(self, id)) {
		mark_slowly(location, param32, param64);
		return;
	}
	ADD(self->buffer->totals[id].count, 1);
	if (LIKELY(self->mode & TRACE_LOG))
		append(self,
		       (struct trace_record){ trace_counter(), param64, param32, id, TRACE_START });
	set_busy(self, false);
}

void stackpulse_trace_frame(struct stackpulse_trace_location *location, uint64_t length)
{
	mark_slowly(location, 0, length);
}

static ALWAYS_INLINE struct open_scope *push(struct thread *self, uint16_t id, uint64_t hash)
{
	uint32_t depth = self->depth;
	struct open_scope *scope = &self->scopes[depth];

	self->last_handle += HANDLE_STEP;
	scope->handle = self->last_handle + depth + 1;
	scope->location = id;
	self->hashes[depth] = hash;
	set_depth(self, depth + 1);
	return scope;
}

/* The first scope that is too deep takes the last place, and its end closes all inside it. */
static NOINLINE stackpulse_trace_scope begin_slowly(struct stackpulse_trace_location *location,
						    uint32_t param32, uint64_t param64)
{
	struct thread *self = enter_slowly(location);
	struct open_scope *scope = NULL;
	stackpulse_trace_scope handle;
	uint64_t time;

	if (!self)
		return 0;
	ADD(self->buffer->totals[location->id].count, 1);
	ADD(self->buffer->too_deep, self->depth >= TRACE_DEPTH);
	if (self->depth < TRACE_DEPTH)
		scope = push(self, location->id, LOAD(location->hash));
	else if (self->depth == TRACE_DEPTH)
		scope = push(self, 0, 0);
	time = trace_time(self->mode);
	self->unlogged += scope && !scope->location;
	if (find_room(self, time)) {
		append(self,
		       (struct trace_record){ time, param64, param32, location->id, TRACE_START });
	} else if (scope && scope->location && self->mode & TRACE_LOG) {
		self->unlogged++;
		self->limit = 0;
	}
	if (scope)
		scope->start = time;
	handle = scope ? scope->handle : 0;
	set_busy(self, false);
	return handle;
}

stackpulse_trace_scope stackpulse_trace_begin(struct stackpulse_trace_location *location,
					      uint32_t param32, uint64_t param64)
{
	struct thread *self = stackpulse_trace_current_set;
	uint16_t id = LOAD(location->id);
	stackpulse_trace_scope handle;
	struct open_scope *scope;

	if (UNLIKELY(!self) || UNLIKELY(self->depth >= TRACE_DEPTH) || !enter_quickly(self, id))
		return begin_slowly(location, param32, param64);
	ADD(self->buffer->totals[id].count, 1);
	scope = push(self, id, LOAD(location->hash));
	handle = scope->handle;
	scope->start = trace_counter();
	if (LIKELY(self->mode & TRACE_LOG))
		append(self,
		       (struct trace_record){ scope->start, param64, param32, id, TRACE_START });
	set_busy(self, false);
	return handle;
}

static ALWAYS_INLINE void pop(struct thread *self, uint64_t time, enum trace_phase phase,
			      bool logged)
{
	const struct open_scope *scope = &self->scopes[self->depth - 1];
	uint16_t id = scope->location;
	struct trace_total *total = &self->buffer->totals[id];

	set_depth(self, self->depth - 1);
	if (phase == TRACE_END) {
		ADD(total->timed, 1);
		/* A thread that changes CPU may find the counter a few ticks behind. */
		if (LIKELY(time > scope->start))
			ADD(total->time, time - scope->start);
	}
	if (LIKELY(logged))
		append(self, (struct trace_record){ time, 0, 0, id, phase });
}

static bool is_open(const struct thread *self, stackpulse_trace_scope handle)
{
	uint32_t depth = handle % HANDLE_STEP;

	return depth - 1 < self->depth && self->scopes[depth - 1].handle == handle;
}

/* The scopes that are not in the log are the innermost. */
static NOINLINE void end_slowly(stackpulse_trace_scope handle, enum trace_phase phase)
{
	struct thread *self = stackpulse_trace_current_set;
	uint64_t time;

	if (!self || LOAD(self->busy))
		return;
	set_busy(self, true);
	time = trace_time(self->mode);
	while (is_open(self, handle)) {
		bool logs = self->mode & TRACE_LOG;

		pop(self, time, self->depth == handle % HANDLE_STEP ? phase : TRACE_ABANDONED,
		    logs && !self->unlogged);
		if (self->unlogged) {
			self->unlogged--;
			ADD(self->buffer->dropped, logs);
		}
	}
	set_busy(self, false);
}

void stackpulse_trace_end(stackpulse_trace_scope scope)
{
	struct thread *self = stackpulse_trace_current_set;

	if (LIKELY(self) && LIKELY(!LOAD(self->busy))) {
		set_busy(self, true);
		/* There is a limit only while the clock is the counter, and all is logged. */
		if (LIKELY(self->limit) && LIKELY(self->depth) &&
		    LIKELY(self->scopes[self->depth - 1].handle == scope)) {
			pop(self, trace_counter(), TRACE_END, self->mode & TRACE_LOG);
			set_busy(self, false);
			return;
		}
		set_busy(self, false);
	}
	end_slowly(scope, TRACE_END);
}

void stackpulse_trace_abandon(stackpulse_trace_scope scope)
{
	end_slowly(scope, TRACE_ABANDONED);
}
