// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "doctor/thread.h"

#include <elf.h>
#include <glib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "common/host/thread_pointer.h"

#define STOP_PATIENCE_US 200000

static bool read_register(uint32_t tid, uint64_t *pointer)
{
#ifdef __x86_64__
	struct user_regs_struct registers;

	if (ptrace(PTRACE_GETREGS, tid, 0, &registers))
		return false;
	*pointer = registers.fs_base;
	return true;
#else
	return !ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS,
		       &(struct iovec){ pointer, sizeof(*pointer) });
#endif
}

/* A thread that does not stop in time is let go as we exit. */
static bool read_thread_pointer(uint32_t tid, uint64_t *pointer)
{
	int64_t deadline_us = g_get_monotonic_time() + STOP_PATIENCE_US;
	pid_t stopped;
	int status;
	bool read;

	if (ptrace(PTRACE_SEIZE, tid, 0, 0) || ptrace(PTRACE_INTERRUPT, tid, 0, 0))
		return false;
	while (!(stopped = waitpid(tid, &status, __WALL | WNOHANG)) &&
	       g_get_monotonic_time() < deadline_us)
		g_usleep(100);
	if (stopped <= 0 || !WIFSTOPPED(status))
		return false;
	read = read_register(tid, pointer);
	/* A signal of its own may have come first. */
	ptrace(PTRACE_DETACH, tid, 0, status >> 16 ? 0L : (long)WSTOPSIG(status));
	return read;
}

bool thread_find_root(uint32_t tid, const struct stackpulse_root *root, uint64_t *place)
{
	uint64_t pointer;

	*place = root->offset;
	if (root->access == STACKPULSE_ACCESS_ADDRESS)
		return true;
	return read_thread_pointer(tid, &pointer) && sp_thread_find_root(tid, pointer, root, place);
}
