/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Tasks: goroutines, futures and their like, which wait without their thread. A runtime follows
 * them by probes, which record/tasks/ keeps to a budget by switching them on only in windows of
 * time.
 */
#pragma once

#include <glib.h>

#include "common/limits/account.h"
#include "common/probes.h"
#include "spool/writer.h"

struct carrier;

/* Where the waits of all tasks go. */
struct task_sink {
	struct spool_writer *writer;
	/* Gives a hit's time, CPU, thread and labels, and its stack if that is wanted. */
	struct spool_sample (*intern)(void *data, const struct stackpulse_sample *sample,
				      bool with_stack);
	void (*store)(void *data, const struct spool_wait *wait);
	void *data;
};

/* A time in which no hit is missed. */
struct task_window {
	uint64_t opened_ns; /* 0 between windows */
	/* It stands for a cycle that is longer. Both are 0 if it has no planned end. */
	uint64_t length_ns, cycle_ns;
	bool is_from_start; /* no process had begun before it */
};

/* One probed file. */
struct task_file {
	void *build; /* the runtime's own */
	struct task_sink *sink;
	struct task_window window;
	bool has_left_out;	     /* some task, for want of room or of time to follow it */
	bool has_unfinished;	     /* a wait is missing since the recording ended before it */
	uint64_t longest_counted_ns; /* 0 unless totals lack the waits that outlast a window */
};

/* The tasks of one program image, as one file's probes see them. */
struct task_process {
	struct task_file *file;
	uint32_t pid;
	uint32_t last_number; /* of a task */
	struct sp_claim claim;
	void *own;
};

enum task_stop {
	TASK_STOP_PAUSE,     /* the window is over */
	TASK_STOP_SPOOL,     /* the probes stay as they are, and carry() follows */
	TASK_STOP_RECORDING, /* nothing follows either of these but free() */
	TASK_STOP_EXIT,
};

struct runtime_tasks {
	const char *noun; /* in the plural */
	/* Of the functions by which tasks wait and wake, which say nothing of the reason. */
	const char *own_prefixes[6];

	/*
	 * Returns its description of the file, for g_free(); or NULL. *@problem is for a file
	 * whose tasks it cannot follow, and has the remedy.
	 */
	void *(*examine)(int fd, struct sp_gated_probes *found, const char **problem);

	void *(*create)(void);
	void (*free)(void *own);
	void (*see)(struct task_process *process, const struct stackpulse_sample *hit);
	/* Stores what it knows up to @time_ns. It has seen all the hits before that. */
	void (*stop)(struct task_process *process, uint64_t time_ns, enum task_stop why);
	void (*carry)(struct task_process *process, struct carrier *carrier);
	/*
	 * Looks in the process's memory whether waits have ended unseen: at those that are due, or
	 * at all that no hit would tell of. Returns when the next one is due, or UINT64_MAX. It may
	 * be NULL.
	 */
	uint64_t (*look)(struct task_process *process, uint64_t now_ns, bool at_all);
};

/* A hash table of entries that each begin with their uint64_t key. It frees them. */
GHashTable *task_table_new(void);
/* An entry of @size zeros after its key; or NULL if there is no room. */
void *task_table_add(struct task_process *process, GHashTable *table, uint64_t key, size_t size);
void task_table_remove(struct task_process *process, GHashTable *table, uint64_t key, size_t size);
void task_table_clear(struct task_process *process, GHashTable *table, size_t size);

static inline void *task_table_find(GHashTable *table, uint64_t key)
{
	return g_hash_table_lookup(table, &key);
}

#define for_each_task(entry, table)                                         \
	for (GHashTableIter iterator,                                       \
	     *once = (g_hash_table_iter_init(&iterator, table), &iterator); \
	     g_hash_table_iter_next(once, NULL, (void **)&(entry));)

static inline struct spool_sample task_intern(const struct task_process *process,
					      const struct stackpulse_sample *hit, bool with_stack)
{
	const struct task_sink *sink = process->file->sink;

	return sink->intern(sink->data, hit, with_stack);
}

/* @factor is how many waits it stands for. */
void task_store_wait(const struct task_process *process, struct spool_wait wait, double factor);
void task_store_lifetime(const struct task_process *process, const struct spool_sample *ids,
			 uint64_t start_ns, uint64_t end_ns, uint32_t flags);

/* A probe at @offset of the file, with no arguments yet. NULL if there are too many. */
struct stackpulse_probe *task_probe_add(struct sp_gated_probes *found, uint32_t id, uint64_t offset,
					uint32_t flags);
/* These add an argument: a register, what is at @offset from it, and what that points to. */
void task_probe_register(struct stackpulse_probe *probe, uint8_t base);
void task_probe_memory(struct stackpulse_probe *probe, uint8_t base, int64_t offset, uint8_t size);
void task_probe_field(struct stackpulse_probe *probe, uint8_t base, int64_t offset, uint16_t field);
