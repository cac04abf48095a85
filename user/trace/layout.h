/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What libstackpulse-trace and spctl agree on.
 *
 * spctl invites a process: through its environment, or by writing into its memory. From then on
 * each thread, at its first record, makes a sealed buffer and sends it to the socket that the
 * invitation names. A buffer has one writer and one reader, and describes its own locations.
 */
/* A guard, because sparse takes one file by two paths for two files. */
#ifndef TRACE_LAYOUT_H
#define TRACE_LAYOUT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

/* Any change to this file's layouts needs a new number. */
#define TRACE_MAGIC 0x3165636172747073 /* "sptrace1" */

/* Holds a struct trace_invitation, in hexadecimal. */
#define TRACE_VARIABLE "STACKPULSE_TRACE"
/* An empty mapping, whose name goes on with the address of the struct trace_mailbox. */
#define TRACE_SIGNPOST "stackpulse-trace-mailbox:"

/* The label whose value is the hashes of the open scopes, outermost first; 0 is one too deep. */
#define TRACE_LABEL_KEY "\0\xff@span"
#define TRACE_LABEL_KEY_SIZE (sizeof(TRACE_LABEL_KEY) - 1)

#define TRACE_DEPTH 64
#define TRACE_LOCATIONS 16384 /* ids start at 1 */
#define TRACE_NOTES 2048
#define TRACE_MIN_RECORDS 512
#define TRACE_MAX_RECORDS (1 << 24)

#define TRACE_ACCUM 1
#define TRACE_LOG 2
#define TRACE_COUNTER 4 /* times are the CPU's counter, and not CLOCK_MONOTONIC */

/* Follows enum stackpulse_trace_kind: an interval that is told once it is over. */
#define TRACE_KIND_FRAME 5

struct trace_invitation {
	uint64_t address;   /* of the socket; anyone can see it */
	uint64_t secret[2]; /* the message that carries a buffer */
	uint32_t serial;    /* never 0; stackpulse_trace_recording has it while it stands */
	uint32_t mode;
	uint32_t records; /* a power of two */
	uint32_t recorder_pid;
	uint32_t recorder_uid; /* the socket must be this user's */
	uint32_t unused;
};

struct trace_mailbox {
	uint64_t magic;
	uint64_t recording; /* the address of stackpulse_trace_recording */
	struct trace_invitation invitation;
};

enum trace_phase {
	TRACE_START = 0,     /* or the only record of its kind */
	TRACE_END = 1,	     /* the log has the end of every scope whose start it has */
	TRACE_ABANDONED = 2, /* the scope around it ended first */
	TRACE_GAP = 3,	     /* records are missing from here to the next one */
};

struct trace_record {
	uint64_t time;
	uint64_t param64; /* a frame's length */
	uint32_t param32;
	uint16_t location;
	uint16_t phase;
};

struct trace_total {
	uint64_t count;
	uint64_t timed; /* those of them that are in @time */
	uint64_t time;
};

enum trace_note_kind {
	TRACE_NOTE_LOCATION,
	TRACE_NOTE_THREAD_NAME,
	TRACE_NOTE_CODE,
};

/* What is said rarely. A location's note comes before its first record. */
struct trace_note {
	uint16_t note_kind;
	uint16_t id;
	uint16_t kind;
	uint16_t unused;
	uint32_t line;
	uint32_t size;
	uint64_t address;
	uint64_t time;
	char name[256];
	char file[128];
	char function[96];
};

struct trace_identity {
	uint64_t magic;
	uint64_t start;
	uint32_t pid, tid;	 /* in its own namespace */
	uint32_t missed_threads; /* others of the process, whose buffers could not be sent */
	char comm[20];
	char exe[976];
	char cmdline[1024];
};

/* A head is released after what it covers is written, and a tail after that is read. */
struct trace_buffer {
	struct trace_identity identity;

	uint64_t head __attribute__((aligned(128)));
	uint64_t note_head;
	uint64_t dropped;    /* from the log alone */
	uint64_t unrecorded; /* from the totals too */
	uint64_t too_deep;
	uint64_t end; /* when the thread exited, or 0 */

	/* The reader's. */
	uint64_t tail __attribute__((aligned(128)));
	uint64_t note_tail;
	uint32_t closed __attribute__((aligned(128)));

	struct trace_total totals[TRACE_LOCATIONS] __attribute__((aligned(128)));
	struct trace_note notes[TRACE_NOTES];
	struct trace_record records[];
};

static inline size_t trace_buffer_size(const struct trace_invitation *invitation)
{
	size_t records = invitation->mode & TRACE_LOG ? invitation->records : 0;

	return sizeof(struct trace_buffer) + records * sizeof(struct trace_record);
}

static inline socklen_t trace_socket_address(const struct trace_invitation *invitation,
					     struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1,
			"stackpulse-trace-%016llx", (unsigned long long)invitation->address);
}

static inline uint64_t trace_counter(void)
{
	uint64_t low, high = 0;

#ifdef __x86_64__
	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
#else
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(low));
#endif
	return high << 32 | low;
}

static inline uint64_t trace_time(uint32_t mode)
{
	struct timespec now;

	if (__builtin_expect(mode & TRACE_COUNTER, TRACE_COUNTER))
		return trace_counter();
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Into zeros. A text that is too long is cut between characters. */
static inline void trace_copy_text(char *field, size_t size, const char *text, size_t length)
{
	length = text ? strnlen(text, length < size ? length : size) : 0;
	if (length == size)
		for (length--; length > size - 4 && (text[length] & 0xc0) == 0x80;)
			length--;
	if (length)
		memcpy(field, text, length);
}

#define TRACE_COPY_TEXT(field, text) trace_copy_text(field, sizeof(field), text, SIZE_MAX)

/* FNV-1a. Recordings hold these, so it never changes. */
static inline uint64_t trace_hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (uint8_t)*text) * 0x100000001b3;
	while (*text++);
	return hash;
}

static inline uint64_t trace_hash(const char *name, const char *file, const char *function,
				  uint32_t line)
{
	uint64_t hash = trace_hash_text(0xcbf29ce484222325 + line, name);

	return trace_hash_text(trace_hash_text(hash, file), function) | 1;
}

#endif
