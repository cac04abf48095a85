/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The subcommands, and how they all talk to the user. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/message.h"
#include "cli/options/arguments.h"

#define DEFAULT_SPOOL "stackpulse.spool"
#define DEFAULT_WINDOW "10s"
#define DEFAULT_PUSH_TIMEOUT "1m"

/* Each returns the exit status. */
int command_record(struct arguments *arguments);
int command_attach(struct arguments *arguments);
int command_top(struct arguments *arguments);
int command_report(struct arguments *arguments);
int command_annotate(struct arguments *arguments);
int command_diff(struct arguments *arguments);
int command_info(struct arguments *arguments);
int command_import(struct arguments *arguments);
int command_push(struct arguments *arguments);
int command_status(struct arguments *arguments);
int command_doctor(struct arguments *arguments);

/* Rounded down to a tenth, so that only all is 100%. */
double cli_percent(uint64_t part, uint64_t whole);

/* Whether @path's ending names a format that report_export() writes, as ".pb.gz" does. */
bool report_is_export_path(const char *path);

/* Writes the spool at @spool_path to @path, in the format that its ending names. */
bool report_export(const char *spool_path, const char *path, bool of_heap, GError **error);

/* Returns the exit status: a failure, with its line, if standard output could not be written. */
int cli_finish_stdout(void);
