/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The capture's members and their mappings, replayed in step with the samples. Where the replay
 * has a gap, a process is stale until it is scanned from /proc; so running out of memory here
 * costs a scan, and is no error.
 */
#pragma once

#include <sys/param.h>
#include <sys/queue.h>

#include "common/clock.h"
#include "common/limits/budget.h"
#include "common/limits/quota.h"
#include "common/private_api.h"
#include "lib/labels/registry.h"
#include "lib/labels/untouched.h"
#include "lib/source/sideband.h"
#include "lib/source/source.h"
#include "lib/variables/interpreter.h"
#include "lib/variables/registry.h"
#include "moved_code.h"
#include "space.h"
#include "thread.h"

/* Of a pending process. Until then, a library may be mapped but not yet relocated. */
#define SP_LOADER_ATTEMPTS 20

/* What a source that walks stacks was last told of a process's mappings. */
struct sp_shared_mappings {
	uint64_t digest;
	uint64_t time;
	uint64_t layout; /* the last of the process that gave this list */
	bool has_all_files, was_taken;
	unsigned int repeats; /* of the same list, which it may be refusing */
	unsigned int misses;  /* samples since then that it did not do for */
};

struct sp_process {
	struct stackpulse_process public; /* first, so that its pid is the key */
	uint32_t parent;		  /* 0 unless it was seen to fork */
	char *exe;
	char *words; /* the command line, as the process has it */
	size_t words_size;
	uint64_t cmdline_due; /* when to read it again, unless samples bring it */
	struct sp_space space;
	/* Only programs and libraries, and where they were loaded, whatever has since covered them.
	 */
	struct sp_space loaded;
	struct sp_moved_code moved;
	struct sp_process_labels labels;
	struct sp_process_variables variables;
	struct sp_process_interpreter interpreter;
	struct sp_shared_mappings shared;
	struct sp_identity identity; /* of the image that @space describes */
	uint64_t scanned_at;	     /* older changes are in @space already */
	uint64_t map_changes;
	bool stale;
	bool follows_children;
	bool is_target; /* it or an ancestor was given by id, was listed or has been sampled */
	bool leader_exited;
	bool outlives_leader;
	bool ended; /* all its threads have */
	bool reaped;
	struct sp_space unloaded; /* what /proc lacked at the last sweep */
	uint64_t next_unload_check;
	LIST_ENTRY(sp_process) link;

	struct sp_quota quota;
	struct sp_claim claim;
	unsigned int lingered; /* sweeps since its leader exited */
	uint64_t user_due;     /* when to look again at who runs it */
	bool evicted;	       /* see process_budget.h */

	/* For samples from a time whose changes were lost. */
	uint64_t unreliable_until;
	uint64_t faults;	/* before the last scan, if that followed a loss; or 0 */
	bool unseen_exec;	/* they may be of another image than @space */
	bool unreliable;	/* the sample in hand is one */
	struct sp_space linked; /* the program, and the libraries that it cannot unload */

	/* While it waits to be scanned or to have its labels registered. */
	bool pending;
	unsigned int attempts;
	uint64_t retry_at;
	LIST_ENTRY(sp_process) pending_link;
};

struct sp_processes {
	const struct sp_source *source;
	const struct stackpulse_options *options;
	const struct sp_variable_client *variables;	  /* NULL unless some are wanted */
	const struct sp_interpreter_client *interpreters; /* likewise */
	uint32_t watch_count;				  /* of words, in all processes so far */
	sp_ending_handler *on_ending;			  /* or NULL */
	void *ending_data;
	int64_t clock_offset;
	struct sp_files files;
	void *by_pid; /* a tsearch() tree */
	LIST_HEAD(, sp_process) all;
	LIST_HEAD(, sp_process) pending;
	void *by_tid; /* likewise */
	LIST_HEAD(, sp_thread) threads;
	uint64_t next_due; /* no pending process is due before; UINT64_MAX if there is none */
	uint64_t last_image;
	struct sp_process *last_sampled;
	struct sp_process unknown; /* stands in where a sample's mappings are not known */
	bool follows_children;	   /* for members that were not seen to fork */
	bool follows_any;	   /* there are named targets, which any process may enter */
	bool follows_all;
	bool members_unlisted;
	bool some_exited;  /* a process has lost its leader, and may have ended */
	uint64_t replayed; /* the time of the record in hand */
	uint64_t last_loss_at;
	uint64_t watch_until; /* batches are short until then */
	struct sp_accounts accounts;
	struct sp_untouched untouched;
};

void sp_processes_free(struct sp_processes *processes);

/* NULL if nothing is known of it. */
struct sp_process *sp_processes_find(struct sp_processes *processes, uint32_t pid);

/* Notes a process that was just attached. */
void sp_processes_expect(struct sp_processes *processes, uint32_t pid, uint32_t flags);
void sp_processes_expect_any(struct sp_processes *processes, bool takes_all);
/* Of a process in a named target, that is known only once it has been listed or sampled. */
bool sp_processes_is_target(struct sp_processes *processes, uint32_t pid);
void sp_processes_apply(struct sp_processes *processes, const struct sp_change *change);
/* Changes from @time until now may have been missed. */
void sp_processes_note_loss(struct sp_processes *processes, uint64_t time);
/* Asks the source for members that no change told of, if there may be any. */
int sp_processes_list_members(struct sp_processes *processes, struct stackpulse_error *error);

/* Whoever has the sample's pid, or a placeholder. */
struct sp_process *sp_processes_sampled(struct sp_processes *processes, uint32_t pid);
/* Brings that one up to date. Returns a placeholder if the sample is of another image. */
struct sp_process *sp_processes_for_sample(struct sp_processes *processes,
					   struct sp_process *process,
					   const struct sp_sample *sample);
/* A process of which only the pid is known. */
struct sp_process *sp_processes_placeholder(struct sp_processes *processes, uint32_t pid);

void sp_process_make_pending(struct sp_processes *processes, struct sp_process *process);
void sp_process_make_stale(struct sp_processes *processes, struct sp_process *process);
/* Drops its mappings and labels, and leaves it unreliable with no scan pending. */
void sp_process_forget(struct sp_process *process);
/* As stackpulse_find_mapping(), among the loaded files. */
const struct stackpulse_mapping *sp_process_find_loaded(const struct sp_process *process,
							uint64_t address);

/* Scans and registers the pending processes that are due. */
void sp_processes_update_pending(struct sp_processes *processes);

/* A process or thread marked before a batch has no samples after it, and can then be dropped. */
void sp_processes_mark_reaped(struct sp_processes *processes);
void sp_processes_drop_reaped(struct sp_processes *processes);

void sp_process_forget_mappings(struct sp_process *process);

/* Grows whenever the answer to a lookup may change. */
static inline uint64_t sp_process_layout(const struct sp_process *process)
{
	return process->map_changes + process->scanned_at + process->moved.revision;
}

static inline bool sp_processes_have_labels(const struct sp_processes *processes)
{
	return !processes->files.without_labels;
}

static inline uint64_t sp_processes_now(const struct sp_processes *processes)
{
	return sp_clock_read(CLOCK_MONOTONIC) - processes->clock_offset;
}

/* How long to wait before registering anew, when that has not helped so many times. */
static inline uint64_t sp_recheck_delay(unsigned int rechecks)
{
	return 4 * NS_PER_MS << MIN(rechecks, 10);
}
