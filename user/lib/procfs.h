/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What /proc says about a process now. */
#pragma once

#include <stdbool.h>

#include "file.h"

/* A thread through which the process's memory is visible: its leader may have exited. */
uint32_t sp_procfs_live_thread(uint32_t pid);

/* Calls @visit for each executable mapping. False if the list could not be read. */
bool sp_procfs_each_area(uint32_t tid, void (*visit)(void *data, const struct sp_area *area),
			 void *data);

/* These return a string to free, or NULL. */
char *sp_procfs_exe(uint32_t tid);
char *sp_procfs_cmdline(uint32_t tid);
