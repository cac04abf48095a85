// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "headers.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_FILE_SIZE (64 << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "!#$%&'*+-.^_`|~"
/* Shorter words, such as a tenant's number, would match by chance. */
#define SHORTEST_SECRET 6

static bool refuse(GError **error, const char *path, const char *cause, const char *remedy)
{
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "cannot use the headers in %s: %s; %s",
		    path, cause, remedy);
	return false;
}

static bool describes_body(const char *line)
{
	static const char *const names[] = { "content-type:", "content-length:",
					     "content-encoding:", "transfer-encoding:" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (!g_ascii_strncasecmp(line, names[i], strlen(names[i])))
			return true;
	return false;
}

/* Returns what is wrong with @line, which is stripped, or NULL. */
static const char *check_line(const char *line)
{
	const char *colon = line + strspn(line, NAME_CHARACTERS);

	if (colon == line || *colon != ':')
		return "does not begin with a name and a colon";
	if (!colon[1])
		return "has no value";
	for (const char *at = colon; *at; at++)
		if (g_ascii_iscntrl(*at) && *at != '\t')
			return "has a control character";
	return describes_body(line) ? "describes the body, which spctl does itself" : NULL;
}

static bool add_lines(const char *path, const char *text, GPtrArray *headers, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	for (size_t i = 0; lines[i]; i++) {
		const char *line = g_strstrip(lines[i]), *fault;
		g_autofree char *cause = NULL;

		if (!*line || *line == '#')
			continue;
		fault = check_line(line);
		if (fault) {
			cause = g_strdup_printf("line %zu %s", i + 1, fault);
			return refuse(error, path, cause,
				      "write lines such as 'Authorization: Bearer TOKEN'");
		}
		g_ptr_array_add(headers, g_strdup(line));
	}
	return headers->len ||
	       refuse(error, path, "there are none", "add one, or leave the file out");
}

bool headers_read(const char *path, GPtrArray *headers, GError **error)
{
	g_autofree char *text = NULL;
	struct stat status;
	size_t size;

	if (stat(path, &status))
		return refuse(error, path, g_strerror(errno), "check the path");
	if (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_SIZE)
		return refuse(error, path, "it is no plain file of at most 64K",
			      "name one, as it is read for each request");
	if (!g_file_get_contents(path, &text, &size, NULL))
		return refuse(error, path, "it cannot be read", "check its owner and mode");
	if (strlen(text) != size)
		return refuse(error, path, "it is not plain text", "save it as UTF-8");
	return add_lines(
		path,
		text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
		headers, error);
}

static void hide_word(const char *word, GByteArray *answer)
{
	size_t size = strlen(word);
	uint8_t *at = answer->data;

	while (size >= SHORTEST_SECRET && at &&
	       (at = memmem(at, answer->data + answer->len - at, word, size))) {
		memset(at, '*', size);
		at += size;
	}
}

void headers_hide(const GPtrArray *headers, GByteArray *answer)
{
	for (size_t i = 0; i < headers->len; i++) {
		g_auto(GStrv) words = g_strsplit_set(strchr(headers->pdata[i], ':') + 1, " \t", 0);

		for (char **word = words; *word; word++)
			hide_word(*word, answer);
	}
}
