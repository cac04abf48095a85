// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "common/host/fd.h"
#include "spool/chunk.h"
#include "spool/reader.h"

#define MOST_KEPT 9
#define ALWAYS_KEPT 2 /* the newest of them, however slight */
/* What a command leaves that fails at once. */
#define SLIGHT_EVENTS 50
#define SLIGHT_BYTES (64 << 10)

bool file_is_recording(const char *path)
{
	char magic[sizeof(SPOOL_MAGIC) - 1] = "";
	struct stat status;
	SP_AUTO_CLOSE int fd = -1;

	if (lstat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return false;
	if (g_regex_match_simple("\\.spool(\\.old)?$", path, G_REGEX_RAW, 0))
		return true;
	fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return fd >= 0 && read(fd, magic, sizeof(magic)) > 0 &&
	       !memcmp(magic, SPOOL_MAGIC, sizeof(magic));
}

int rename_to_free_name(const char *from, const char *to)
{
	struct stat status;

	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	/* NFS and most FUSE file systems lack the flag. */
	if (errno != EINVAL)
		return -1;
	if (lstat(to, &status))
		return rename(from, to);
	errno = EEXIST;
	return -1;
}

static bool is_slight(const char *path)
{
	g_autoptr(spool_t) spool = NULL;
	struct stat status;

	if (lstat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > SLIGHT_BYTES)
		return false;
	spool = spool_read(path, NULL);
	return spool && spool->bytes == (uint64_t)status.st_size && spool->tracks->len == 1 &&
	       spool_count(spool, CODEC_SAMPLES) + spool_count(spool, CODEC_WAITS) +
			       spool_count(spool, CODEC_BLOCKS) <
		       SLIGHT_EVENTS;
}

/* So no number of slips pushes out the recordings that were made in earnest. */
static size_t choose_expendable(const GPtrArray *places)
{
	for (size_t i = places->len - 1; i >= ALWAYS_KEPT; i--)
		if (is_slight(places->pdata[i]))
			return i;
	return places->len - 1;
}

/* Adds PATH.old and the places behind it, up to the first without a recording, if there is one. */
static bool find_free_place(const char *path, GPtrArray *places)
{
	for (int age = 1; age <= MOST_KEPT; age++) {
		g_autofree char *place = age == 1 ? g_strconcat(path, ".old", NULL)
						  : g_strdup_printf("%s.old.%d", path, age);
		bool is_taken = file_is_recording(place);
		struct stat status;

		/* Only recordings are given numbers, so anything else with one is the user's. */
		if (age > 1 && !is_taken && !lstat(place, &status))
			continue;
		g_ptr_array_add(places, g_steal_pointer(&place));
		if (!is_taken)
			return true;
	}
	return false;
}

static bool empty_last_place(const char *path, GPtrArray *places, GError **error)
{
	bool has_room = find_free_place(path, places);
	const char *last;
	struct stat status;

	if (!has_room)
		g_ptr_array_set_size(places, choose_expendable(places) + 1);
	last = places->pdata[places->len - 1];
	if (lstat(last, &status) || (has_room && file_is_recording(last)))
		return true;
	if (unlink(last) && errno != ENOENT) {
		spool_set_write_error(error, last, errno);
		return false;
	}
	if (!has_room)
		msg_say("Deleted %s, since %d earlier recordings of one name are kept", last,
			MOST_KEPT);
	return true;
}

bool backup_make(const char *path, GError **error)
{
	g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);

	if (!empty_last_place(path, places, error))
		return false;
	for (size_t i = places->len; i--;) {
		if (!rename_to_free_name(i ? places->pdata[i - 1] : path, places->pdata[i]))
			continue;
		if (errno == EEXIST || errno == ENOENT)
			break;
		spool_set_write_error(error, places->pdata[i], errno);
		return false;
	}
	return true;
}
