// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl diff */
#include <stdlib.h>
#include <string.h>

#include "annotate/source_files.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/options/report.h"
#include "cli/report_output.h"
#include "format/gate.h"
#include "profile/functions/functions.h"
#include "spool/layout.h"

#define EXIT_GATE_FAILED 3
#define MAX_THRESHOLD 1e6

struct diff_format {
	const char *name, *ending;
	void (*write)(const struct comparison *comparison, FILE *out);
};

/* The first is the default. */
static const struct diff_format diff_formats[] = {
	{ "table", "txt", write_changes },
	{ "json", "json", write_changes_json },
	{ "markdown", "md", write_changes_markdown },
	{ "html", "htm", write_diff_page },
};

struct side {
	const char *path;
	struct input *input; /* NULL in B if it reads A's */
	struct query *query;
	struct range range;
	struct source_options sources;
	struct profile *profile;
	char *name;
};

struct diff {
	struct pool *pool;
	struct side a, b;
	bool same_length; /* B's window ends where it is as long as A's */
	const struct diff_format *format;
	bool as_page, embeds_source, has_gate;
	double threshold; /* of --fail-above, in percent */
	char *compare;	  /* as typed, or NULL for time */
	struct comparison comparison;
	struct profile_view view;
};

/* On misuse, each choose_*() says why and returns false. */

static bool choose_paths(struct diff *diff, const char **paths, const struct arguments *options)
{
	if (paths[1] && paths[2])
		return !msg_misuse("diff compares two recordings, and '%s' is a third; to merge "
				   "several on one side, name a folder that holds them",
				   paths[2]);
	if (!paths[1] && !options->against && !options->against_from && !options->against_to)
		return !msg_misuse("diff needs two sides; name two recordings, or add --against "
				   "KEY=VALUE or --against-from TIME");
	diff->a.path = paths[0];
	diff->b.path = paths[1] ?: paths[0];
	return true;
}

static const struct diff_format *diff_format_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(diff_formats); i++)
		if (!g_ascii_strcasecmp(name, diff_formats[i].name) ||
		    !g_ascii_strcasecmp(name, diff_formats[i].ending))
			return &diff_formats[i];
	return NULL;
}

/* NULL if its ending suggests a format that neither diff nor report has. */
static const char *format_name_for(const char *path)
{
	const struct format *of_report = format_for_path(path);
	const char *ending = format_ending(path) ?: strrchr(path, '.');

	if (ending && diff_format_named(ending + 1))
		return ending + 1;
	if (of_report && of_report != &format_tree)
		return of_report->name;
	return of_report || !format_ending(path) ? diff_formats->name : NULL;
}

static bool choose_format(struct diff *diff, const struct arguments *options)
{
	const char *name = options->format ?: format_name_for(options->output ?: "");

	if (!name)
		return !msg_misuse("the ending of '%s' names no format that diff writes; use .html "
				   "for a flame graph, .txt for the table, .json or .md",
				   options->output);
	diff->format = diff_format_named(name);
	if (!diff->format)
		return !msg_misuse("diff has no format '%s'; choose table, json, markdown or html",
				   name);
	diff->as_page = diff->format->write == write_diff_page;
	if (diff->as_page && options->min_percent)
		return !msg_misuse("the format html has no use for --min-percent; leave it out");
	diff->embeds_source = options->embed_source;
	diff->a.sources = diff->b.sources =
		(struct source_options){ options->source_maps, .dirs = options->source_dirs };
	return report_options_check_embedding(options, diff->as_page) &&
	       report_options_view(options, diff->format == diff_formats, &diff->view);
}

static bool choose_threshold(struct diff *diff, const char *typed)
{
	if (!typed ||
	    (report_options_percent(typed, &diff->threshold) && diff->threshold <= MAX_THRESHOLD))
		return true;
	return !msg_misuse(
		"--fail-above cannot be '%s'; give a percentage of A's total, such as 20%%", typed);
}

static bool choose_basis(struct diff *diff)
{
	enum basis *basis = &diff->comparison.basis;
	g_autofree char *name = g_strstrip(g_ascii_strdown(diff->compare ?: "", -1));

	if (g_str_has_suffix(name, "s"))
		name[strlen(name) - 1] = 0;
	for (*basis = 0; basis_names[*basis]; ++*basis)
		if (!diff->compare || !strcmp(name, basis_names[*basis]))
			return true;
	return !msg_misuse("--compare cannot be '%s'; choose total, rate or share", diff->compare);
}

static bool choose_samples(struct diff *diff, const struct arguments *options)
{
	g_autoptr(query_t) other = NULL;

	diff->a.query =
		pool_own(diff->pool, report_options_query(options, options->where), query_free);
	other = diff->a.query ? report_options_query(options, options->against) : NULL;
	if (!other)
		return false;
	diff->b.query =
		pool_own(diff->pool, report_options_query(options, options->where), query_free);
	query_replace_conditions(diff->b.query, other);
	if (diff->comparison.basis == BASIS_RATE && metric_is_level(other->metric))
		return !msg_misuse(
			"--metric %s is an amount at one moment, and has no rate; leave out --compare, or use --metric allocated",
			other->metric->name);
	diff->a.query->needs = diff->b.query->needs =
		diff->as_page ? format_html.needs & ~NEEDS_HISTORY : 0;
	return diff->as_page || report_options_check_unfold(diff->a.query);
}

static bool choose_ranges(struct diff *diff, const struct arguments *options)
{
	if (!report_options_moment("--from", options->from, &diff->a.range.from) ||
	    !report_options_moment("--to", options->to, &diff->a.range.to))
		return false;
	diff->b.range = diff->a.range;
	diff->same_length =
		options->from && options->to && options->against_from && !options->against_to;
	return (!options->against_from && !options->against_to) ||
	       (report_options_moment("--against-from", options->against_from,
				      &diff->b.range.from) &&
		report_options_moment("--against-to", options->against_to, &diff->b.range.to));
}

static bool open_side(const struct diff *diff, struct side *side, const char *output,
		      GError **error)
{
	const char *paths[] = { side->path, NULL };

	side->input = input_open(diff->pool, paths, diff->a.path == diff->b.path, error);
	return side->input && report_check_output(output, side->input, error);
}

/* A heap may well begin or end empty, but nothing has no shares, and no percentage to fail above.
 */
static bool may_be_empty(const struct diff *diff, const struct side *side)
{
	return metric_is_level(side->query->metric) && diff->comparison.basis != BASIS_SHARE &&
	       (side == &diff->a ? !diff->has_gate : diff->a.profile->weight > 0);
}

static bool load_side(const struct diff *diff, struct side *side, GError **error)
{
	g_autofree char *path = text_safe(side->path);

	side->profile = input_profile(side->input ?: diff->a.input, side->query, error);
	if (!side->profile)
		return false;
	pool_own(diff->pool, side->profile, profile_free);
	side->profile->view = diff->view;
	side->sources.owner = input_owner(side->input ?: diff->a.input);
	side->profile->view.sources = diff->embeds_source ? &side->sources : NULL;
	side->name = diff->as_page && *side->profile->filter
			     ? g_strdup_printf("%s, %s", path, side->profile->filter)
			     : g_steal_pointer(&path);
	pool_own(diff->pool, side->name, g_free);
	return side->profile->weight || may_be_empty(diff, side) ||
	       spool_error(error,
			   "side %c has no samples to compare; see the warnings, or `spctl info`",
			   side == &diff->a ? 'A' : 'B');
}

static bool are_comparable(const struct profile *a, const struct profile *b, GError **error)
{
	const struct unit *unit = profile_unit(a, a->metric);

	if (unit == &unit_events ? !strcmp(a->event, b->event) : unit == profile_unit(b, b->metric))
		return true;
	return spool_error(error, "A counts %s, and B counts %s; record both with one -e", a->event,
			   b->event);
}

/* The sides share their functions, so that a name means the same one in both. */
static bool load_profiles(struct diff *diff, GError **error)
{
	g_autoptr(function_set) functions = function_set_new(NAMING_BRIEF);

	diff->a.query->functions = diff->b.query->functions = functions;
	if (!load_side(diff, &diff->a, error))
		return false;
	function_set_begin_other_side(functions);
	if (!load_side(diff, &diff->b, error))
		return false;
	profile_take_names(diff->a.profile);
	return true;
}

static bool load_sides(struct diff *diff, const char *output, GError **error)
{
	struct side *a = &diff->a, *b = &diff->b;

	if (!open_side(diff, a, output, error) ||
	    (b->path != a->path && !open_side(diff, b, output, error)) ||
	    !input_choose_window(a->input, &a->range, a->query, error) ||
	    !input_choose_window(b->input ?: a->input, &b->range, b->query, error))
		return false;
	if (diff->same_length)
		b->query->to_epoch_ns =
			b->query->from_epoch_ns + (a->query->to_epoch_ns - a->query->from_epoch_ns);
	return load_profiles(diff, error) && are_comparable(a->profile, b->profile, error);
}

/* ":u", ":k" or "". */
static const char *mode_of(const struct profile *profile)
{
	return strchr(profile->event, ':') ?: "";
}

static void set_up_comparison(struct diff *diff)
{
	const struct profile *a = diff->a.profile, *b = diff->b.profile;
	enum basis basis = diff->compare ? diff->comparison.basis : basis_of_time(a, b);

	diff->comparison = (struct comparison){ .sides = { a, b },
						.names = { diff->a.name, diff->b.name },
						.basis = basis };
	if (!strcmp(mode_of(a), mode_of(b)))
		return;
	diff->comparison.mismatch = pool_own(
		diff->pool,
		g_strdup_printf(
			"A counts %s, and B counts %s, so one has time that the other leaves out; "
			"record both with one -e",
			a->event, b->event),
		g_free);
	if (metric_counts(a->metric, EVENT_CPU))
		msg_warn("%s", diff->comparison.mismatch);
}

/* Folded stacks do not say how long they took. */
static bool has_basis(const struct comparison *comparison, GError **error)
{
	for (int side = 0; comparison->basis == BASIS_RATE && side < SIDES; side++)
		if (!comparison->sides[side]->coverage.ns)
			return spool_error(
				error,
				"side %c has no duration, and so no rate; add --compare total or share",
				'A' + side);
	return true;
}

static void write_diff(const void *subject, FILE *out)
{
	const struct diff *diff = subject;

	diff->format->write(&diff->comparison, out);
}

int command_diff(struct arguments *arguments)
{
	g_autofree const char **paths = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(pool_t) pool = pool_new();
	struct diff diff = { pool, .has_gate = arguments->fail_above,
			     .compare = arguments->compare };

	if (!report_options_parse(arguments))
		return EXIT_MISUSE;
	paths = arguments_paths(arguments);
	if (!choose_paths(&diff, paths, arguments) || !choose_format(&diff, arguments) ||
	    !choose_basis(&diff) || !choose_samples(&diff, arguments) ||
	    !choose_ranges(&diff, arguments) || !choose_threshold(&diff, arguments->fail_above))
		return EXIT_MISUSE;
	if (!load_sides(&diff, arguments->output, &error))
		return report_fail(error);
	set_up_comparison(&diff);
	if (!has_basis(&diff.comparison, &error))
		return report_fail(error);
	if (arguments->fail_above)
		diff.comparison.gate = gate_judge(pool, &diff.comparison, diff.threshold);
	if (!report_write(arguments->output, &diff.a.profile->view, write_diff, &diff, &error))
		return report_fail(error);
	if (!diff.comparison.gate)
		return EXIT_SUCCESS;
	/* A job's log must show why it failed. */
	if (arguments->output || diff.format != diff_formats)
		write_verdict(&diff.comparison, stderr);
	return diff.comparison.gate->failed ? EXIT_GATE_FAILED : EXIT_SUCCESS;
}
