/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What /proc says about a process now. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include <stackpulse/stackpulse.h>

/* A mapping as the kernel describes it. */
struct sp_area {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	dev_t device;
	uint64_t inode;
	uint64_t inode_generation; /* 0 if unknown */
	const char *path;
	uint32_t relative;	 /* a process that may see the same files, and live longer; or 0 */
	bool executable, shared; /* set only by /proc; perf tells of code alone */
};

/* Whether it numbers processes as our own pid namespace does. */
bool sp_procfs_is_ours(void);

/* Whether that namespace is the initial one. */
bool sp_procfs_shows_machine(void);

/* The time that all CPUs have spent on threads since the boot, to within a tick each. */
uint64_t sp_procfs_busy_ns(void);

/* The threads on the machine, or 0. */
uint32_t sp_procfs_thread_count(void);

/* A thread through which the process's memory is visible: its leader may have exited. */
uint32_t sp_procfs_live_thread(uint32_t pid);

/* Whether none of its threads has any memory left. */
bool sp_procfs_has_ended(uint32_t pid);

/* Calls @visit for each mapping. False if the list could not be read. */
bool sp_procfs_each_area(uint32_t tid, void (*visit)(void *data, const struct sp_area *area),
			 void *data);

/* The bytes of its executable mappings that are not writable; 0 if it is gone. This is cheap. */
uint64_t sp_procfs_code_size(uint32_t tid);
/* The page faults of all its threads so far, or 0. */
uint64_t sp_procfs_faults(uint32_t pid);
/* The value of an AT_* @type, or 0. */
uint64_t sp_procfs_auxv(uint32_t tid, uint64_t type);

/* Each is listed before any is visited. */
void sp_procfs_each_thread(uint32_t pid, void (*visit)(void *data, uint32_t tid), void *data);
void sp_procfs_each_child(uint32_t tid, void (*visit)(void *data, uint32_t pid), void *data);

/* From the first lines of its status, which unlike most files waits for none of its locks. */
uint32_t sp_procfs_status_id(uint32_t tid, const char *field, uint32_t otherwise);
/* Whether that is its effective user, and for root also its group. This reads no file. */
bool sp_procfs_acts_as(uint32_t pid, uint32_t uid);
/* 0 if there is no such thread. */
uint32_t sp_procfs_process_of(uint32_t tid);
bool sp_procfs_comm(uint32_t tid, char name[16]);

/* The length of a path from the kernel, less the mark that it puts on a deleted file's. */
size_t sp_path_length(const char *path, size_t length);

/* A string to free, or NULL. */
char *sp_procfs_exe(uint32_t tid);

/* As sp_helper_open() and sp_read_file(), for the files that wait for the process's memory. */
int sp_procfs_open(uint32_t tid, const char *name);
size_t sp_procfs_read(uint32_t tid, const char *name, char *bytes, size_t size);

/* The start of a small file, with a NUL after it. Returns its length, which is 0 on failure. */
size_t sp_read_file(const char *path, char *bytes, size_t size);
uint32_t sp_read_number(const char *path);
