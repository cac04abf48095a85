// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a thread says rarely: its locations, its name, and the code that it generates. */
#include "private.h"
#include "thread.h"

static uint32_t last_id;

/* Returns a note to fill in and send, or NULL if the reader is behind. */
static struct trace_note *begin_note(struct thread *self, enum trace_note_kind kind)
{
	struct trace_buffer *buffer = self->buffer;
	struct trace_note *note = &buffer->notes[buffer->note_head % TRACE_NOTES];

	if (buffer->note_head - __atomic_load_n(&buffer->note_tail, __ATOMIC_ACQUIRE) >=
	    TRACE_NOTES) {
		ADD(buffer->unrecorded, 1);
		return NULL;
	}
	*note = (struct trace_note){ .note_kind = kind, .time = trace_time(self->mode) };
	return note;
}

static void send_note(struct thread *self)
{
	__atomic_store_n(&self->buffer->note_head, self->buffer->note_head + 1, __ATOMIC_RELEASE);
}

/* Of a long path, the end says most. */
static const char *end_of(const char *path, size_t size)
{
	size_t length = path ? strlen(path) : 0;

	return length < size ? path : path + length - size + 1;
}

/* Returns 0 if there are too many. Of two threads that race, one wastes an id. */
static uint16_t number(struct stackpulse_trace_location *location)
{
	uint16_t id = LOAD(location->id);
	uint32_t new_id;

	if (id || LOAD(last_id) >= TRACE_LOCATIONS)
		return id;
	new_id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
	if (new_id < TRACE_LOCATIONS)
		__atomic_compare_exchange_n(&location->id, &id, new_id, false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
	return LOAD(location->id);
}

bool stackpulse_trace_describe(struct thread *self, struct stackpulse_trace_location *location)
{
	uint16_t id = number(location);
	struct trace_note *note;

	if (self->described[id])
		return true;
	if (!id)
		ADD(self->buffer->unrecorded, 1);
	note = id ? begin_note(self, TRACE_NOTE_LOCATION) : NULL;
	if (!note)
		return false;
	note->id = id;
	note->kind = location->kind;
	note->line = location->line;
	TRACE_COPY_TEXT(note->name, location->name);
	TRACE_COPY_TEXT(note->file, end_of(location->file, sizeof(note->file)));
	TRACE_COPY_TEXT(note->function, location->function);
	STORE(location->hash, trace_hash(note->name, note->file, note->function, note->line));
	send_note(self);
	self->described[id] = true;
	return true;
}

static void say(enum trace_note_kind kind, const char *name, size_t length, const void *address,
		uint32_t size)
{
	struct thread *self = stackpulse_trace_join();
	struct trace_note *note;

	if (!self)
		return;
	set_busy(self, true);
	note = begin_note(self, kind);
	if (note) {
		note->address = (uintptr_t)address;
		note->size = size;
		trace_copy_text(note->name, sizeof(note->name), name, length);
		send_note(self);
	}
	set_busy(self, false);
}

void stackpulse_trace_name_thread(const char *name, size_t length)
{
	say(TRACE_NOTE_THREAD_NAME, name, length, NULL, 0);
}

void stackpulse_trace_name_code(const void *address, uint32_t size, const char *name)
{
	say(TRACE_NOTE_CODE, name, SIZE_MAX, address, size);
}
