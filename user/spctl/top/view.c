// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "top/view.h"

#include "top/groupings.h"

static void clear_place(void *element)
{
	struct view_place *place = element;

	g_clear_pointer(&place->value, g_free);
	g_clear_pointer(&place->function, g_free);
}

static struct view_place place_of(const struct row *row)
{
	return (struct view_place){ g_strdup(row->value), g_strdup(row->function) };
}

const struct view_place *view_place(const struct view *view)
{
	size_t depth = view->opened->len;

	return depth ? &g_array_index(view->opened, struct view_place, depth - 1) : NULL;
}

static GArray *make_rows(const struct view *view)
{
	const struct view_place *place = view_place(view);

	if (!view->profile)
		return g_array_new(FALSE, FALSE, sizeof(struct row));
	if (!place)
		return rows_of_values(view->profile, view->by_total, view->height);
	if (!place->function)
		return rows_of_functions(view->profile, place->value, view->by_total);
	return rows_of_callers(view->profile, place->value, place->function);
}

static void scroll_to_cursor(struct view *view)
{
	size_t count = view->rows->len, height = MAX(view->height, 1);

	view->cursor = MIN(view->cursor, count ? count - 1 : 0);
	view->first_row = MIN(view->first_row, count - MIN(count, height));
	view->first_row = MIN(view->first_row, view->cursor);
	if (view->cursor >= view->first_row + height)
		view->first_row = view->cursor + 1 - height;
}

/* The cursor stays with its row as the ranks change. */
static void renew_rows(struct view *view)
{
	g_clear_pointer(&view->rows, g_array_unref);
	view->rows = make_rows(view);
	for (size_t i = 0; view->selected.value && i < view->rows->len; i++)
		if (!g_strcmp0(row_at(view->rows, i)->value, view->selected.value) &&
		    !g_strcmp0(row_at(view->rows, i)->function, view->selected.function))
			view->cursor = i;
	scroll_to_cursor(view);
}

static void go_to_top(struct view *view)
{
	clear_place(&view->selected);
	view->cursor = 0;
}

static void renew_profile(struct view *view)
{
	g_autoptr(query_t) query = grouping_query(view->grouping, view->metric, view->where);

	g_clear_pointer(&view->profile, profile_free);
	view->profile =
		window_profile(view->paused ?: view->live, query, metric_is_level(view->metric));
}

static void choose_grouping(struct view *view, const char *grouping)
{
	g_free(view->grouping);
	view->grouping = g_strdup(grouping);
	view->grouping_chosen = true;
	g_array_set_size(view->opened, 0);
	go_to_top(view);
}

void view_refresh(struct view *view)
{
	g_autofree char *suggestion = NULL;

	renew_profile(view);
	if (!view->grouping_chosen && !view->paused && view->profile)
		suggestion = grouping_suggest(view->live, view->profile, view->where);
	if (suggestion) {
		choose_grouping(view, suggestion);
		renew_profile(view);
	}
	g_clear_pointer(&view->groupings, g_ptr_array_unref);
	view->groupings = groupings_list(view->profile, view->own_grouping, view->grouping,
					 view->has_cgroups);
	renew_rows(view);
}

void view_init(struct view *view)
{
	view->opened = g_array_new(FALSE, FALSE, sizeof(struct view_place));
	g_array_set_clear_func(view->opened, clear_place);
	view->grouping = g_strdup(view->own_grouping ?: DEFAULT_GROUPING);
	view->grouping_chosen = view->own_grouping;
	view_refresh(view);
}

void view_clear(struct view *view)
{
	g_clear_pointer(&view->paused, window_free);
	g_clear_pointer(&view->profile, profile_free);
	g_clear_pointer(&view->groupings, g_ptr_array_unref);
	g_clear_pointer(&view->opened, g_array_unref);
	g_clear_pointer(&view->rows, g_array_unref);
	g_clear_pointer(&view->grouping, g_free);
	clear_place(&view->selected);
}

void view_resize(struct view *view, size_t height)
{
	if (height == view->height)
		return;
	view->height = height;
	renew_rows(view);
}

void view_move(struct view *view, long rows)
{
	view->cursor = MAX((long)view->cursor + rows, 0);
	scroll_to_cursor(view);
	clear_place(&view->selected);
	if (view->cursor)
		view->selected = place_of(row_at(view->rows, view->cursor));
}

void view_open(struct view *view)
{
	struct view_place place;

	if (!view->rows->len || row_at(view->rows, view->cursor)->kind == ROW_REST)
		return;
	place = place_of(row_at(view->rows, view->cursor));
	g_array_append_val(view->opened, place);
	view->grouping_chosen = true;
	go_to_top(view);
	renew_rows(view);
}

void view_back(struct view *view)
{
	const struct view_place *place = view_place(view);

	if (!place)
		return;
	go_to_top(view);
	view->selected = (struct view_place){ g_strdup(place->value), g_strdup(place->function) };
	g_array_set_size(view->opened, view->opened->len - 1);
	renew_rows(view);
}

void view_regroup(struct view *view, int step)
{
	unsigned int count = view->groupings->len, index = 0;

	g_ptr_array_find_with_equal_func(view->groupings, view->grouping, g_str_equal, &index);
	choose_grouping(view, view->groupings->pdata[(index + count + step) % count]);
	view_refresh(view);
}

void view_next_metric(struct view *view)
{
	if (!view->has_heap)
		return;
	do
		view->metric = view->metric[1].name ? view->metric + 1 : metrics;
	while (view->metric->kinds & WAIT_KINDS);
	view_refresh(view);
}

void view_toggle_order(struct view *view)
{
	view->by_total = !view->by_total;
	renew_rows(view);
}

void view_toggle_pause(struct view *view)
{
	if (view->paused)
		g_clear_pointer(&view->paused, window_free);
	else
		view->paused = window_copy(view->live);
	view_refresh(view);
}
