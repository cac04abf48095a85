/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#pragma once

#include "record/session.h"

/* How the recording stood at its last flush, on one line. */
char *describe_status(const struct session *session);

/* Says on standard error how a recording went, and what to type next. */
void print_summary(const struct session *session, const char *spool_path, const char *export_path);
