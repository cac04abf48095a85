// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record/child.h"

#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOT_RUN 127

static bool become(const struct passwd *user)
{
	return !initgroups(user->pw_name, user->pw_gid) && !setgid(user->pw_gid) &&
	       !setuid(user->pw_uid) && g_setenv("HOME", user->pw_dir, TRUE) &&
	       g_setenv("USER", user->pw_name, TRUE) && g_setenv("LOGNAME", user->pw_name, TRUE);
}

G_NORETURN static void run_when_told(int channel, char **argv, const struct passwd *user)
{
	int cause;
	char go;

	if (read(channel, &go, 1) == 1) {
		if (!user || become(user))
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

bool child_fork(struct child *child, char **argv, const struct passwd *user, GError **error)
{
	int ends[2], cause;

	child->name = argv[0];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(child, errno, error);
	child->pid = fork();
	cause = errno;
	if (!child->pid) {
		close(ends[0]);
		run_when_told(ends[1], argv, user);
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

bool child_tell(struct child *child)
{
	child->told = child->told || send(child->channel, "", 1, MSG_NOSIGNAL) == 1;
	return child->told;
}

bool child_release(struct child *child, GError **error)
{
	int cause = 0;

	/* A successful exec closes the channel without a word. */
	if (!child_tell(child) || read(child->channel, &cause, sizeof(cause)) < 0)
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
