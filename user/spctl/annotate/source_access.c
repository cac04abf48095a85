// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "annotate/source_access.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/host/fd.h"
#include "symbol/internal.h"

#define NAME_ITS_FOLDER "; to allow it, name its folder with --source-dir"

/* The last line is for headers without an ending, such as C++'s <vector>. */
#define SOURCE_NAME                                                                           \
	"\\.(c|h|cc|hh|cp|[ch](pp|xx|\\+\\+)|[it]pp|[it]cc|inc|inl|def|tbl|cuh?|mm?|s|asm|y|" \
	"yy|l|ll|rl|re|go|rs|zig|d|swift|f(or|77|90|95|03|08)?|ad[abs]|pas|nim|cr|ml|hs|jl|"  \
	"py[wxi]?|pxd|pxi|java|kts?|scala|groovy|clj[cs]?|cs|[cm]?[jt]sx?|rb|php|p[lm]|lua|"  \
	"erl|exs?|dart)$|"                                                                    \
	"/include/c\\+\\+/[^.]*([0-9.]+/[^.]*)?$"

struct rights source_rights_of_user(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);
	struct rights rights = { uid, .gid = user ? user->pw_gid : NOBODY };
	int count = RIGHTS_MAX_GROUPS;

	if (user) {
		getgrouplist(user->pw_name, rights.gid, rights.groups, &count);
		rights.group_count = MIN(count, RIGHTS_MAX_GROUPS);
	}
	return rights;
}

static struct source_text refuse(const char *why)
{
	return (struct source_text){ .refusal = why };
}

/* It reads no more than the stated size, which is 0 for the endless files in /proc. */
static struct source_text read_text(int fd)
{
	struct source_text text = { 0 };
	struct stat status;
	ssize_t size;

	if (fd < 0 || fstat(fd, &status))
		return text;
	if (status.st_size > SOURCE_MAX_MIB << 20)
		return refuse("it is larger than " G_STRINGIFY(SOURCE_MAX_MIB) " MiB");
	text.changed_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
	text.bytes = g_string_sized_new(status.st_size);
	size = pread(fd, text.bytes->str, status.st_size, 0);
	g_string_set_size(text.bytes, MAX(size, 0));
	if (size >= 0 && !memchr(text.bytes->str, 0, size))
		return text;
	g_string_free(text.bytes, TRUE);
	return refuse("it cannot be read as text");
}

/* With its links followed. */
static char *path_of(int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	return g_file_read_link(link, NULL) ?: g_strdup("");
}

static bool is_source(int fd)
{
	g_autofree char *path = path_of(fd);
	char start[2];

	return g_regex_match_simple(SOURCE_NAME, path, G_REGEX_RAW | G_REGEX_CASELESS, 0) ||
	       (pread(fd, start, sizeof(start), 0) == sizeof(start) && !memcmp(start, "#!", 2));
}

static bool lies_in(int fd, const char *folder)
{
	g_autofree char *real = realpath(folder, NULL), *path = path_of(fd);
	g_autofree char *prefix = real ? g_build_filename(real, "/", NULL) : NULL;

	return prefix && g_str_has_prefix(path, prefix);
}

static struct source_text read_if_source(int fd)
{
	return is_source(fd) ? read_text(fd) : refuse("its name is not that of a source file");
}

static struct source_text read_if_public(const char *path, const struct rights *rights)
{
	int fd = open_regular(ON_HOST(rights), path);
	struct source_text text;
	struct stat status;

	if (fd < 0)
		return refuse("the recording's owner may not read it" NAME_ITS_FOLDER);
	if (is_source(fd) && (fstat(fd, &status) || !(status.st_mode & S_IROTH)))
		text = refuse("not everybody may read it" NAME_ITS_FOLDER);
	else
		text = read_if_source(fd);
	close(fd);
	return text;
}

struct source_text source_read(const char *path, const char *folder, const struct rights *rights)
{
	int fd = open_regular(AS_OPERATOR, path);
	struct source_text text;

	if (fd < 0)
		return refuse(access(path, F_OK) ? NULL : "it is no file that you may read");
	text = folder && lies_in(fd, folder) ? read_if_source(fd) : read_if_public(path, rights);
	close(fd);
	return text;
}

struct source_text source_read_trusted(const char *path)
{
	int fd = open_regular(AS_OPERATOR, path);
	struct source_text text = read_text(fd);

	sp_close(fd);
	return text;
}
