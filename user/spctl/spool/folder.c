// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "spool/folder.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "spool/layout.h"

#define NS_PER_MS 1000000
#define TIME_FORMAT "%Y%m%dT%H%M%S"

static char *name_of(uint64_t start_epoch_ns, uint64_t end_epoch_ns)
{
	uint64_t start_ms = start_epoch_ns / NS_PER_MS, length_ms;
	time_t seconds = start_ms / 1000;
	struct tm fields;
	char time[32];

	strftime(time, sizeof(time), TIME_FORMAT, gmtime_r(&seconds, &fields));
	if (end_epoch_ns == SPOOL_STILL_OPEN)
		return g_strdup_printf("%s.%03" PRIu64 "Z-open.spool", time, start_ms % 1000);
	length_ms = (MAX(end_epoch_ns, start_epoch_ns) + NS_PER_MS - 1) / NS_PER_MS - start_ms;
	return g_strdup_printf("%s.%03" PRIu64 "Z-%" PRIu64 ".%03" PRIu64 "s.spool", time,
			       start_ms % 1000, length_ms / 1000, length_ms % 1000);
}

char *spool_folder_path(const char *folder, uint64_t start_epoch_ns, uint64_t end_epoch_ns)
{
	g_autofree char *name = name_of(start_epoch_ns, end_epoch_ns);

	return g_build_filename(folder, name, NULL);
}

/* Reads the digits at *@text, and then @suffix. Moves on only if both are there. */
static uint64_t take_number(const char **text, const char *suffix)
{
	char *end;
	uint64_t number = g_ascii_strtoull(*text, &end, 10);

	if (g_str_has_prefix(end, suffix))
		*text = end + strlen(suffix);
	return number;
}

/* Files get deleted on the strength of this, so only the very name that we would write passes. */
static bool parse_name(const char *name, struct spool_entry *entry)
{
	struct tm fields = { 0 };
	const char *rest = strptime(name, TIME_FORMAT ".", &fields);
	g_autofree char *again = NULL;
	uint64_t ms;

	if (!rest)
		return false;
	ms = timegm(&fields) * (uint64_t)1000 + take_number(&rest, "Z-");
	entry->start_epoch_ns = ms * NS_PER_MS;
	entry->end_epoch_ns = SPOOL_STILL_OPEN;
	if (g_ascii_isdigit(*rest)) {
		ms += take_number(&rest, ".") * 1000;
		entry->end_epoch_ns = (ms + take_number(&rest, "s")) * NS_PER_MS;
	}
	again = name_of(entry->start_epoch_ns, entry->end_epoch_ns);
	return !strcmp(name, again);
}

static void clear_entry(void *entry)
{
	g_free(((struct spool_entry *)entry)->path);
}

static int compare_entries(const void *left, const void *right)
{
	const struct spool_entry *a = left, *b = right;

	return strcmp(a->path, b->path);
}

GArray *spool_folder_list(const char *folder, GError **error)
{
	DIR *dir = opendir(folder);
	const struct dirent *file;
	struct spool_entry entry;
	GArray *entries;

	if (!dir) {
		g_set_error(error, SPOOL_ERROR, 0, "cannot open %s: %s; %s", folder,
			    g_strerror(errno),
			    errno == EACCES ? "recordings are private, so use sudo"
					    : "name the folder of `spctl attach --rotate`");
		return NULL;
	}
	entries = g_array_new(FALSE, FALSE, sizeof(entry));
	g_array_set_clear_func(entries, clear_entry);
	while ((file = readdir(dir))) {
		if (!parse_name(file->d_name, &entry))
			continue;
		entry.path = g_build_filename(folder, file->d_name, NULL);
		g_array_append_val(entries, entry);
	}
	closedir(dir);
	g_array_sort(entries, compare_entries);
	return entries;
}
