/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What libstackpulse offers spctl beyond stackpulse.h. The shared library exports none of it. */
#pragma once

#include <stackpulse/stackpulse.h>

#include "common/limits/quota.h"

/*
 * A reader's own data on a file. Both fields start as NULL, and the reader sets
 * them. @destroy runs inside a call on the capture, at the latest stackpulse_close(), and must make
 * no such call itself.
 */
struct sp_user_data {
	void *data;
	void (*destroy)(void *data); /* may be NULL */
};

static inline void sp_user_data_clear(struct sp_user_data *user)
{
	struct sp_user_data old = *user;

	*user = (struct sp_user_data){ 0 };
	if (old.data && old.destroy)
		old.destroy(old.data);
}

/* Destroyed just before the file is closed: once it is released, and no target maps it. */
static inline struct sp_user_data *sp_file_user_data(const struct stackpulse_file *file)
{
	return (struct sp_user_data *)(file + 1);
}

/* For a reader's own work on a sample. It begins refused if the process is over its budget. */
void sp_sample_begin_work(struct sp_work *work, const struct stackpulse_sample *sample);

/* The link register at its resume point, or 0. */
uint64_t sp_sample_resume_link(const struct stackpulse_sample *sample);

/* A hit or a waker may have labels, and no stack. */
static inline bool sp_sample_has_user_stack(const struct stackpulse_sample *sample)
{
	return sample->registers || sample->user_frame_count;
}

struct sp_accounts *sp_capture_accounts(struct stackpulse *capture);

/* A process has begun another program or, unless @by_exec, its main thread has exited. */
typedef void sp_ending_handler(void *data, uint32_t pid, bool by_exec, uint64_t time);

/* @handler, which may be NULL, is called from stackpulse_next(), in step with the samples. */
void sp_capture_watch_endings(struct stackpulse *capture, sp_ending_handler *handler, void *data);

enum sp_finding {
	SP_FINDING_OK,
	SP_FINDING_WARNING,
	SP_FINDING_PROBLEM,
};

typedef void sp_finding_handler(void *data, enum sp_finding finding, const char *subject,
				const char *text);

/* Tells which label ABIs @pid has, or why none is found. It searches as a capture does. */
void sp_diagnose_labels(uint32_t pid, sp_finding_handler *handler, void *data);
