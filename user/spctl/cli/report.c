// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl report */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/output.h"
#include "format/format.h"
#include "profile/build.h"
#include "profile/spans.h"
#include "spool/chunk.h"

typedef struct report_options {
	char *format;
	char *output;
	char **group_by;
	char **where;
	char **debug_dirs;
} report_options;

static void clear_options(struct report_options *options)
{
	g_free(options->format);
	g_free(options->output);
	g_strfreev(options->group_by);
	g_strfreev(options->where);
	g_strfreev(options->debug_dirs);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(report_options, clear_options)

static void warn_of_each(const GPtrArray *warnings, const char *ending)
{
	for (size_t i = 0; i < warnings->len; i++)
		cli_warn("%s%s", (char *)warnings->pdata[i], ending);
}

static struct profile *load_profile(const char *path, const struct query *query, GError **error)
{
	g_autoptr(spool_t) spool = spool_read(path, error);
	g_autoptr(GPtrArray) warnings = NULL;
	struct profile *profile;

	if (!spool)
		return NULL;
	if (spool->damage)
		cli_warn("%s", spool->damage);
	warnings = query->of_spans ? g_ptr_array_new_with_free_func(g_free)
				   : spool_resolve_names(spool);
	profile = profile_build(spool, query, warnings);
	warn_of_each(warnings, "");
	return profile;
}

static bool write_profile(const struct profile *profile, const struct format *format, int fd,
			  const char *name, GError **error)
{
	FILE *out = fdopen(dup(fd), "w");
	int failure = 0;

	if (!out || !format->write(profile, out) || fflush(out) != 0 || ferror(out))
		failure = errno;
	if (out && fclose(out) != 0 && !failure)
		failure = errno;
	if (failure)
		spool_set_write_error(error, name, failure);
	return !failure;
}

static bool write_file(const struct profile *profile, const struct format *format, const char *path,
		       GError **error)
{
	struct output *output = output_open(path, error);
	bool ok = output && write_profile(profile, format, output_fd(output), path, error) &&
		  output_publish(output, error);

	output_close(output);
	return ok;
}

bool report_is_export_path(const char *path)
{
	return format_for_path(path);
}

bool report_export(const char *spool_path, const char *path, GError **error)
{
	g_autoptr(query_t) everything = query_parse(NULL, NULL, NULL);
	g_autoptr(profile_t) profile = NULL;

	everything->needs = format_for_path(path)->needs;
	profile = load_profile(spool_path, everything, error);
	return profile && write_file(profile, format_for_path(path), path, error);
}

/* Values are taken as file names, because GLib then leaves their bytes alone in any locale. */
static bool parse_options(struct report_options *options, int *argc, char ***argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("[FILE]");
	g_autofree char *formats = format_names();
	const GOptionEntry entries[] = {
		{ "format", 'f', 0, G_OPTION_ARG_FILENAME, &options->format, formats, "FORMAT" },
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
		  "Write to FILE; .html, .folded and .pb.gz choose the format", "FILE" },
		{ "group-by", 'g', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->group_by,
		  "Split by labels, or by @pid, @tid, @comm, @exe, @cmdline, @cpu, @cgroup, @unit, @container, @span",
		  "KEY[,KEY...]" },
		{ "where", 'w', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->where,
		  "Keep only these samples; also != and ~REGEX; may be repeated", "KEY=VALUE" },
		{ "debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->debug_dirs,
		  "Look here for debug files; may be repeated", "DIR" },
		{ 0 },
	};

	g_option_context_set_summary(context,
				     "Examples:\n"
				     "  spctl report --group-by username\n"
				     "  spctl report --format top --where username=alice\n"
				     "  spctl report server.spool -o cpu.pb.gz\n\n"
				     "Shows FILE (" DEFAULT_SPOOL "), by default as a call tree.");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!cli_parse(context, argc, argv))
		return false;
	if (!g_strcmp0(options->output, "-"))
		g_clear_pointer(&options->output, g_free);
	return true;
}

/* On misuse, says why and returns NULL. */
static const struct format *choose_format(struct report_options *options)
{
	const struct format *format = options->output ? format_for_path(options->output) : NULL;
	g_autofree char *names = format_names();

	if (options->format)
		format = format_named(g_strstrip(options->format));
	else if (!format)
		format = format_named("tree");
	if (!format)
		cli_misuse("there is no format '%s'; choose one of %s", options->format, names);
	else if (format->binary && !options->output && isatty(STDOUT_FILENO))
		cli_misuse("%s is binary, and would garble the terminal; add -o profile%s",
			   format->name, format->ending ?: ".prof");
	else
		return format;
	return NULL;
}

/* On misuse, says why and returns false. */
static bool add_debug_dirs(char **dirs)
{
	for (; dirs && *dirs; dirs++) {
		DIR *folder = opendir(*dirs);

		if (!folder) {
			cli_misuse(
				"cannot use --debug-dir %s: %s; name a folder that holds debug files",
				*dirs, g_strerror(errno));
			return false;
		}
		closedir(folder);
		symbol_add_debug_dir(*dirs);
	}
	return true;
}

static bool report(const char *path, const struct query *query, const struct format *format,
		   const struct report_options *options, GError **error)
{
	g_autoptr(profile_t) profile = load_profile(path, query, error);
	const char *obstacle = profile && format->check ? format->check(profile) : NULL;

	if (obstacle)
		g_set_error_literal(error, SPOOL_ERROR, 0, obstacle);
	if (!profile || obstacle)
		return false;
	profile->view.debug_dirs = options->debug_dirs;
	if (!format->shows_caveats)
		warn_of_each(format->of_spans ? profile->spans->caveats : profile->caveats,
			     "; see `spctl info`");
	/* So that a limit on file size is an error like any other, and leaves no temporary file. */
	signal(SIGXFSZ, SIG_IGN);
	if (options->output)
		return write_file(profile, format, options->output, error);
	return write_profile(profile, format, STDOUT_FILENO, "standard output", error);
}

int command_report(int argc, char **argv)
{
	g_auto(report_options) options = { 0 };
	g_autoptr(query_t) query = NULL;
	g_autoptr(GError) error = NULL;
	const struct format *format;
	const char *path;

	if (!parse_options(&options, &argc, &argv))
		return EXIT_MISUSE;
	path = cli_spool_argument(argc, argv);
	format = path ? choose_format(&options) : NULL;
	if (!format || !add_debug_dirs(options.debug_dirs))
		return EXIT_MISUSE;
	query = query_parse(options.group_by, options.where, &error);
	if (!query || (format->of_spans && !query_choose_spans(query, &error)))
		return cli_misuse("%s", error->message);
	query->needs = format->needs;
	if (options.output && output_would_replace(options.output, path))
		return cli_misuse("-o %s would replace the recording %s; choose another name",
				  options.output, path);
	if (!report(path, query, format, &options, &error))
		return cli_fail("%s", error->message);
	return EXIT_SUCCESS;
}
