// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How a process learns that it is being recorded. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "private.h"
#include "thread.h"

uint32_t stackpulse_trace_recording;

/* spctl clears stackpulse_trace_recording, writes the invitation, and then stores its serial. */
static volatile struct trace_mailbox mailbox;

void stackpulse_trace_read_invitation(struct trace_invitation *invitation)
{
	uint32_t serial = __atomic_load_n(&stackpulse_trace_recording, __ATOMIC_ACQUIRE);

	*invitation = mailbox.invitation;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (invitation->serial != serial || LOAD(stackpulse_trace_recording) != serial)
		invitation->serial = 0;
}

void stackpulse_trace_withdraw(uint32_t serial)
{
	__atomic_compare_exchange_n(&stackpulse_trace_recording, &serial, 0, false,
				    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

uint64_t stackpulse_trace_now(void)
{
	return trace_time(mailbox.invitation.mode);
}

static bool parse_invitation(const char *text, struct trace_invitation *invitation)
{
	uint8_t *bytes = (uint8_t *)invitation;

	if (!text || strlen(text) != 2 * sizeof(*invitation) ||
	    text[strspn(text, "0123456789abcdef")])
		return false;
	for (size_t i = 0; i < sizeof(*invitation); i++)
		bytes[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return invitation->records >= TRACE_MIN_RECORDS &&
	       invitation->records <= TRACE_MAX_RECORDS &&
	       !(invitation->records & (invitation->records - 1));
}

/* Shows in /proc/PID/maps, however the library was linked or stripped, and holds no descriptor. */
static void put_up_signpost(void)
{
	char name[64];
	int fd;

	snprintf(name, sizeof(name), TRACE_SIGNPOST "%lx", (unsigned long)&mailbox);
	fd = memfd_create(name, MFD_CLOEXEC);
	if (fd < 0)
		return;
	(void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	close(fd);
}

/* Before the constructors of a program that links the archive. */
static __attribute__((constructor(101))) void open_mailbox(void)
{
	struct trace_invitation invitation;
	int saved_errno = errno;

	mailbox.magic = TRACE_MAGIC;
	mailbox.recording = (uintptr_t)&stackpulse_trace_recording;
	if (parse_invitation(secure_getenv(TRACE_VARIABLE), &invitation)) {
		mailbox.invitation = invitation;
		__atomic_store_n(&stackpulse_trace_recording, invitation.serial, __ATOMIC_RELEASE);
	}
	put_up_signpost();
	errno = saved_errno;
}
