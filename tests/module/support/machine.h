/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The guest as a whole: its files of settings, its CPUs and the module. */
#pragma once

#include "test.h"

bool try_write_file(const char *path, const char *text);
void write_file(const char *path, const char *text);
uint64_t read_number(const char *path);

/* An address that the kernel has mapped, so that only the module's own check can refuse it. */
uint64_t kernel_address(void);

unsigned int cpu_count(void);
void pin(pid_t pid, unsigned int cpu);
/* Returns a CPU that can go offline, or skips the test. */
unsigned int removable_cpu(void);
void set_cpu_online(unsigned int cpu, bool online);

/* These return 0 or an errno. The module is $STACKPULSE_KO. */
int load_module(void);
int unload_module(void);

void restore_machine(void);
