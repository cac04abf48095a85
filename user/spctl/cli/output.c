// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "spool/chunk.h"

struct output {
	int fd;
	char *path;
	char *temporary; /* NULL once published, and when writing directly */
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * A link such as /dev/stdout is written through. Any other link to a regular file is itself moved
 * aside: following it would let the folder's owner choose which file root replaces.
 */
static int standard_stream_behind(const char *path, const struct stat *target)
{
	struct stat stream;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) && fstat(fd, &stream) == 0 &&
		    is_same_file(target, &stream))
			return fd;
	return -1;
}

/* Some file systems have no owners to give. */
void output_give_to_caller(int fd)
{
	guint64 user, group;

	if (!geteuid() &&
	    g_ascii_string_to_unsigned(g_getenv("SUDO_UID") ?: "", 10, 0, UINT32_MAX, &user,
				       NULL) &&
	    g_ascii_string_to_unsigned(g_getenv("SUDO_GID") ?: "", 10, 0, UINT32_MAX, &group,
				       NULL) &&
	    fchown(fd, user, group))
		cli_warn("the output stays root's: %s", g_strerror(errno));
}

static int open_temporary(struct output *output)
{
	g_autofree char *folder = g_path_get_dirname(output->path);
	g_autofree char *name = g_build_filename(folder, ".spctl-XXXXXX", NULL);
	int fd = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0)
		return -1;
	output->temporary = g_steal_pointer(&name);
	output_give_to_caller(fd);
	return fd;
}

/* Returns -1 and sets errno on failure. */
static int open_destination(struct output *output, const char *path)
{
	struct stat status;
	int fd;

	if (stat(path, &status) != 0)
		return errno == ENOENT && *path ? open_temporary(output) : -1;
	fd = standard_stream_behind(path, &status);
	if (fd >= 0)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (S_ISREG(status.st_mode))
		return open_temporary(output);
	/* Not through a link, which could be turned to a regular file meanwhile. */
	return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY |
				  (g_str_has_prefix(path, "/dev/") ? 0 : O_NOFOLLOW));
}

struct output *output_open(const char *path, GError **error)
{
	struct output *output;
	struct stat status;

	if (stat(path, &status) == 0 && (S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode))) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
			    "cannot write %s: it is a %s; give -o the name of a file", path,
			    S_ISDIR(status.st_mode) ? "directory" : "block device");
		return NULL;
	}
	output = g_new0(struct output, 1);
	output->path = g_strdup(path);
	output->fd = open_destination(output, path);
	if (output->fd >= 0)
		return output;
	spool_set_write_error(error, path, errno);
	output_close(output);
	return NULL;
}

int output_fd(struct output *output)
{
	return output->fd;
}

bool output_publish(struct output *output, GError **error)
{
	g_autofree char *old = g_strconcat(output->path, ".old", NULL);
	struct stat status;
	bool had_earlier;

	if (!output->temporary)
		return true;
	had_earlier = lstat(output->path, &status) == 0;
	if (had_earlier && rename(output->path, old) != 0) {
		spool_set_write_error(error, old, errno);
		return false;
	}
	if (rename(output->temporary, output->path) != 0) {
		spool_set_write_error(error, output->path, errno);
		if (had_earlier)
			rename(old, output->path);
		return false;
	}
	g_clear_pointer(&output->temporary, g_free);
	return true;
}

void output_close(struct output *output)
{
	if (!output)
		return;
	if (output->temporary)
		unlink(output->temporary);
	if (output->fd >= 0)
		close(output->fd);
	g_free(output->temporary);
	g_free(output->path);
	g_free(output);
}

bool output_would_replace(const char *path, const char *precious)
{
	g_autofree char *old = g_strconcat(path, ".old", NULL);
	struct stat kept, status;

	if (stat(precious, &kept) != 0 || stat(path, &status) != 0)
		return false;
	return is_same_file(&kept, &status) ||
	       (lstat(old, &status) == 0 && is_same_file(&kept, &status));
}
