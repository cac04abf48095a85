/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Publishes anew whenever a thread enters or leaves a context. */
#pragma once

#include <Python.h>

/* Returns 0, or -1 with an exception. */
int switches_follow(void);

/* Follows those that an extension module makes, which was loaded from @path since. */
void switches_follow_library(const char *path);

/* Publishes after the current context's labels have changed. It keeps a pending exception. */
void switches_refresh(void);
