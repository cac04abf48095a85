// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_RUN 127

G_NORETURN static void run_when_told(int channel, char **argv)
{
	char go;
	int cause;

	if (read(channel, &go, 1) == 1) {
		execvp(argv[0], argv);
		cause = errno;
		send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(EXIT_NOT_RUN);
}

static bool fail(const struct child *child, int cause, GError **error)
{
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "cannot run '%s': %s; %s",
		    child->name, g_strerror(cause),
		    cause == ENOENT || cause == EACCES ? "give the path of an executable file"
						       : "check that it runs without spctl");
	return false;
}

bool child_fork(struct child *child, char **argv, GError **error)
{
	int ends[2], cause;

	child->name = argv[0];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(child, errno, error);
	child->pid = fork();
	cause = errno;
	if (!child->pid) {
		close(ends[0]);
		run_when_told(ends[1], argv);
	}
	close(ends[1]);
	if (child->pid < 0) {
		close(ends[0]);
		return fail(child, cause, error);
	}
	child->channel = ends[0];
	/* If we inherited it ignored, the child's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	return true;
}

bool child_release(struct child *child, GError **error)
{
	int cause = 0;

	/* A successful exec closes the channel without a word. */
	if (send(child->channel, "", 1, MSG_NOSIGNAL) < 0 ||
	    read(child->channel, &cause, sizeof(cause)) < 0)
		cause = errno;
	close(child->channel);
	child->channel = -1;
	return !cause || fail(child, cause, error);
}

int child_wait(struct child *child)
{
	int status = 0;

	if (child->channel >= 0)
		close(child->channel);
	waitpid(child->pid, &status, 0);
	return WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}
