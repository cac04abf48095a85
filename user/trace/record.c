// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The path of a record: no lock, no locked instruction and no system call. */
#include "private.h"
#include "thread.h"

/* Kept free, so that each open scope can end in the log, with a gap on either side. */
#define RESERVED_RECORDS (2 * TRACE_DEPTH + 2)
/* A handle's low byte is its scope's depth, counted from 1. */
#define HANDLE_STEP 256

static NOINLINE struct thread *prepare(struct stackpulse_trace_location *location)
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

/* Returns the thread, marked busy and ready to record at @location; or NULL. */
static ALWAYS_INLINE struct thread *enter(struct stackpulse_trace_location *location)
{
	struct thread *self = stackpulse_trace_current_set;

	if (UNLIKELY(!self || LOAD(self->busy)))
		return prepare(location);
	set_busy(self, true);
	if (LIKELY(is_current(self) && self->described[LOAD(location->id)]))
		return self;
	set_busy(self, false);
	return prepare(location);
}

static ALWAYS_INLINE void append(struct thread *self, struct trace_record record)
{
	uint64_t head = self->head;
	struct trace_buffer *buffer = self->buffer;

	buffer->records[head & self->mask] = record;
	self->head = head + 1;
	self->in_gap = record.phase == TRACE_GAP;
	__atomic_store_n(&buffer->head, head + 1, __ATOMIC_RELEASE);
}

/* Nothing inside a dropped scope is logged, or it would seem to lie in the scope around that. */
static NOINLINE bool find_room(struct thread *self, uint64_t time)
{
	if (!self->unlogged) {
		self->limit = __atomic_load_n(&self->buffer->tail, __ATOMIC_ACQUIRE) + self->mask -
			      RESERVED_RECORDS;
		if (self->head < self->limit)
			return true;
	}
	if (!self->in_gap)
		append(self, (struct trace_record){ .time = time, .phase = TRACE_GAP });
	ADD(self->buffer->dropped, 1);
	return false;
}

static ALWAYS_INLINE bool log_start(struct thread *self, uint16_t location, uint64_t time,
				    uint32_t param32, uint64_t param64)
{
	if (UNLIKELY(self->head >= self->limit) && !find_room(self, time))
		return false;
	append(self, (struct trace_record){ time, param64, param32, location, TRACE_START });
	return true;
}

void stackpulse_trace_mark(struct stackpulse_trace_location *location, uint32_t param32,
			   uint64_t param64)
{
	struct thread *self = enter(location);

	if (UNLIKELY(!self))
		return;
	ADD(self->buffer->totals[location->id].count, 1);
	if (self->mode & TRACE_LOG)
		log_start(self, location->id, trace_time(self->mode), param32, param64);
	set_busy(self, false);
}

void stackpulse_trace_frame(struct stackpulse_trace_location *location, uint64_t length)
{
	struct thread *self = enter(location);
	struct trace_total *total;

	if (!self)
		return;
	total = &self->buffer->totals[location->id];
	ADD(total->count, 1);
	ADD(total->timed, 1);
	ADD(total->time, length);
	if (self->mode & TRACE_LOG)
		log_start(self, location->id, trace_time(self->mode), 0, length);
	set_busy(self, false);
}

/* The first scope that is too deep takes the last place, and its end closes all inside it. */
static NOINLINE stackpulse_trace_scope begin_too_deep(struct thread *self)
{
	stackpulse_trace_scope handle = 0;

	ADD(self->buffer->too_deep, 1);
	if (self->depth == TRACE_DEPTH) {
		self->last_handle += HANDLE_STEP;
		handle = self->last_handle + TRACE_DEPTH + 1;
		self->scopes[TRACE_DEPTH] = (struct open_scope){ .handle = handle };
		self->unlogged++;
		self->limit = 0;
		set_depth(self, TRACE_DEPTH + 1);
	}
	if (self->mode & TRACE_LOG)
		find_room(self, trace_time(self->mode));
	set_busy(self, false);
	return handle;
}

stackpulse_trace_scope stackpulse_trace_begin(struct stackpulse_trace_location *location,
					      uint32_t param32, uint64_t param64)
{
	struct thread *self = enter(location);
	stackpulse_trace_scope handle;
	struct open_scope *scope;
	uint32_t depth;
	uint16_t id;

	if (UNLIKELY(!self))
		return 0;
	id = location->id;
	depth = self->depth;
	ADD(self->buffer->totals[id].count, 1);
	if (UNLIKELY(depth >= TRACE_DEPTH))
		return begin_too_deep(self);
	self->last_handle += HANDLE_STEP;
	handle = self->last_handle + depth + 1;
	scope = &self->scopes[depth];
	scope->handle = handle;
	scope->location = id;
	self->hashes[depth] = LOAD(location->hash);
	set_depth(self, depth + 1);
	scope->start = trace_time(self->mode);
	if (self->mode & TRACE_LOG) {
		scope->logged = log_start(self, id, scope->start, param32, param64);
		if (UNLIKELY(!scope->logged)) {
			self->unlogged++;
			self->limit = 0;
		}
	}
	set_busy(self, false);
	return handle;
}

static ALWAYS_INLINE void close_innermost(struct thread *self, uint64_t time,
					  enum trace_phase phase)
{
	const struct open_scope *scope = &self->scopes[self->depth - 1];
	struct trace_total *total = &self->buffer->totals[scope->location];

	set_depth(self, self->depth - 1);
	if (phase == TRACE_END) {
		ADD(total->timed, 1);
		/* A thread that changes CPU may find the counter a few ticks behind. */
		ADD(total->time, LIKELY(time > scope->start) ? time - scope->start : 0);
	}
	if (!(self->mode & TRACE_LOG))
		return;
	if (LIKELY(scope->logged)) {
		append(self, (struct trace_record){ time, 0, 0, scope->location, phase });
	} else {
		self->unlogged--;
		ADD(self->buffer->dropped, 1);
	}
}

static NOINLINE void abandon_above(struct thread *self, uint32_t depth, uint64_t time)
{
	while (self->depth > depth)
		close_innermost(self, time, TRACE_ABANDONED);
}

static ALWAYS_INLINE void close_scope(stackpulse_trace_scope handle, enum trace_phase phase)
{
	struct thread *self = stackpulse_trace_current_set;
	uint32_t depth = handle % HANDLE_STEP;

	if (UNLIKELY(!self || LOAD(self->busy)))
		return;
	set_busy(self, true);
	if (LIKELY(depth - 1 < self->depth && self->scopes[depth - 1].handle == handle)) {
		uint64_t time = trace_time(self->mode);

		if (UNLIKELY(self->depth > depth))
			abandon_above(self, depth, time);
		close_innermost(self, time, phase);
	}
	set_busy(self, false);
}

void stackpulse_trace_end(stackpulse_trace_scope scope)
{
	close_scope(scope, TRACE_END);
}

void stackpulse_trace_abandon(stackpulse_trace_scope scope)
{
	close_scope(scope, TRACE_ABANDONED);
}
