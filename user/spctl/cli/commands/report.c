// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl report */
#include <stdlib.h>
#include <unistd.h>

#include "annotate/source_files.h"
#include "cli/cli.h"
#include "cli/options/report.h"
#include "cli/options/units.h"
#include "cli/report_output.h"
#include "profile/slices.h"
#include "profile/spans/spans.h"

#define NS_PER_MS 1000000

/* What is asked for. */
struct report {
	const struct format *format;
	const char *const *paths;
	const char *output;
	struct query *query;
	struct range range;
	uint64_t interval_ns; /* 0 without --interval */
	bool as_json;
	struct source_options sources;
	struct profile_view view;
	const struct profile *profile;
};

static void write_report(const void *subject, FILE *out)
{
	const struct report *report = subject;

	(report->as_json ? report->format->write_json : report->format->write)(report->profile,
									       out);
}

static bool choose_slices(const struct report *report, struct input *input, GError **error)
{
	struct query *query = report->query;
	struct extent all;

	return !(query->needs & NEEDS_SLICES) ||
	       (input_extent(input, &all, error) &&
		query_set_slices(query, MAX(all.start_ns, query->from_epoch_ns),
				 MIN(all.end_ns, query->to_epoch_ns), report->interval_ns, error));
}

static struct profile *load_profile(struct report *report, GError **error)
{
	g_autoptr(pool_t) pool = pool_new();
	struct input *input = input_open(pool, report->paths, false, error);

	report->query->needs |= report->format->needs;
	if (report->format->prepare)
		report->format->prepare(report->query);
	if (!input || !report_check_output(report->output, input, error) ||
	    !input_choose_window(input, &report->range, report->query, error) ||
	    !choose_slices(report, input, error))
		return NULL;
	report->sources.owner = input_owner(input);
	return input_profile(input, report->query, error);
}

static void warn_of_caveats(const struct profile *profile, const struct format *format)
{
	const GPtrArray *caveats = format->of_spans ? profile->spans->caveats : profile->caveats;

	for (size_t i = 0; i < caveats->len; i++)
		msg_warn("%s; see `spctl info`", (char *)caveats->pdata[i]);
}

static bool run(struct report *report, bool with_caveats, GError **error)
{
	const struct format *format = report->format;
	g_autoptr(profile_t) profile = load_profile(report, error);

	if (!profile || (format->check && !format->check(profile, error)))
		return false;
	profile->view = report->view;
	report->profile = profile;
	if (with_caveats && !format->shows_caveats)
		warn_of_caveats(profile, format);
	return report_write(report->output, &profile->view, write_report, report, error);
}

bool report_is_export_path(const char *path)
{
	const struct format *format = format_for_path(path);

	/* These need options of their own. */
	return format && !format->of_spans && !format->of_requests;
}

bool report_export(const char *spool_path, const char *path, bool of_heap, GError **error)
{
	g_autoptr(query_t) everything = query_parse(NULL, NULL, NULL);
	const char *paths[] = { spool_path, NULL };
	struct report report = { format_for_path(path), paths, path, .query = everything };

	if (of_heap && !(report.format->needs & NEEDS_NO_HEAP))
		everything->metric = metric_of_kind(EVENT_LIVE);
	return run(&report, false, error);
}

static void refuse_ending(const char *path)
{
	g_autofree char *options = format_options_for_ending(format_ending(path));

	msg_misuse(
		"the ending of '%s' names no one format that report writes; %s%s", path,
		options ? "add " : "",
		options ?: "use .html or .svg for a flame graph, .pb.gz, .folded or .txt, or add --format");
}

/* On misuse, says why and returns NULL. */
static const struct format *choose_format(const struct arguments *options)
{
	const struct format *format = options->output ? format_for_path(options->output) : NULL;
	g_autofree char *names = format_names();

	if (options->format)
		format = format_named(options->format);
	else if (!format)
		format = &format_tree;
	if (!options->json && report_options_ending_misleads(options))
		refuse_ending(options->output);
	else if (!format)
		msg_misuse("there is no format '%s'; choose one of %s", options->format, names);
	else if (format->binary && !options->output && isatty(STDOUT_FILENO))
		msg_misuse("%s is binary, and would garble the terminal; add -o profile.%s",
			   format->name, *format->endings ? *format->endings + 1 : format->name);
	else
		return format;
	return NULL;
}

/* An option that was given and that @format would ignore, or NULL. */
static const char *idle_option(const struct arguments *options, const struct format *format)
{
	if (options->json && !format->write_json)
		return "--json";
	if (options->interval && !(format->needs & NEEDS_SLICES))
		return "--interval";
	if (options->inverted && !(format->views & VIEW_INVERTED))
		return "--inverted";
	if (options->min_percent && !(format->views & VIEW_MIN_PERCENT))
		return "--min-percent";
	if (format->of_requests && (options->group_by || options->metric))
		return options->metric ? "--metric" : "--group-by";
	if (options->unfold && (format->of_spans || format->needs & NEEDS_NO_STACKS))
		return "--unfold";
	if (!format->of_spans)
		return NULL;
	if (options->per || options->slower_than)
		return options->per ? "--per" : "--slower-than";
	if (options->from || options->to)
		return options->from ? "--from" : "--to";
	if (options->focus || options->ignore)
		return options->focus ? "--focus" : "--ignore";
	if (options->hide || options->collapse)
		return options->hide ? "--hide" : "--collapse";
	return options->metric ? "--metric" : NULL;
}

/* On misuse, says why and returns false. */
static bool understand(struct report *report, const struct arguments *options)
{
	const char *idle = idle_option(options, report->format);
	g_autoptr(GError) error = NULL;

	if (idle)
		return !msg_misuse("the format %s has no use for %s; leave it out, or choose %s",
				   report->format->name, idle,
				   strcmp(idle, "--interval") ? "tree" : "timeline");
	if (options->interval && (!parse_duration(options->interval, &report->interval_ns) ||
				  !report->interval_ns || report->interval_ns % NS_PER_MS))
		return !msg_misuse(
			"--interval cannot be '%s'; give a time in whole milliseconds, such as 10s or 5m",
			options->interval);
	if (report->format->needs & NEEDS_NO_HEAP && report->query->metric->kinds & HEAP_KINDS)
		return !msg_misuse(
			"the format %s shows only time; for --metric %s, choose firefox, pprof or html",
			report->format->name, report->query->metric->name);
	if (!report_options_check_embedding(options, report->format == &format_html))
		return false;
	if (report->format->of_spans && !query_choose_spans(report->query, &error))
		return !msg_misuse("%s", error->message);
	if (!(report->format->needs & NEEDS_ALL_METRICS) &&
	    !report_options_check_unfold(report->query))
		return false;
	if (!report_options_requests(options, report->format->of_requests, report->query) ||
	    !report_options_moment("--from", options->from, &report->range.from) ||
	    !report_options_moment("--to", options->to, &report->range.to) ||
	    !report_options_view(options, report->format->views & VIEW_TERMINAL && !options->json,
				 &report->view))
		return false;
	report->view.inverted = options->inverted;
	report->sources =
		(struct source_options){ options->source_maps, .dirs = options->source_dirs };
	report->view.sources = options->embed_source ? &report->sources : NULL;
	report->as_json = options->json;
	return true;
}

int command_report(struct arguments *arguments)
{
	g_autofree const char **paths = NULL;
	g_autoptr(query_t) query = NULL;
	g_autoptr(GError) error = NULL;
	struct report report;

	if (!report_options_parse(arguments))
		return EXIT_MISUSE;
	paths = arguments_paths(arguments);
	report = (struct report){ choose_format(arguments), paths, .output = arguments->output };
	report.query = query =
		report.format ? report_options_query(arguments, arguments->where) : NULL;
	if (!query || !understand(&report, arguments))
		return EXIT_MISUSE;
	return run(&report, true, &error) ? EXIT_SUCCESS : report_fail(error);
}
