// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The live view's layout, and its keys. */
#include "top/view.h"

#include <curses.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "format/text/shorten.h"
#include "profile/heap.h"
#include "top/terminal.h"

/* What a small terminal does without. */
#define ROWS_FOR_ALL_HEADINGS 10
#define COLUMNS_FOR_ALL_FIGURES 50
#define COLUMNS_FOR_BARS 72

#define BAR_WIDTH 8
#define FIGURE "%7s"
#define ESCAPE 27
/* A stuck key must not keep us from the rings. */
#define KEYS_AT_ONCE 16

static void G_GNUC_PRINTF(2, 3) put(enum style style, const char *format, ...)
{
	g_autofree char *safe = NULL;
	va_list arguments;

	va_start(arguments, format);
	safe = text_safe_vprintf(format, arguments);
	va_end(arguments);
	terminal_put(style, safe, 0);
}

static bool is_of_cpu(const struct profile *profile)
{
	return profile->metric->counts_samples && profile->sample_ns;
}

/* CPU use, where 100% is one core; what is live; or else so much a second. */
static char *describe_rate(const struct profile *profile, uint64_t weight)
{
	double rate = (double)weight / MAX(profile->duration_ns, 1);
	const char *prefix = "kMGT";

	if (metric_is_level(profile->metric))
		rate = weight / 1e9;
	if (profile->metric->unit == &unit_bytes)
		return unit_bytes.describe(rate * 1e9, false);
	if (is_of_cpu(profile))
		return g_strdup_printf("%.*f%%", rate < 9.9995, 100 * rate);
	if ((rate *= 1e9) < 99999.5)
		return g_strdup_printf("%.*f", rate < 9.95, rate);
	for (rate /= 1000; rate >= 999.95 && prefix[1]; prefix++)
		rate /= 1000;
	return g_strdup_printf("%.1f%c", rate, *prefix);
}

static void draw_title(const struct view *view, int row)
{
	const char *state = view->ended ? " ENDED " : view->paused ? " PAUSED " : "";
	g_autofree char *targets = text_safe(view->targets);

	terminal_begin_row(row, true);
	terminal_put(STYLE_STRONG, " spctl top  ", (int)strlen(state));
	terminal_put(STYLE_PLAIN, targets, (int)strlen(state));
	put(STYLE_STRONG, "%*s", MAX(terminal_room(), 0), state);
}

static void draw_level(const struct profile *profile, const char *amount)
{
	const struct spool_resident *resident = &profile->heap->resident;
	g_autofree char *size = unit_bytes.describe(resident->anonymous + resident->shared, false);

	put(STYLE_STRONG, " about %s %s", amount, profile->metric->phrase);
	put(STYLE_PLAIN, " of what was allocated since the start");
	if (resident->time_ns)
		put(STYLE_PLAIN, "; %s resident", size);
}

static void draw_totals(const struct profile *profile, int row)
{
	g_autofree char *rate = describe_rate(profile, profile->weight);

	terminal_begin_row(row, false);
	if (metric_is_level(profile->metric))
		draw_level(profile, rate);
	else if (profile->metric->kinds & HEAP_KINDS)
		put(STYLE_STRONG, " about %s %s a second", rate, profile->metric->phrase);
	else if (profile->sample_ns)
		put(STYLE_STRONG, " %s%s CPU", profile->time_estimated ? "about " : "", rate);
	else
		put(STYLE_STRONG, " %s %s a second", rate, profile->event);
	if (!metric_is_level(profile->metric))
		put(STYLE_PLAIN, " over the last %.*f s, in %" PRIu64 " sample%s",
		    profile->duration_ns < 950000000, profile->duration_ns / 1e9, profile->samples,
		    profile->samples == 1 ? "" : "s");
	if (*profile->filter)
		put(STYLE_PLAIN, "; only %s", profile->filter);
}

/* Leaves out the first ones, if the current one would not fit otherwise. */
static void draw_groupings(const struct view *view)
{
	const GPtrArray *list = view->groupings;
	unsigned int current = 0, first;
	int room;

	put(STYLE_PLAIN, " Group by");
	g_ptr_array_find_with_equal_func(view->groupings, view->grouping, g_str_equal, &current);
	room = terminal_room() - terminal_width_of(view->grouping) - (int)strlen(" < [] >");
	for (first = current; first; first--) {
		room -= terminal_width_of(list->pdata[first - 1]) + 2;
		if (room < 0)
			break;
	}
	put(STYLE_FAINT, first ? " < " : " ");
	for (unsigned int i = first; i < list->len; i++)
		put(i == current ? STYLE_VALUE : STYLE_FAINT, i == current ? "[%s]" : " %s ",
		    (char *)list->pdata[i]);
}

static void draw_place(const struct view *view, int row)
{
	const struct view_place *place = view_place(view);

	terminal_begin_row(row, false);
	if (!place) {
		draw_groupings(view);
		return;
	}
	put(STYLE_PLAIN, " %s=", view->grouping);
	terminal_put(STYLE_VALUE, place->value, place->function ? terminal_room() / 2 : 0);
	if (place->function)
		put(STYLE_STRONG, " > %s", place->function);
}

static void draw_column_titles(const struct view *view, int row)
{
	const struct view_place *place = view_place(view);
	bool of_callers = place && place->function, by_total = view->by_total || of_callers;

	terminal_begin_row(row, false);
	if (COLS >= COLUMNS_FOR_ALL_FIGURES) {
		put(STYLE_STRONG, FIGURE FIGURE FIGURE,
		    metric_is_level(view->metric) ? "Live"
		    : view->metric->counts_samples && (!view->profile || is_of_cpu(view->profile))
			    ? "CPU"
			    : "/s",
		    of_callers ? ""
		    : by_total ? "Self"
			       : "*Self",
		    by_total ? "*Total" : "Total");
	} else {
		put(STYLE_STRONG, FIGURE, by_total ? "Total" : "Self");
	}
	put(STYLE_STRONG, "%*s  %s", COLS >= COLUMNS_FOR_BARS ? BAR_WIDTH + 1 : 0, "",
	    of_callers ? "Called by"
	    : place    ? "Function"
		       : "Value, and its functions");
}

static void draw_share(enum style style, const struct profile *profile, uint64_t weight)
{
	put(style, "%6.1f%%", 100.0 * weight / profile->weight);
}

static enum style style_of(const struct row *row)
{
	if (row->kind == ROW_VALUE)
		return STYLE_VALUE;
	if (!row->function || *row->function == '[')
		return STYLE_FAINT;
	return g_str_has_suffix(row->function, "_[k]") ? STYLE_KERNEL : STYLE_PLAIN;
}

/* A path's end says most, so its first folders are what gives way. */
static char *fit_value(const char *value, int room)
{
	const char *path = value + strcspn(value, "/");
	g_autofree char *before = g_strndup(value, path - value), *rest = NULL;

	room -= terminal_width_of(before);
	if (!*path || (*before && !g_str_has_suffix(before, " ")) || room <= 0)
		return g_strdup(value);
	rest = shorten_start(path, room);
	return g_strconcat(before, rest, NULL);
}

static void draw_name(struct shortener *shortener, const struct row *row)
{
	int room = MAX(terminal_room(), 0);
	g_autofree char *name = row->function ? shortener_fit(shortener, row->function, room)
					      : fit_value(row->value, room);

	terminal_put(style_of(row), name, 0);
}

static void draw_row(const struct view *view, struct shortener *shortener, const struct row *row)
{
	const struct profile *profile = view->profile;
	enum style figures = row->kind == ROW_VALUE ? STYLE_STRONG : STYLE_PLAIN;
	uint64_t weight = row->kind == ROW_FUNCTION && !view->by_total ? row->self : row->total;
	g_autofree char *rate = describe_rate(profile, weight);

	if (COLS >= COLUMNS_FOR_ALL_FIGURES) {
		put(figures, FIGURE, rate);
		if (row->kind == ROW_FUNCTION)
			draw_share(figures, profile, row->self);
		else
			put(figures, FIGURE, "");
		draw_share(figures, profile, row->total);
	} else {
		draw_share(figures, profile, weight);
	}
	if (COLS >= COLUMNS_FOR_BARS) {
		put(STYLE_PLAIN, " ");
		terminal_put_bar((double)weight / profile->weight, BAR_WIDTH);
	}
	put(STYLE_PLAIN, row->function && !view_place(view) ? "    " : "  ");
	draw_name(shortener, row);
}

static const char *why_empty(const struct view *view)
{
	const struct view_place *place = view_place(view);

	if (!view->profile)
		return "Waiting for the first samples";
	if (place && place->function)
		return "No sample of these seconds has a caller of it";
	if (place)
		return "No sample of these seconds has this value";
	if (!view->profile->recorded && view->metric->kinds & HEAP_KINDS)
		return "No sampled block; a target needs the heap library: see `man spctl`";
	return view->profile->recorded ? "No sample meets --where" : "The targets are idle";
}

static void draw_rows_with(const struct view *view, struct shortener *shortener, int top)
{
	for (size_t i = view->first_row; i < MIN(view->rows->len, view->first_row + view->height);
	     i++) {
		terminal_begin_row(top++, i == view->cursor);
		draw_row(view, shortener, row_at(view->rows, i));
	}
	if (!view->rows->len) {
		terminal_begin_row(top, false);
		put(STYLE_FAINT, " %s", why_empty(view));
	}
}

/* The first drawing finds the names that would look alike, and the second covers it. */
static void draw_rows(const struct view *view, int top)
{
	g_autoptr(shortener_t) shortener = shortener_new();

	draw_rows_with(view, shortener, top);
	shortener_settle(shortener);
	draw_rows_with(view, shortener, top);
}

/* A line even when it is empty, so that the rows do not jump. */
static void draw_warnings(const struct view *view, int row)
{
	const GPtrArray *caveats = view->profile ? view->profile->caveats : NULL;

	terminal_begin_row(row, false);
	if (view->ended)
		put(STYLE_WARNING, " The targets have exited.");
	if (view->warning)
		put(STYLE_WARNING, " %s.", view->warning);
	for (size_t i = 0; caveats && i < caveats->len; i++)
		put(STYLE_FAINT, " %s.", (char *)caveats->pdata[i]);
}

/* The most needed come first, and those that do not fit whole are left out. */
static void draw_keys(const struct view *view, int row)
{
	const char *const keys[][2] = {
		{ "q", "quit" },
		{ view_place(view) ? "Esc" : NULL, "back" },
		{ "Enter", "open" },
		{ "Tab", "group" },
		{ view->has_heap ? "m" : NULL, "metric" },
		{ view->ended ? NULL : "Space", view->paused ? "resume" : "pause" },
		{ "s", view->by_total ? "sort by self" : "sort by total" },
	};

	terminal_begin_row(row, false);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (!keys[i][0] ||
		    (int)(strlen(keys[i][0]) + strlen(keys[i][1])) + 3 > terminal_room())
			continue;
		put(STYLE_STRONG, " %s", keys[i][0]);
		put(STYLE_PLAIN, " %s ", keys[i][1]);
	}
}

void screen_draw(struct view *view)
{
	bool tall = LINES >= ROWS_FOR_ALL_HEADINGS;
	int top = 0, bottom = LINES;

	erase();
	draw_title(view, top++);
	if (tall && view->profile)
		draw_totals(view->profile, top);
	top += tall;
	draw_place(view, top++);
	if (tall) {
		draw_column_titles(view, top++);
		draw_keys(view, --bottom);
		draw_warnings(view, --bottom);
	}
	view_resize(view, MAX(bottom - top, 0));
	draw_rows(view, top);
	refresh();
}

static void take_movement(struct view *view, int key)
{
	long page = MAX((long)view->height - 1, 1);

	if (key == KEY_UP || key == 'k')
		view_move(view, -1);
	else if (key == KEY_DOWN || key == 'j')
		view_move(view, 1);
	else if (key == KEY_PPAGE || key == KEY_NPAGE)
		view_move(view, key == KEY_PPAGE ? -page : page);
	else if (key == KEY_HOME || key == KEY_END)
		view_move(view, key == KEY_HOME ? -(long)view->rows->len : view->rows->len);
}

static void take_key(struct view *view, int key)
{
	switch (key) {
	case '\n':
	case KEY_ENTER:
	case KEY_RIGHT:
	case 'l':
		view_open(view);
		break;
	case ESCAPE:
	case KEY_BACKSPACE:
	case KEY_LEFT:
	case 'h':
		view_back(view);
		break;
	case '\t':
	case 'g':
		view_regroup(view, 1);
		break;
	case KEY_BTAB:
	case 'G':
		view_regroup(view, -1);
		break;
	case ' ':
	case 'p':
		view_toggle_pause(view);
		break;
	case 'm':
		view_next_metric(view);
		break;
	case 's':
		view_toggle_order(view);
		break;
	case '\f':
		clearok(curscr, TRUE);
		break;
	default:
		take_movement(view, key);
	}
}

enum screen_input screen_take_keys(struct view *view)
{
	int count = 0, key;

	for (; count < KEYS_AT_ONCE && (key = getch()) != ERR; count++) {
		if (key == 'q' || key == 'Q')
			return SCREEN_QUIT;
		take_key(view, key);
	}
	return count ? SCREEN_CHANGED : SCREEN_NO_KEY;
}
