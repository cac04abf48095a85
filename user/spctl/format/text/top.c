// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each group's functions or source lines, by the time spent in them and under them. */
#include "columns.h"
#include "format/json/tables.h"
#include "format/ranking.h"
#include "shorten.h"

#define FIGURE_COLUMNS (2 * (AMOUNT_COLUMNS + SHARE_COLUMNS) + 2)

static char *describe_place(const struct profile_line *line)
{
	if (!*line->file)
		return g_strdup("(no source)");
	return line->number ? g_strdup_printf("%s:%u", line->file, line->number)
			    : g_strdup(line->file);
}

/* On a terminal, the places take at most half of the room. */
static size_t measure_places(const struct profile *profile, const GPtrArray *shown)
{
	size_t columns = sizeof("Line") - 1;

	for (size_t i = 0; i < shown->len; i++) {
		g_autofree char *place = describe_place(((struct rank *)shown->pdata[i])->line);

		columns = MAX(columns, text_columns(place));
	}
	return MIN(columns, room_after(profile, FIGURE_COLUMNS) / 2);
}

static void print_rank(const struct profile *profile, bool by_line, const struct rank *rank,
		       size_t place_columns, FILE *out)
{
	size_t used = FIGURE_COLUMNS;

	print_amount(profile, rank->self, out);
	print_own_share(profile, rank->self, out);
	print_amount_and_share(profile, rank->total, out);
	fputs("  ", out);
	if (by_line) {
		g_autofree char *whole = describe_place(rank->line);
		g_autofree char *place = shorten_start(whole, place_columns);

		fprintf(out, "%s%*s", place, (int)(place_columns + 2 - text_columns(place)), "");
		used += place_columns + 2;
	}
	print_function(profile, rank->line->function, room_after(profile, used), out);
	fputc('\n', out);
}

static void print_ranks(const struct profile *profile, bool by_line, GPtrArray *shown, FILE *out)
{
	size_t place_columns = by_line ? measure_places(profile, shown) : 0;

	g_ptr_array_sort(shown, ranking_compare);
	print_styled(profile, STYLE_TITLE, out, "%17s%17s  %-*sFunction", "Self", "Total",
		     by_line ? (int)place_columns + 2 : 0, by_line ? "Line" : "");
	fputc('\n', out);
	for (size_t i = 0; i < shown->len; i++)
		print_rank(profile, by_line, shown->pdata[i], place_columns, out);
}

/* A line is listed for its own time only, or every call on the way to it would be. */
static bool is_listed(const struct ranking *ranking, const struct rank *rank)
{
	const struct profile_view *view = &ranking->profile->view;

	if (ranking->by_line)
		return rank->self;
	return (view->has_min_percent && !view->min_percent) || !rank_is_start_up(rank);
}

static void print_group(const struct profile *profile, const struct profile_group *group,
			void *context, FILE *out)
{
	struct ranking *ranking = context;
	bool by_line = ranking->by_line;
	const GPtrArray *seen = ranking->seen;
	g_autoptr(GPtrArray) shown = g_ptr_array_new();
	uint64_t small_self = 0;
	size_t small = 0;

	if (is_negligible(profile, group->weight, group->weight)) {
		print_styled(profile, STYLE_FAINT, out, "%*s(too small to split)",
			     AMOUNT_COLUMNS + SHARE_COLUMNS + 2, "");
		fputc('\n', out);
		return;
	}
	ranking_clear(ranking);
	ranking_add(ranking, group, ALL_KINDS);
	for (size_t i = 0; i < seen->len; i++) {
		const struct rank *rank = seen->pdata[i];
		uint64_t weight = by_line ? rank->self : rank->total;

		if (!is_listed(ranking, rank))
			continue;
		if (is_negligible(profile, weight, group->weight)) {
			small_self += rank->self;
			small++;
		} else {
			g_ptr_array_add(shown, seen->pdata[i]);
		}
	}
	print_ranks(profile, by_line, shown, out);
	if (!small)
		return;
	print_amount_and_share(profile, small_self, out);
	print_styled(profile, STYLE_FAINT, out, "%19s(%zu small %s%s)", "", small,
		     by_line ? "line" : "function", small == 1 ? "" : "s");
	fputc('\n', out);
}

static void write_listing(const struct profile *profile, bool by_line, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();

	print_groups(profile, print_group, ranking_new(pool, profile, by_line), out);
}

static void write_top(const struct profile *profile, FILE *out)
{
	write_listing(profile, false, out);
}

static void write_lines(const struct profile *profile, FILE *out)
{
	write_listing(profile, true, out);
}

static void add_ranks(struct json *json, const struct profile *profile,
		      const struct profile_group *group, void *context)
{
	struct ranking *ranking = context;

	ranking_clear(ranking);
	ranking_add(ranking, group, ALL_KINDS);
	g_ptr_array_sort(ranking->seen, ranking_compare);
	json_begin_array(json, ranking->by_line ? "lines" : "functions");
	for (size_t i = 0; i < ranking->seen->len; i++) {
		const struct rank *rank = ranking->seen->pdata[i];

		if (!is_listed(ranking, rank) ||
		    is_under_minimum(profile, ranking->by_line ? rank->self : rank->total))
			continue;
		json_begin_object(json, NULL);
		json_text(json, "function", rank->line->function);
		if (ranking->by_line) {
			json_text(json, "file", rank->line->file);
			json_number(json, "line", rank->line->number);
		}
		json_number(json, "self", rank->self);
		json_number(json, "total", rank->total);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_top_json(const struct profile *profile, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();

	json_write_groups(profile, add_ranks, ranking_new(pool, profile, false), out);
}

static void write_lines_json(const struct profile *profile, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();

	json_write_groups(profile, add_ranks, ranking_new(pool, profile, true), out);
}

const struct format format_top = {
	.name = "top",
	.summary = "functions, by their own time",
	.shows_caveats = true,
	.views = VIEW_TERMINAL | VIEW_MIN_PERCENT,
	.write = write_top,
	.write_json = write_top_json,
};

const struct format format_lines = {
	.name = "lines",
	.summary = "source lines, by their own time",
	.shows_caveats = true,
	.views = VIEW_TERMINAL | VIEW_MIN_PERCENT,
	.write = write_lines,
	.write_json = write_lines_json,
};
