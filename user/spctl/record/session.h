/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One recording: a capture, drained into a spool, or into one after another. */
#pragma once

#include "record/recorder.h"
#include "spans/spans.h"
#include "variable/finder.h"

struct session {
	struct stackpulse *capture;
	struct spool_writer *writer; /* NULL where the caller reads the capture itself */
	struct recorder *recorder;
	struct spans *spans;   /* NULL if none are wanted */
	struct finder *finder; /* NULL if no variables are */
	struct heap *blocks;   /* NULL unless the heap is recorded */
	struct tasks *tasks;   /* NULL unless waits are */
	struct sp_probe_options probes;
	GPtrArray *early_notes;		/* for the first spool */
	struct spool_counters counters; /* since the start */
	struct spool_counters earlier;	/* what earlier spools have of them */
	const struct stackpulse_options *options;
	uint64_t start_ns;
	bool command_ended; /* by itself; the caller sets it before session_stop() */
	bool targets_ended; /* likewise, for all that were attached too */
	bool left_daemons;  /* which the recording does not follow */
	uint64_t flushed_ns, released_ns;
	uint64_t spool_start_ns, spool_start_epoch_ns;

	/* The caller sets these first. */
	const struct label_filter *labels;
	const struct wanted *wanted; /* NULL for none */
	const char *command;
	struct namer *namer; /* NULL if no names are wanted. The caller keeps it working */
	const GArray *tags;  /* struct spool_tag */
	enum spool_heap heap;
	double probe_share;	    /* of the time, for the probes on tasks */
	bool rotates;		    /* there may be more than one spool */
	uint32_t default_frequency; /* 0 for the library's */
};

/* @capability is a STACKPULSE_CAN_*. */
static inline bool source_can(enum stackpulse_source source, uint32_t capability)
{
	return stackpulse_describe_source(source)->capabilities & capability;
}

/* By enum stackpulse_unwind, with NULL at the end. */
extern const char *const session_unwind_names[];

/*
 * Opens the capture, after loading the module if that is installed but not loaded. It changes this
 * process's limits and signals, so a command is forked first.
 */
bool session_open(struct session *session, struct stackpulse_options *options, GError **error);
void session_close(struct session *session);

/* Turns a result of the library's into @error. */
bool session_check(int result, const struct stackpulse_error *cause, GError **error);

/* Tells the user, and the spool. */
void session_warn(void *session, const char *message);

/* Tells the user, once, if debuginfod has failed. The spool has its note from the naming. */
void session_warn_of_servers(void);

/*
 * Begins a spool in @fd, which @name describes. The first keeps the warnings that came before
 * it. A later one follows session_end_spool() at once, and starts where that one ends.
 */
bool session_begin_spool(struct session *session, int fd, const char *name, GError **error);

/* Probes the program that a command is about to run, or else its first hits would be missed. */
void session_expect(struct session *session, const char *path);

/* Waits, for a while, until the targets' files have been searched for variables. */
void session_await_variables(struct session *session);
/* The label set that the user might want, or NULL. */
const char *session_suggested_set(const struct session *session);

bool session_start(struct session *session, GError **error);

/* Stores the samples taken so far, and registers the labels that are due. */
bool session_drain(struct session *session, GError **error);

/*
 * Waits for samples, but not past @deadline_ns, and drains. Returns at once, and sets *@called, if
 * @other_fd is readable. It comes back at least ten times a second.
 */
bool session_step(struct session *session, int other_fd, uint64_t deadline_ns, bool *called,
		  GError **error);

/* Stores everything up to now, as session_stop() does, but sampling goes on. */
bool session_cut(struct session *session, GError **error);

/* Follows either. The names of files are left to the namer. */
struct segment *session_end_spool(struct session *session, GError **error);

/* Stops sampling, and stores what is left. */
bool session_stop(struct session *session, GError **error);
bool session_finish(struct session *session, GError **error);
