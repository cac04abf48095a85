// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spans/invite.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/companion.h"
#include "common/host/fd.h"
#include "common/host/procfs.h"
#include "common/limits/helper.h"
#include "common/limits/quota.h"

#define SIGNPOST "/memfd:" TRACE_SIGNPOST
#define MAX_LIBRARIES 8
#define COLLECTOR "libstackpulse-itt.so"

void invite_by_environment(const struct trace_invitation *invitation)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < sizeof(*invitation); i++)
		g_string_append_printf(text, "%02x", ((const uint8_t *)invitation)[i]);
	g_setenv(TRACE_VARIABLE, text->str, TRUE);
}

bool invite_itt_clients(GError **error)
{
	g_autofree char *collector = companion_path(COLLECTOR);

	if (!collector) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT,
			    "--itt needs stackpulse/" COLLECTOR
			    ", which is in no library folder of spctl's "
			    "prefix; install libstackpulse-trace0, or run `make install` again");
		return false;
	}
	g_setenv("INTEL_LIBITTNOTIFY64", collector, TRUE);
	g_setenv("INTEL_JIT_PROFILER64", collector, TRUE);
	return true;
}

struct mailboxes {
	uint64_t addresses[MAX_LIBRARIES];
	size_t count;
};

static void note_mailbox(void *data, const struct sp_area *area)
{
	struct mailboxes *found = data;

	if (found->count < MAX_LIBRARIES && g_str_has_prefix(area->path, SIGNPOST))
		found->addresses[found->count++] =
			g_ascii_strtoull(area->path + strlen(SIGNPOST), NULL, 16);
}

static struct mailboxes find_mailboxes(uint32_t tid)
{
	struct mailboxes found = { .count = 0 };

	sp_procfs_each_area(tid, note_mailbox, &found);
	return found;
}

static bool is_recorder(uint32_t pid)
{
	char name[16], own[16];

	return sp_procfs_comm(pid, name) && sp_procfs_comm(getpid(), own) && !strcmp(name, own);
}

static bool put(int memory, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(memory, bytes, size, address) == (ssize_t)size;
}

/*
 * The addresses are the process's own word, and concern only its own memory: @memory stays with
 * one program image, and nothing is written unless that image has a mailbox there.
 */
static const char *deliver(const struct trace_invitation *invitation, int memory, uint64_t address)
{
	const uint32_t none = 0;
	struct trace_mailbox mailbox;
	uint32_t standing;

	if (pread(memory, &mailbox, sizeof(mailbox), address) != sizeof(mailbox))
		return NULL;
	if (mailbox.magic != TRACE_MAGIC)
		return "its libstackpulse-trace is of another version; use this spctl's";
	if (pread(memory, &standing, sizeof(standing), mailbox.recording) != sizeof(standing) ||
	    standing == invitation->serial)
		return NULL;
	if (standing && is_recorder(mailbox.invitation.recorder_pid))
		return "another spctl is recording them; end that one";
	if (put(memory, mailbox.recording, &none, sizeof(none)) &&
	    put(memory, address + offsetof(struct trace_mailbox, invitation), invitation,
		sizeof(*invitation)) &&
	    put(memory, mailbox.recording, &invitation->serial, sizeof(invitation->serial)))
		return NULL;
	return "its memory cannot be written; start it with `spctl record`";
}

struct delivery {
	struct trace_invitation invitation;
	uint32_t tid;
	const char *problem;
};

static void deliver_all(void *job)
{
	struct delivery *delivery = job;
	g_autofree char *path = g_strdup_printf("/proc/%u/mem", delivery->tid);
	SP_AUTO_CLOSE int memory = open(path, O_RDWR | O_CLOEXEC);
	/* The addresses that count are those read after that, in case of an exec between. */
	struct mailboxes found = find_mailboxes(delivery->tid);

	if (found.count && memory < 0)
		delivery->problem = "its memory cannot be opened; run spctl as root";
	for (size_t i = 0; i < found.count && !delivery->problem; i++)
		delivery->problem = deliver(&delivery->invitation, memory, found.addresses[i]);
}

const char *invite_process(const struct trace_invitation *invitation, struct listener *listener,
			   uint32_t pid)
{
	struct delivery delivery = { *invitation, sp_procfs_live_thread(pid), NULL };

	if (!find_mailboxes(delivery.tid).count)
		return NULL;
	if (listener_open_for(listener, delivery.tid))
		sp_helper_run(deliver_all, NULL, &delivery, sizeof(delivery));
	else if (!sp_work_was_refused() && !sp_procfs_has_ended(pid))
		return "its network namespace cannot be entered; run spctl as root";
	return delivery.problem;
}
