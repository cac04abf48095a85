// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Fetches debug files with debuginfod-find: its library would load libcurl at every start. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "symbol/internal.h"

#define STALL_SECONDS 10
#define TOTAL_SECONDS 120

static int64_t waited_us;
static const char *given_up; /* why nothing more is asked; the user is told once */

static int64_t setting_us(const char *name, int64_t default_seconds)
{
	int64_t seconds = g_ascii_strtoll(getenv(name) ? getenv(name) : "", NULL, 10);

	return (seconds > 0 ? MIN(seconds, INT_MAX / 1000) : default_seconds) * G_USEC_PER_SEC;
}

/* Returns false at the deadline. */
static bool read_until(int fd, int64_t deadline, GString *text)
{
	struct pollfd watched = { fd, POLLIN, 0 };
	char block[PATH_MAX];
	int64_t left;

	while ((left = deadline - g_get_monotonic_time()) > 0) {
		ssize_t size;

		if (poll(&watched, 1, left / 1000 + 1) <= 0)
			continue;
		size = read(fd, block, sizeof(block));
		if (size <= 0)
			return true;
		g_string_append_len(text, block, size);
	}
	return false;
}

/* Returns false if it cannot be run. @path stays empty if there is no file. */
static bool run_client(const char *hex, int64_t deadline, GString *path)
{
	const char *arguments[] = { "debuginfod-find", "debuginfo", hex, NULL };
	g_auto(GStrv) environment = g_get_environ();
	GPid child;
	int out;

	environment = g_environ_setenv(environment, "DEBUGINFOD_TIMEOUT",
				       G_STRINGIFY(STALL_SECONDS), FALSE);
	environment = g_environ_setenv(environment, "DEBUGINFOD_RETRY_LIMIT", "0", FALSE);
	if (!g_spawn_async_with_pipes(NULL, (char **)arguments, environment,
				      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
					      G_SPAWN_STDERR_TO_DEV_NULL,
				      NULL, NULL, &child, NULL, &out, NULL, NULL))
		return false;
	if (!read_until(out, deadline, path))
		kill(child, SIGKILL);
	close(out);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return true;
}

static struct located fetch(const struct symbol_build_id *id)
{
	int64_t total = setting_us("DEBUGINFOD_MAXTIME", TOTAL_SECONDS);
	int64_t start = g_get_monotonic_time(), took;
	g_autofree char *hex = symbol_build_id_text(id);
	g_autoptr(GString) path = g_string_new(NULL);

	if (!run_client(hex, start + total - waited_us, path))
		given_up = "DEBUGINFOD_URLS is set, but debuginfod-find cannot be run; "
			   "install the package debuginfod";
	took = g_get_monotonic_time() - start;
	waited_us += took;
	if (waited_us >= total ||
	    (!path->len && took >= setting_us("DEBUGINFOD_TIMEOUT", STALL_SECONDS) * 9 / 10))
		given_up = "the debuginfod server is too slow; raise DEBUGINFOD_TIMEOUT and "
			   "DEBUGINFOD_MAXTIME, or unset DEBUGINFOD_URLS";
	return locate_file(-1, g_strchomp(path->str), id);
}

struct located locate_on_servers(const struct symbol_build_id *id, const char **problem)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	struct located file;

	if (!urls || !*urls || !id->size || given_up)
		return NOT_LOCATED;
	file = fetch(id);
	if (given_up)
		*problem = given_up;
	return file;
}
