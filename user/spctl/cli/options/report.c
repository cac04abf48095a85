// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "report.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/cli.h"
#include "profile/requests.h"
#include "symbol/symbol.h"
#include "units.h"

bool report_options_debug_dirs(char **dirs)
{
	for (; dirs && *dirs; dirs++) {
		DIR *folder = opendir(*dirs);

		if (!folder)
			return !msg_misuse(
				"cannot use --debug-dir %s: %s; name a folder that holds debug files",
				*dirs, g_strerror(errno));
		closedir(folder);
		symbol_add_debug_dir(*dirs);
	}
	return true;
}

bool report_options_parse(struct arguments *options)
{
	if (!g_strcmp0(options->output, "-"))
		g_clear_pointer(&options->output, g_free);
	if (options->format)
		g_strstrip(options->format);
	if (!options->format && options->output &&
	    !fnmatch("*.spool", options->output, FNM_CASEFOLD))
		return !msg_misuse(
			"a report would replace the recording %s, or pass for one; choose "
			"another name",
			options->output);
	return report_options_debug_dirs(options->debug_dirs);
}

bool report_options_ending_misleads(const struct arguments *options)
{
	return !options->format && options->output && format_ending(options->output) &&
	       !format_for_path(options->output);
}

struct query *report_options_query(const struct arguments *options, char **where)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(query_t) query = query_parse(options->group_by, where, &error);

	if (!query || !query_add_functions(query, options->focus, options->ignore, &error) ||
	    !query_add_hiding(query, options->hide, options->collapse, &error) ||
	    (options->metric && !query_set_metric(query, options->metric, &error))) {
		msg_misuse("%s", error->message);
		return NULL;
	}
	query->unfold = options->unfold;
	query->show_interpreter = options->show_interpreter;
	return g_steal_pointer(&query);
}

bool report_options_check_unfold(const struct query *query)
{
	return !query->unfold || query->metric->kinds & WAIT_KINDS ||
	       !msg_misuse("--unfold is for waits; add --metric off-cpu or wall, or leave it out");
}

bool report_options_requests(const struct arguments *options, bool lists, struct query *query)
{
	g_autoptr(GError) error = NULL;
	uint64_t limit_ns = 0;

	if (!options->per)
		return !(lists || options->slower_than) ||
		       !msg_misuse(
			       "say what tells requests apart; add --per KEY, as in --per trace_id");
	if (!lists && !options->slower_than)
		return !msg_misuse(
			"--per needs --slower-than or --format requests; to split a report by a key, use --group-by");
	if (options->slower_than && (!parse_duration(options->slower_than, &limit_ns) || !limit_ns))
		return !msg_misuse(
			"--slower-than cannot be '%s'; give a time above zero, such as 20ms",
			options->slower_than);
	return query_set_requests(query, options->per, limit_ns, &error) ||
	       !msg_misuse("%s", error->message);
}

static bool check_folder(const char *option, const char *typed, const char *folder)
{
	return g_file_test(folder, G_FILE_TEST_IS_DIR) ||
	       !msg_misuse("cannot use %s %s: '%s' is no folder; name one that holds source files",
			   option, typed, folder);
}

bool report_options_check_sources(const struct arguments *options)
{
	for (char **map = options->source_maps; map && *map; map++) {
		const char *sign = strchr(*map, '=');

		if (!sign || sign == *map)
			return !msg_misuse(
				"--source-map takes OLD=NEW, as in /build/app=$HOME/app, and not '%s'",
				*map);
		/* A shell leaves a tilde alone in the middle of a word. */
		if (!strcmp(sign, "=~") || g_str_has_prefix(sign, "=~/")) {
			g_autofree char *typed = *map;

			*map = g_strdup_printf("%.*s=%s%s", (int)(sign - typed), typed,
					       g_get_home_dir(), sign + 2);
		}
		if (!check_folder("--source-map", *map, strchr(*map, '=') + 1))
			return false;
	}
	for (char **dir = options->source_dirs; dir && *dir; dir++)
		if (!check_folder("--source-dir", *dir, *dir))
			return false;
	return true;
}

bool report_options_check_embedding(const struct arguments *options, bool as_page)
{
	if (options->embed_source && !as_page)
		return !msg_misuse("--embed-source is for the HTML page; add -o FILE.html, or use "
				   "`spctl annotate`");
	if (!options->embed_source && (options->source_maps || options->source_dirs))
		return !msg_misuse(
			"%s is for a page with source; add --embed-source, or leave it out",
			options->source_maps ? "--source-map" : "--source-dir");
	return report_options_check_sources(options);
}

bool report_options_moment(const char *option, const char *text, struct moment *moment)
{
	*moment = (struct moment){ 0 };
	if (text && g_str_has_suffix(option, "-to") && !g_ascii_strcasecmp(text, "peak"))
		moment->kind = MOMENT_OF_PEAK;
	if (!text || moment->kind || moment_parse(text, moment))
		return true;
	return !msg_misuse(
		"%s cannot be '%s'; give a time such as 2.5s (into the recording), -15m (from "
		"its end), 02:55 or 2026-03-01T02:55:00Z",
		option, text);
}

bool report_options_percent(const char *text, double *percent)
{
	g_autofree char *number = g_strdelimit(g_strdup(text), ",", '.');

	*percent = g_ascii_strtod(number, NULL);
	return g_regex_match_simple("^\\s*(\\d+\\.?\\d*|\\.\\d+)\\s*%?\\s*$", number, G_REGEX_RAW,
				    0);
}

static bool parse_percent(const char *text, double *percent)
{
	if (report_options_percent(text, percent) && *percent <= 100)
		return true;
	return !msg_misuse("--min-percent cannot be '%s'; give a number from 0 to 100, such as 0.5",
			   text);
}

bool report_options_view(const struct arguments *options, bool styled, struct profile_view *view)
{
	struct winsize size;

	*view = (struct profile_view){ .debug_dirs = options->debug_dirs,
				       .has_min_percent = options->min_percent };
	if (styled && !options->output && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0) {
		view->width = size.ws_col;
		view->colour = !*(g_getenv("NO_COLOR") ?: "") &&
			       strcmp(g_getenv("TERM") ?: "dumb", "dumb") != 0;
	}
	return !options->min_percent || parse_percent(options->min_percent, &view->min_percent);
}

int report_fail(const GError *error)
{
	return (error->domain == G_OPTION_ERROR ? msg_misuse : msg_fail)("%s", error->message);
}
