/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Records the waits of goroutines and other tasks, by the probes that their runtimes ask for. */
#pragma once

#include "runtime/tasks.h"

#define TASKS_DEFAULT_PERCENT 2

struct tasks;

/* @share is the part of one CPU's time that each file's probes may take. It may be 0. */
struct tasks *tasks_new(double share, void (*warn)(void *data, const char *message), void *data);
/* After the capture is closed. */
void tasks_free(struct tasks *tasks);

/* For the capture's options. */
const struct sp_gate_client *tasks_client(const struct tasks *tasks);
/* @absence is NULL, or says why the capture has no probes. */
void tasks_follow(struct tasks *tasks, struct stackpulse *capture, const char *absence);
/* Probes the program at @path before any process runs it. */
void tasks_expect(struct tasks *tasks, const char *path);

/* The recorder fills it in. Its writer is NULL while there is no spool. */
struct task_sink *tasks_sink(struct tasks *tasks);

/* Around each call that drains the capture. @is_last is for a spool's last. */
void tasks_begin_batch(struct tasks *tasks);
void tasks_end_batch(struct tasks *tasks, bool is_last);
/* When the next batch should begin at the latest, on the samples' clock. */
uint64_t tasks_due(const struct tasks *tasks);

/* For a hit behind a gate. */
void tasks_see(const struct stackpulse_sample *hit);
void tasks_see_ending(struct tasks *tasks, uint32_t pid, uint64_t time_ns);

/* After a spool's last batch. If another follows, so does the second. */
void tasks_end_spool(struct tasks *tasks, uint64_t time_ns, bool is_last);
void tasks_next_spool(struct tasks *tasks, struct spool_writer *writer, struct carrier *carrier);
