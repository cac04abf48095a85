/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One recording: a capture, drained into a spool. */
#pragma once

#include "record/recorder.h"
#include "spans/spans.h"

struct session {
	struct stackpulse *capture;
	struct spool_writer *writer; /* NULL where the caller reads the capture itself */
	struct recorder *recorder;
	struct spans *spans; /* NULL if none are wanted */
	struct spool_counters counters;
	const struct stackpulse_options *options;
	const struct label_filter *labels;
	const GArray *tags; /* struct spool_tag */
	uint64_t start_ns;
	uint64_t flushed_ns;
	void (*warn)(const char *message);
};

/* By enum stackpulse_unwind, with NULL at the end. */
extern const char *const session_unwind_names[];

/* Opens the capture, after loading the module if that is installed but not loaded. */
bool session_open(struct session *session, struct stackpulse_options *options, GError **error);
void session_close(struct session *session);

/* Turns a result of the library's into @error. */
bool session_check(int result, const struct stackpulse_error *cause, GError **error);

/* Tells the user, and the spool. */
void session_warn(void *session, const char *message);

/* Begins the spool in @fd, which @name describes. Precedes any attach, whose warnings it keeps. */
bool session_begin_spool(struct session *session, int fd, const char *name, const char *command,
			 GError **error);
bool session_start(struct session *session, GError **error);

/* Stores the samples taken so far, and registers the labels that are due. */
bool session_drain(struct session *session, GError **error);

/*
 * Waits for samples, but not past @deadline_ns, and drains. Returns at once, and sets *@called, if
 * @other_fd is readable. It comes back at least ten times a second.
 */
bool session_step(struct session *session, int other_fd, uint64_t deadline_ns, bool *called,
		  GError **error);

/* Stops sampling, and stores what is left. */
bool session_stop(struct session *session, GError **error);
bool session_finish(struct session *session, bool with_names, GError **error);
