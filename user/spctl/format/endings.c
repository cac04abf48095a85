// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a file's name says of its format. Letter case is ignored. */
#include "format/format.h"

#include <string.h>

/* They suggest several of our formats, or one that we do not write. */
static const char *const others[] = {
	".json",    ".jsonl",	   ".ndjson",	  ".prof",	 ".profile",
	".pb",	    ".proto",	   ".protobuf",	  ".binpb",	 ".trace",
	".ucx",	    ".cpuprofile", ".speedscope", ".perfetto",	 ".perfetto-trace",
	".pftrace", ".jfr",	   ".callgrind",  ".flamegraph", ".svgz",
	".png",	    ".jpg",	   ".jpeg",	  ".gif",	 ".webp",
	".bmp",	    ".pdf",	   ".ps",	  ".eps",	 ".dot",
	".gv",	    ".csv",	   ".tsv",	  ".xls",	 ".xlsx",
	".parquet", ".sqlite",	   ".xml",	  ".xhtml",	 ".yaml",
	".yml",	    ".toml",	   ".md",	  ".gz",	 ".tgz",
	".bz2",	    ".xz",	   ".zst",	  ".lz4",	 ".zip",
	".tar",
};

static const char *find_ending(const char *path, const char *ending)
{
	size_t length = strlen(path), size = strlen(ending);

	return length >= size && !g_ascii_strcasecmp(path + length - size, ending)
		       ? path + length - size
		       : NULL;
}

static const char *find_format(const char *path, const struct format **format)
{
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; formats[i]; i++) {
		for (const char *const *ending = formats[i]->endings; *ending; ending++) {
			*format = formats[i];
			if (find_ending(path, *ending))
				return find_ending(path, *ending);
		}
	}
	/* Any text is called a log, and not only that of spans. */
	*format = dot && !find_ending(path, ".log") ? format_named(dot + 1) : NULL;
	return *format ? dot : NULL;
}

const char *format_ending(const char *path)
{
	const struct format *format;
	const char *ending = find_format(path, &format);

	for (size_t i = 0; !ending && i < G_N_ELEMENTS(others); i++)
		ending = find_ending(path, others[i]);
	return ending;
}

const struct format *format_for_path(const char *path)
{
	const struct format *format;

	find_format(path, &format);
	return format;
}

char *format_options_for_ending(const char *ending)
{
	GString *options = g_string_new(NULL);

	for (size_t i = 0; formats[i]; i++)
		if (!g_ascii_strcasecmp(ending, formats[i]->shared_ending ?: ""))
			g_string_append_printf(options, "%s--format %s", options->len ? " or " : "",
					       formats[i]->name);
	return g_string_free(options, !options->len);
}
