// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The weight by clock time, with each interval's leading group. */
#include "base/text.h"
#include "columns.h"
#include "format/json/tables.h"
#include "profile/slices.h"
#include "shorten.h"

#define BAR_COLUMNS 20
#define SECOND 1000000000

static size_t find_busiest(const struct slices *slices)
{
	size_t busiest = 0;

	for (size_t i = 1; i < slices->list->len; i++)
		if (slice_at(slices, i)->weight > slice_at(slices, busiest)->weight)
			busiest = i;
	return busiest;
}

static bool is_gap(const struct slice *slice)
{
	return !slice->is_recorded && !slice->weight;
}

static int clock_columns(const struct slices *slices)
{
	return slices->slicing.length_ns % SECOND ? sizeof("02:55:00.000") - 1
						  : sizeof("02:55:00") - 1;
}

/* A line with the date and the zone comes first wherever either changes. */
static void print_clock(const struct profile *profile, const struct slices *slices, size_t i,
			char **day, FILE *out)
{
	uint64_t epoch_ns = slice_start(slices, i);
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(epoch_ns / SECOND);
	g_autofree char *seconds = g_date_time_format(time, "%H:%M:%S");
	g_autofree char *clock =
		g_strdup_printf("%s.%03u", seconds, (unsigned)(epoch_ns % SECOND / 1000000));
	g_autofree char *earlier = *day;

	*day = g_date_time_format(time, "%Y-%m-%d, UTC%:z");
	if (g_strcmp0(earlier, *day) != 0) {
		print_styled(profile, STYLE_FAINT, out, "%s", *day);
		fputc('\n', out);
	}
	fprintf(out, "%.*s", clock_columns(slices), clock);
}

static void print_leader(const struct profile *profile, const struct slice *slice, size_t used,
			 FILE *out)
{
	g_autofree char *whole = profile_describe_group(profile, slice->leader);
	g_autofree char *shown = shorten_middle(whole, room_after(profile, used + SHARE_COLUMNS));

	fprintf(out, "%5.1f%%  ", 100.0 * slice->leader_weight / slice->weight);
	print_styled(profile, STYLE_LABEL, out, "%s", shown);
}

static void print_slice(const struct profile *profile, const struct slice *slice, uint64_t most,
			size_t used, FILE *out)
{
	const char *block = g_get_charset(NULL) ? "█" : "#";
	int length = slice->weight ? (int)((double)slice->weight / most * BAR_COLUMNS + 0.5) : 0;

	fputc(' ', out);
	print_amount(profile, slice->weight, out);
	if (!slice->weight)
		return;
	fputs("  ", out);
	for (int i = 0; i < BAR_COLUMNS; i++)
		fputs(i < length ? block : " ", out);
	fputs("  ", out);
	print_leader(profile, slice, used + AMOUNT_COLUMNS + BAR_COLUMNS + 5, out);
}

/* A short spike hardly shows in a long interval, so this looks at finer ones. */
static void print_peak(const struct profile *profile, FILE *out)
{
	const struct slices *fine = &profile->slices[SLICES_FINE];
	size_t i = find_busiest(fine);
	const struct slice *peak = slice_at(fine, i);
	g_autofree char *amount = unit_of(profile)->describe(peak->weight, is_estimated(profile));
	g_autofree char *group = profile_describe_group(profile, peak->leader);
	g_autofree char *leader = text_cut(group);
	g_autofree char *from = g_strdelimit(text_of_time(slice_start(fine, i)), " ", 'T');
	g_autofree char *to = g_strdelimit(text_of_time(slice_start(fine, i + 1)), " ", 'T');

	fprintf(out, "\nThe busiest %g s had %s, led by %s:\n  --from %s --to %s\n",
		fine->slicing.length_ns / 1e9, amount, leader, from, to);
}

static void write_timeline(const struct profile *profile, FILE *out)
{
	const struct slices *slices = &profile->slices[SLICES_SHOWN];
	bool is_level = metric_is_level(profile->metric);
	g_autofree char *day = NULL;
	uint64_t most;

	print_heading(profile, "", out);
	most = slices->list->len ? slice_at(slices, find_busiest(slices))->weight : 0;
	if (!most)
		return;
	fputc('\n', out);
	print_styled(profile, STYLE_TITLE, out, "%-*s %*s  %*s  Leading group %s each %g s",
		     clock_columns(slices), "From", AMOUNT_COLUMNS, unit_of(profile)->title,
		     BAR_COLUMNS, "", is_level ? "at the end of" : "of",
		     slices->slicing.length_ns / 1e9);
	fputc('\n', out);
	for (size_t i = 0; i < slices->list->len; i++) {
		const struct slice *slice = slice_at(slices, i);

		if (i && is_gap(slice) && is_gap(slice - 1))
			continue;
		print_clock(profile, slices, i, &day, out);
		if (is_gap(slice))
			print_styled(profile, STYLE_FAINT, out, "  (not recorded)");
		else
			print_slice(profile, slice, most, clock_columns(slices), out);
		fputc('\n', out);
	}
	if (!is_level)
		print_peak(profile, out);
}

static void add_slice(struct json *json, const char *key, const struct profile *profile,
		      const struct slices *slices, size_t i)
{
	const struct slice *slice = slice_at(slices, i);

	json_begin_object(json, key);
	json_time(json, "from", slice_start(slices, i));
	json_time(json, "to", slice_start(slices, i + 1));
	json_bool(json, "recorded", !is_gap(slice));
	json_number(json, "total", slice->weight);
	if (slice->weight) {
		json_begin_object(json, "leader");
		json_group_keys(json, profile, slice->leader);
		json_number(json, "total", slice->leader_weight);
		json_end_object(json);
	}
	json_end_object(json);
}

static void write_timeline_json(const struct profile *profile, FILE *out)
{
	const struct slices *slices = profile->slices;
	struct json json = json_begin_table(profile, out);

	json_describe_weights(&json, profile);
	json_begin_array(&json, "intervals");
	for (size_t i = 0; i < slices[SLICES_SHOWN].list->len; i++)
		add_slice(&json, NULL, profile, &slices[SLICES_SHOWN], i);
	json_end_array(&json);
	if (profile->weight && !metric_is_level(profile->metric))
		add_slice(&json, "busiest", profile, &slices[SLICES_FINE],
			  find_busiest(&slices[SLICES_FINE]));
	json_end_table(&json);
}

const struct format format_timeline = {
	.name = "timeline",
	.summary = "the total by clock time, with each interval's leading group",
	.shows_caveats = true,
	.needs = NEEDS_NO_ROWS | NEEDS_NO_STACKS | NEEDS_SLICES,
	.views = VIEW_TERMINAL,
	.prepare = query_default_group,
	.write = write_timeline,
	.write_json = write_timeline_json,
};
