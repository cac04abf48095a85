// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "columns.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "profile/heap.h"
#include "shorten.h"

#define ROOM_MIN 12

void print_styled(const struct profile *profile, const char *style, FILE *out, const char *format,
		  ...)
{
	bool styled = profile->view.colour && *style;
	va_list arguments;

	if (styled)
		fprintf(out, "\033[%sm", style);
	va_start(arguments, format);
	vfprintf(out, format, arguments);
	va_end(arguments);
	if (styled)
		fputs("\033[m", out);
}

const struct unit *unit_of(const struct profile *profile)
{
	return profile_unit(profile, profile->metric);
}

bool is_estimated(const struct profile *profile)
{
	return profile_estimates(profile, profile->metric->kinds);
}

static char *describe_amount(const struct profile *profile, uint64_t weight)
{
	return unit_of(profile)->describe(weight, is_estimated(profile));
}

static void print_kinds(const struct profile *profile, FILE *out)
{
	const char *before = " (";

	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		const struct profile_total *total = &profile->by_kind[kind];
		g_autofree char *amount =
			unit_of(profile)->describe(total->weight, total->estimated);

		if (!metric_counts(profile->metric, kind) ||
		    (KIND(kind) & RARE_KINDS && !total->count))
			continue;
		fprintf(out, "%s%s %s", before, amount, event_kind_names[kind]);
		before = ", ";
	}
	fputc(')', out);
}

/* With one standard error. */
static void print_blocks(const struct profile *profile, FILE *out)
{
	double variance = profile->by_kind[__builtin_ctz(profile->metric->kinds)].variance;
	g_autofree char *error = unit_of(profile)->describe(round(sqrt(variance)), false);

	if (variance > 0)
		fprintf(out, " (+/- %s)", error);
	fprintf(out, " in %" PRIu64 " sampled block%s", profile->samples,
		profile->samples == 1 ? "" : "s");
}

static void print_total(const struct profile *profile, FILE *out)
{
	const struct metric *metric = profile->metric;
	g_autofree char *amount = describe_amount(profile, profile->weight);
	bool of_events = unit_of(profile) == &unit_events;

	print_styled(profile, STYLE_TITLE, out, "%s", amount);
	if (of_events)
		fprintf(out, " %s events", profile->event);
	else
		fprintf(out, " %s", metric->phrase);
	if (metric->counts_samples)
		fprintf(out, " in %" PRIu64 " sample%s%s%s", profile->samples,
			profile->samples == 1 ? "" : "s", of_events ? "" : " of ",
			of_events ? "" : profile->event);
	if (__builtin_popcount(metric->kinds) > 1)
		print_kinds(profile, out);
	if (metric->kinds & HEAP_KINDS)
		print_blocks(profile, out);
	fprintf(out, ", %s %.2f s\n", metric_is_level(metric) ? "after" : "over",
		profile->duration_ns / 1e9);
}

static void print_extent(const struct profile *profile, FILE *out)
{
	g_autofree char *from = text_of_time(profile->start_epoch_ns);
	g_autofree char *to = text_of_time(profile->start_epoch_ns + profile->duration_ns);

	fprintf(out, "From %s to %s", from, to);
	if (profile->spool_count > 1)
		fprintf(out, ", in %u recordings", profile->spool_count);
	fputc('\n', out);
}

static void print_filter(const struct profile *profile, FILE *out)
{
	g_autofree char *whole = profile->metric->counts_samples
					 ? g_strdup_printf("%" PRIu64 " samples", profile->recorded)
					 : describe_amount(profile, profile->recorded_weight);

	fprintf(out, "Only %s, out of %s\n", profile->filter, whole);
}

void print_caveats(const struct profile *profile, const char *prefix, FILE *out)
{
	for (size_t i = 0; i < profile->caveats->len; i++) {
		print_styled(profile, STYLE_WARNING, out, "%sWarning: %s; see `spctl info`", prefix,
			     (char *)profile->caveats->pdata[i]);
		fputc('\n', out);
	}
}

void print_heading(const struct profile *profile, const char *prefix, FILE *out)
{
	g_autoptr(GPtrArray) of_heap = heap_describe(profile);

	fputs(prefix, out);
	print_total(profile, out);
	if (profile->windowed || profile->spool_count > 1) {
		fputs(prefix, out);
		print_extent(profile, out);
	}
	if (*profile->filter) {
		fputs(prefix, out);
		print_filter(profile, out);
	}
	/* Twice over, they would bury a diff's table. */
	for (size_t i = 0; !*prefix && i < of_heap->len; i++)
		fprintf(out, "%s\n", (char *)of_heap->pdata[i]);
	for (enum codec_id id = 0; id < CODEC_COUNT; id++)
		if (profile_estimates(profile, event_codecs[id]->kinds & profile->metric->kinds))
			fprintf(out, "%s%ss marked ~ are estimates, %s\n", prefix,
				unit_of(profile)->title, event_codecs[id]->why_estimated);
	if (profile->waits_folded)
		fprintf(out, "%sWaits without labels are one line; --unfold shows their stacks\n",
			prefix);
	print_caveats(profile, prefix, out);
}

void print_amount(const struct profile *profile, uint64_t weight, FILE *out)
{
	g_autofree char *amount = describe_amount(profile, weight);

	fprintf(out, "%*s", AMOUNT_COLUMNS, amount);
}

void print_own_share(const struct profile *profile, uint64_t weight, FILE *out)
{
	double percent = profile_percent(profile, weight);
	const char *style = percent >= 10 ? STYLE_HOT : percent >= 2 ? STYLE_WARM : STYLE_PLAIN;

	print_styled(profile, style, out, " %6.1f%%", percent);
}

void print_amount_and_share(const struct profile *profile, uint64_t weight, FILE *out)
{
	print_amount(profile, weight, out);
	fprintf(out, " %6.1f%%", profile_percent(profile, weight));
}

size_t room_after(const struct profile *profile, size_t used)
{
	if (!profile->view.width)
		return SIZE_MAX;
	return MAX(profile->view.width, used + ROOM_MIN) - used;
}

static const char *style_of_function(const char *name)
{
	if (g_str_has_suffix(name, "_[k]"))
		return STYLE_KERNEL;
	if (g_str_has_prefix(name, "[incomplete: "))
		return STYLE_WARNING;
	return *name == '[' ? STYLE_FAINT : STYLE_PLAIN;
}

size_t print_function(const struct profile *profile, const char *name, size_t room, FILE *out)
{
	g_autofree char *shown = profile->view.shortener
					 ? shortener_fit(profile->view.shortener, name, room)
					 : shorten_name(name, room);

	print_styled(profile, style_of_function(name), out, "%s", shown);
	return text_columns(shown);
}

void print_label(const struct profile *profile, const char *key, const char *value, size_t room,
		 FILE *out)
{
	g_autofree char *whole = g_strconcat(key, "=", value, NULL);
	g_autofree char *shown = shorten_middle(whole, room);

	print_styled(profile, STYLE_LABEL, out, "%s", shown);
}

static void print_group_title(const struct profile *profile, const struct profile_group *group,
			      FILE *out)
{
	g_autofree char *labels = profile_describe_group(profile, group->values);
	g_autofree char *shown =
		shorten_middle(labels, room_after(profile, AMOUNT_COLUMNS + SHARE_COLUMNS + 2));

	if (!profile->group_keys->len)
		return;
	print_amount_and_share(profile, group->weight, out);
	print_styled(profile, STYLE_LABEL, out, "  %s", shown);
	fputc('\n', out);
}

bool is_under_minimum(const struct profile *profile, uint64_t weight)
{
	return profile_percent(profile, weight) < profile->view.min_percent;
}

bool is_negligible(const struct profile *profile, uint64_t weight, uint64_t group_weight)
{
	if (profile->view.has_min_percent)
		return is_under_minimum(profile, weight);
	return 200.0 * weight < group_weight || 1000.0 * weight < profile->weight;
}

void print_group_list(const struct profile *profile, group_printer *print, void *context, FILE *out)
{
	const char *space = print ? "\n" : "";
	uint64_t small_weight = 0;
	size_t small = 0;

	for (size_t i = 0; i < profile->groups->len; i++) {
		const struct profile_group *group = profile_group_at(profile, i);

		if (is_under_minimum(profile, group->weight)) {
			small_weight += group->weight;
			small++;
			continue;
		}
		fputs(space, out);
		print_group_title(profile, group, out);
		if (print)
			print(profile, group, context, out);
	}
	if (!small)
		return;
	fputs(space, out);
	print_amount_and_share(profile, small_weight, out);
	print_styled(profile, STYLE_FAINT, out, "  (%zu small group%s)", small,
		     small == 1 ? "" : "s");
	fputc('\n', out);
}

void print_groups(const struct profile *profile, group_printer *print, void *context, FILE *out)
{
	print_heading(profile, "", out);
	print_group_list(profile, print, context, out);
}
