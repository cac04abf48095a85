// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/watch.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool add(struct watch *watch, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	return !epoll_ctl(watch->fd, EPOLL_CTL_ADD, fd, &event);
}

bool watch_open(struct watch *watch, GError **error)
{
	struct sigaction hangup;
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	/* nohup's wish stands. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&ending, SIGHUP);
	sigprocmask(SIG_BLOCK, &ending, NULL);

	*watch = (struct watch){
		.fd = epoll_create1(EPOLL_CLOEXEC),
		.signals = signalfd(-1, &ending, SFD_CLOEXEC),
	};
	if (add(watch, watch->signals))
		return true;
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
		    "cannot watch for signals: %s; raise `ulimit -n`", g_strerror(errno));
	return false;
}

/* One that cannot be opened has exited already. */
void watch_add_process(struct watch *watch, pid_t pid)
{
	watch->running += add(watch, syscall(SYS_pidfd_open, pid, 0));
}

bool watch_update(struct watch *watch, int timeout_ms)
{
	struct signalfd_siginfo received;
	struct epoll_event event;

	if (epoll_wait(watch->fd, &event, 1, timeout_ms) != 1)
		return false;
	if (event.data.fd != watch->signals) {
		close(event.data.fd);
		watch->running--;
	} else if (read(watch->signals, &received, sizeof(received)) > 0) {
		watch->signal = received.ssi_signo;
		watch->from_terminal = received.ssi_code == SI_KERNEL;
	}
	return true;
}
