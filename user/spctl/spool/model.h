/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a spool holds. Enum values are stored, so they never change. Ids start at 1. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/build.h"

/* Said of a whole recording, by --tag. Keys are distinct. */
struct spool_tag {
	const char *key;
	const char *value;
};

#define SPOOL_SOURCE_PERF_DATA "perf.data"

enum spool_heap {
	SPOOL_HEAP_NONE = 0,
	SPOOL_HEAP_FROM_START = 1, /* of a command */
	SPOOL_HEAP_ATTACHED = 2,   /* its targets may have older blocks */
};

struct spool_info {
	const char *source;  /* "module" or "perf", or the format that it was imported from */
	const char *event;   /* as -e names it: "cpu-clock", "page-faults:u" */
	uint64_t period;     /* events between samples */
	uint64_t sample_ns;  /* CPU time that a sample stands for; 0 if the event is not time */
	bool time_estimated; /* sample_ns comes from a measured cycle rate */
	uint32_t stack_size; /* the cap on a sample's stack bytes */
	const char *host;
	const char *boot_id;
	const char *kernel;
	const char *arch;
	const char *command;	 /* spctl's own command line */
	uint64_t start_ns;	 /* CLOCK_MONOTONIC, the samples' clock */
	uint64_t start_epoch_ns; /* CLOCK_REALTIME at the same moment */
	const char *unwind;	 /* "auto", "client", "fp" or "compare" */
	bool off_cpu;		 /* waits were recorded too */
	const struct spool_tag *tags;
	size_t tag_count;
	enum spool_heap heap; /* whether allocations were recorded too */
};

enum spool_file_kind {
	SPOOL_FILE_ELF = 0,	  /* a frame's offset is a file offset; the vDSO is one of these */
	SPOOL_FILE_KERNEL = 1,	  /* a frame's offset is a kernel address */
	SPOOL_FILE_ANONYMOUS = 2, /* code in no file, or in no known mapping: a user address */
};

struct spool_file {
	enum spool_file_kind kind;
	const char *path; /* or "[vdso]", "[kernel]", "[anon]", "[unknown]" */
	const uint8_t *build_id;
	size_t build_id_size;
	const struct elf_segment *segments; /* none if the file could not be read */
	size_t segment_count;
	uint32_t uid,
		gid; /* with whose rights it and its debug files are opened; 0 for its owner's */
};

/* What lies beyond a stack's outermost frame. */
enum spool_root {
	SPOOL_ROOT_COMPLETE = 0,
	SPOOL_ROOT_NO_USER_STACK = 1,	 /* exec, exit or a kernel worker */
	SPOOL_ROOT_STACK_SIZE = 2,	 /* deeper than --stack-size */
	SPOOL_ROOT_STACK_UNREADABLE = 3, /* a stack page was absent, or the stack pointer wild */
	SPOOL_ROOT_FOREIGN_STACK = 4,	 /* another stack, or one of unknown extent */
	SPOOL_ROOT_NO_UNWIND_INFO = 5,	 /* the outermost frame's code has no CFI */
	SPOOL_ROOT_BAD_UNWIND_INFO = 6,	 /* its CFI led nowhere */
	SPOOL_ROOT_GUESSED = 7,		 /* a root was reached, but by a frame-pointer guess */
	SPOOL_ROOT_UNMAPPED = 8,	 /* an address in no known mapping */
	SPOOL_ROOT_FILE_UNREADABLE = 9,	 /* the mapped file was gone before it could be opened */
	SPOOL_ROOT_32_BIT = 10,		 /* 32-bit processes are not unwound */
	SPOOL_ROOT_SWITCHING = 11,	 /* the thread was being switched out */
	SPOOL_ROOT_MAPPINGS_LOST = 12,	 /* the process's mappings were in doubt after a loss */
	SPOOL_ROOT_FRAME_POINTERS = 13,	 /* --unwind fp, which cannot tell a whole stack */
	SPOOL_ROOT_RETURN_PROBE = 14,	 /* a uretprobe has replaced a return address */
	SPOOL_ROOT_MANY_PATHS =
		15,		 /* its process had added more call paths than a report can hold */
	SPOOL_ROOT_DAMAGED = 16, /* never stored: the callers lay in a damaged chunk */
	SPOOL_ROOT_OVER_BUDGET =
		17,		    /* its process had used up its memory or time in the recorder */
	SPOOL_ROOT_NO_CALLERS = 18, /* another tool recorded none that can be used */
	SPOOL_ROOT_INTERPRETER = 19,  /* the native frames are whole, but not the interpreter's */
	SPOOL_ROOT_CODE_CHANGED = 20, /* generated code may have been replaced before it was read */
	SPOOL_ROOT_VIRTUAL_THREAD = 21, /* its callers were in the runtime's heap */
	SPOOL_ROOT_COUNT,
};

/* A key that a sample lacks is (none) under SPOOL_LABELS_READ, and (unknown) otherwise. */
enum spool_label_state {
	SPOOL_LABELS_READ = 0, /* all of the thread's labels; there may be none */
	SPOOL_LABELS_NOT_REGISTERED = 1,
	SPOOL_LABELS_UNREADABLE = 2,
	SPOOL_LABELS_CUT = 3,
	SPOOL_LABELS_NOT_SUPPORTED = 4, /* the source "perf" has none */
	SPOOL_LABELS_DAMAGED = 5,	/* never stored: they lay in a damaged chunk */
	SPOOL_LABEL_STATE_COUNT,
};

/* Any bytes, with no terminator. Keys are distinct within a set. */
struct spool_label {
	const char *key;
	const char *value;
	uint32_t key_size;
	uint32_t value_size;
};

/* The pid or tid of one that a damaged chunk defined. */
#define SPOOL_ID_LOST UINT32_MAX

static inline uint32_t spool_known_id(uint32_t id)
{
	return id == SPOOL_ID_LOST ? 0 : id;
}

/* One program image in one process, under one title: exec or a new title starts another. */
struct spool_process {
	uint32_t pid;
	const char *exe;     /* "" if unknown */
	const char *cmdline; /* "" if unknown */
};

/* A thread under one name in one cgroup: renaming or moving it starts another. */
struct spool_thread {
	uint32_t process;
	uint32_t tid;
	const char *comm;
	const char *cgroup; /* its path; "" or NULL if unknown */
	uint64_t cgroup_id; /* not stored: equal ids, other than 0, spare comparing paths */
};

struct spool_sample {
	uint64_t time_ns;
	uint32_t cpu;
	uint32_t thread;
	uint32_t stack;
	uint32_t labels;
};

/* How much of a command's run a recording holds. */
enum spool_run {
	SPOOL_RUN_NOT_STATED = 0, /* before version 1.4 */
	SPOOL_RUN_PART = 1,	  /* or there was no command */
	SPOOL_RUN_WHOLE = 2,	  /* from its start, until it ended by itself */
};

/* Running totals. Recorded is the number of samples in the spool; taken is recorded plus lost. */
#define SPOOL_COUNTERS_IN_1_3 12

/* Their record has these in this order, so add new ones after the last that it stores. */
struct spool_counters {
	uint64_t time_ns;	      /* when they were read; the last one ends the recording */
	uint64_t lost_ring_full;      /* samples */
	uint64_t lost_nested;	      /* samples that interrupted the writing of another */
	uint64_t throttled;	      /* times the kernel paused a counter that fired too often */
	uint64_t lost_mappings;	      /* mapping and task records */
	uint64_t untracked_processes; /* children left out because the process table was full */
	uint64_t unsampled_cpus;      /* CPUs that could not be given a counter */
	uint64_t unwind_compared;     /* samples unwound by both the kernel and the client */
	uint64_t unwind_differences;  /* those of them on which the two disagreed */
	uint64_t walked_in_kernel;    /* samples whose user stack the kernel walked */
	uint64_t lost_waits;	      /* for any cause; they are not among the samples */
	uint64_t untracked_waits;     /* of the threads that a full table left out */
	uint64_t cpu_ns;	      /* the kernel's own account of the targets; 0 if unknown */
	uint64_t follows_threads;     /* see struct stackpulse_settings */
	uint64_t run;		      /* enum spool_run */
	uint64_t cpus_left_out;	      /* on purpose: by --cpu, or for being isolated */
	uint64_t lost_allocations;
	uint64_t lost_frees;
	uint64_t untracked_blocks; /* for which the recorder had no room */
	/* It stores neither of these. */
	uint64_t lost_disk_full; /* samples just before this spool */
	uint64_t lost_damaged;	 /* samples; the reader counts these */
};

#define SPOOL_COUNTERS_STORED (offsetof(struct spool_counters, lost_disk_full) / sizeof(uint64_t))

static inline uint64_t spool_counters_lost(const struct spool_counters *counters)
{
	return counters->lost_ring_full + counters->lost_nested + counters->lost_disk_full +
	       counters->lost_damaged;
}

struct spool_reason {
	const char *name;   /* short, and stable because scripts match it */
	const char *advice; /* the cause, and the remedy where there is one */
};

/* The last of each stands for whatever a later version has added. */
extern const struct spool_reason spool_roots[SPOOL_ROOT_COUNT + 1];
extern const struct spool_reason spool_label_states[SPOOL_LABEL_STATE_COUNT + 1];

static inline bool spool_root_is_incomplete(uint32_t root)
{
	return root != SPOOL_ROOT_COMPLETE && root != SPOOL_ROOT_NO_USER_STACK;
}
