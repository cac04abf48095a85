/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The command that `spctl record` runs. It waits before exec until sampling is ready. */
#pragma once

#include <glib.h>
#include <pwd.h>
#include <stdbool.h>
#include <sys/types.h>

/* Plus the signal, this is the status of a command that a signal ended. */
#define SIGNAL_STATUS_BASE 128

struct child {
	pid_t pid;
	int channel; /* -1 once it is released */
	bool told;
	const char *name;
};

/* Runs it as @user, unless that is NULL. */
bool child_fork(struct child *child, char **argv, const struct passwd *user, GError **error);

/* Lets it exec, without waiting. */
bool child_tell(struct child *child);

/* Lets it exec, and waits to hear whether that worked. */
bool child_release(struct child *child, GError **error);

/* Reaps it and returns its status as a shell would. One that was never released just exits. */
int child_wait(struct child *child);
