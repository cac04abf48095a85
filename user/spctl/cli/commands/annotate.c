// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl annotate */
#include <stdlib.h>

#include "base/sort.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/options/report.h"
#include "cli/report_output.h"
#include "format/listing.h"
#include "format/ranking.h"
#include "profile/functions/functions.h"
#include "spool/layout.h"
#include "symbol/symbol.h"

#define NAMES_LISTED 5

/* How well a function's name fits what was typed. The best is last. */
enum fit {
	FIT_NONE,
	FIT_PART,  /* only good for a suggestion */
	FIT_SHORT, /* without its class, module or template arguments, or in another case */
	FIT_PLAIN, /* without what tells it from its namesakes */
	FIT_EXACT,
};

static enum fit fit_of(const struct profile *profile, const struct profile_line *line,
		       const char *typed, const GRegex *short_name, const GRegex *part)
{
	g_autofree char *plain = NULL;

	if (!line->identity)
		return FIT_NONE;
	if (!strcmp(line->function, typed))
		return FIT_EXACT;
	if (function_answers_to(profile->functions, line->identity, typed))
		return FIT_PLAIN;
	plain = function_plain_name(profile->functions, line->identity);
	if (g_regex_match(short_name, plain, 0, NULL))
		return FIT_SHORT;
	return g_regex_match(part, line->function, 0, NULL) ? FIT_PART : FIT_NONE;
}

static int compare_totals(const void *left, const void *right)
{
	const struct rank *a = *(struct rank *const *)left, *b = *(struct rank *const *)right;

	return COMPARE(b->total, a->total) ?: ranking_compare(left, right);
}

/* Sets @names to those that fit best, the largest first. */
static enum fit find_functions(const struct profile *profile, const char *typed, GPtrArray *names)
{
	g_autoptr(pool_t) pool = pool_new();
	struct ranking *ranking = ranking_new(pool, profile, false);
	g_autofree char *literal = g_regex_escape_string(typed, -1);
	g_autofree char *pattern =
		g_strdup_printf("(^|::|[./])%s(<.*>|_\\[k\\]| \\[estimate\\])?$", literal);
	g_autoptr(GRegex) short_name = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GRegex) part = g_regex_new(literal, G_REGEX_CASELESS, 0, NULL);
	enum fit best = FIT_NONE;

	for (size_t i = 0; i < profile->groups->len; i++)
		ranking_add(ranking, profile_group_at(profile, i), ALL_KINDS);
	g_ptr_array_sort(ranking->seen, compare_totals);
	for (size_t i = 0; short_name && part && i < ranking->seen->len; i++) {
		const struct profile_line *line = ((struct rank *)ranking->seen->pdata[i])->line;
		enum fit fit = fit_of(profile, line, typed, short_name, part);

		if (fit > best)
			g_ptr_array_set_size(names, 0);
		best = MAX(best, fit);
		if (fit && fit == best)
			g_ptr_array_add(names, (void *)line->function);
	}
	return best;
}

static char *list_names(const GPtrArray *names, size_t first)
{
	GString *list = g_string_new(NULL);
	size_t end = MIN(names->len, first + NAMES_LISTED);

	for (size_t i = first; i < end; i++)
		g_string_append_printf(list, "%s'%s'", i > first ? ", " : "",
				       (char *)names->pdata[i]);
	if (end < names->len)
		g_string_append_printf(list, " and %zu more", names->len - end);
	return g_string_free(list, FALSE);
}

static const char *choose_function(const struct profile *profile, const char *raw, GError **error)
{
	g_autofree char *typed = g_strstrip(text_safe(raw)), *list = NULL;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	bool found = find_functions(profile, typed, names) > FIT_PART;

	list = list_names(names, found);
	if (found && *list)
		msg_warn("'%s' also fits %s; this is the busiest", typed, list);
	if (found)
		return names->pdata[0];
	g_set_error(error, SPOOL_ERROR, 0, "no function '%s' is in the samples%s%s; %s%s", typed,
		    *profile->filter ? " of " : "", profile->filter,
		    *list ? "similar names are "
			  : "`spctl report --format top` lists those that are",
		    list);
	return NULL;
}

static bool annotate(const struct arguments *options, const char **words, struct query *query,
		     const struct range *range, const struct profile_view *view, GError **error)
{
	const char *const *paths = words[1] ? words + 1 : (const char *[]){ DEFAULT_SPOOL, NULL };
	g_autoptr(profile_t) profile = NULL;
	g_autoptr(pool_t) pool = pool_new();
	struct input *input = input_open(pool, paths, false, error);
	struct listing listing = { .with_instructions = options->instructions };
	struct source_options sources = { options->source_maps, .dirs = options->source_dirs };
	const char *function, *problem;
	bool ok;

	if (!input || !report_check_output(options->output, input, error) ||
	    !input_choose_window(input, range, query, error))
		return false;
	profile = input_profile(input, query, error);
	function = profile ? choose_function(profile, words[0], error) : NULL;
	if (!function)
		return false;
	profile->view = *view;
	sources.owner = input_owner(input);
	listing.annotation =
		annotation_new(pool, profile, function, source_files_new(pool, profile, &sources));
	ok = report_write(options->output, &profile->view,
			  options->json ? listing_write_json : listing_write_text, &listing, error);
	problem = symbol_take_server_problem();
	if (problem)
		msg_warn("%s", problem);
	return ok;
}

int command_annotate(struct arguments *arguments)
{
	g_autofree const char **words = arguments_paths(arguments);
	g_autoptr(query_t) query = NULL;
	g_autoptr(GError) error = NULL;
	struct profile_view view;
	struct range range;

	if (g_strv_length(arguments->words) <= !g_strcmp0(*arguments->words, "--") || !**words)
		return msg_misuse("say which function, as in `spctl annotate parse_request`; "
				  "`spctl report --format top` lists the busiest");
	if (!report_options_parse(arguments) || !report_options_check_sources(arguments))
		return EXIT_MISUSE;
	query = report_options_query(arguments, arguments->where);
	if (!query || !report_options_check_unfold(query) ||
	    !report_options_requests(arguments, false, query) ||
	    !report_options_moment("--from", arguments->from, &range.from) ||
	    !report_options_moment("--to", arguments->to, &range.to) ||
	    !report_options_view(arguments, !arguments->json, &view))
		return EXIT_MISUSE;
	/* A function that is asked for by name must not be folded away. */
	query->unfold = true;
	return annotate(arguments, words, query, &range, &view, &error) ? EXIT_SUCCESS
									: report_fail(error);
}
