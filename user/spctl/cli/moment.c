// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/moment.h"

#include <stdlib.h>

#include "cli/units.h"

#define NS_PER_S 1000000000ull
#define NS_PER_HOUR (3600 * NS_PER_S)

#define DATE "(?:(?<year>\\d{4})-(?<month>\\d\\d?)-(?<day>\\d\\d?))?"
#define TIME "(?:(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,](?<part>\\d+))?)?)?"
#define ZONE "(?<zone>Z|UTC|(?<east>[-+]\\d\\d):?(?<east_minute>\\d\\d)?)?"

static char *field(const GMatchInfo *match, const char *name)
{
	return g_match_info_fetch_named(match, name) ?: g_strdup("");
}

static int number(const GMatchInfo *match, const char *name)
{
	g_autofree char *digits = field(match, name);

	return strtol(digits, NULL, 10);
}

static bool has(const GMatchInfo *match, const char *name)
{
	g_autofree char *text = field(match, name);

	return *text;
}

static GTimeZone *zone_of(const struct moment *moment)
{
	return moment->has_zone ? g_time_zone_new_offset(moment->zone_offset)
				: g_time_zone_new_local();
}

/* The time of day in @moment, on this date. Fails for no such date, and outside 1970 to 2500. */
static bool on_date(const struct moment *moment, int year, int month, int day, uint64_t *epoch_ns)
{
	g_autoptr(GTimeZone) zone = zone_of(moment);
	int seconds = moment->ns / NS_PER_S;
	g_autoptr(GDateTime) time = g_date_time_new(zone, year, month, day, seconds / 3600,
						    seconds / 60 % 60, seconds % 60);

	if (!time || g_date_time_to_unix(time) < 0 || year > 2500)
		return false;
	*epoch_ns = g_date_time_to_unix(time) * NS_PER_S + moment->ns % NS_PER_S;
	return true;
}

static bool take_time(const GMatchInfo *match, struct moment *moment)
{
	g_autofree char *part = field(match, "part"), *east = field(match, "east");
	g_autofree char *padded = g_strconcat(part, "000000000", NULL);
	int hour = number(match, "hour"), minute = number(match, "minute");
	int second = number(match, "second"), east_minute = number(match, "east_minute");
	int east_hour = abs(number(match, "east"));

	padded[9] = 0;
	moment->ns = ((hour * 60 + minute) * 60 + second) * NS_PER_S + strtol(padded, NULL, 10);
	moment->has_zone = has(match, "zone");
	moment->zone_offset = (*east == '-' ? -60 : 60) * (east_hour * 60 + east_minute);
	return hour < 24 && minute < 60 && second < 60 && east_hour < 24 && east_minute < 60;
}

static bool parse_clock(const char *text, struct moment *moment)
{
	g_autoptr(GRegex) pattern = g_regex_new("^" DATE "[T _]*" TIME " *" ZONE "$",
						G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(pattern, text, 0, &match) || !take_time(match, moment))
		return false;
	moment->kind = has(match, "year") ? MOMENT_EXACT : MOMENT_OF_DAY;
	if (moment->kind == MOMENT_OF_DAY)
		return has(match, "hour");
	return on_date(moment, number(match, "year"), number(match, "month"), number(match, "day"),
		       &moment->ns);
}

bool moment_parse(const char *text, struct moment *moment)
{
	g_autofree char *bare = g_strstrip(g_strdup(text));

	*moment = (struct moment){ .kind = *bare == '-' ? MOMENT_BEFORE_END : MOMENT_AFTER_START };
	return parse_duration(bare + (*bare == '-' || *bare == '+'), &moment->ns) ||
	       parse_clock(bare, moment);
}

bool range_needs_end(const struct range *range)
{
	return range->from.kind == MOMENT_BEFORE_END || range->from.kind == MOMENT_OF_DAY ||
	       range->to.kind == MOMENT_BEFORE_END || range->to.kind == MOMENT_OF_DAY;
}

/* The time of day in @moment, @days after the date of @epoch_ns; or 0 if there is none. */
static uint64_t on_day(const struct moment *moment, uint64_t epoch_ns, int days)
{
	g_autoptr(GTimeZone) zone = zone_of(moment);
	g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(epoch_ns / NS_PER_S);
	g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
	g_autoptr(GDateTime) date = g_date_time_add_days(local, days);
	int year, month, day;
	uint64_t found;

	g_date_time_get_ymd(date, &year, &month, &day);
	return on_date(moment, year, month, day, &found) ? found : 0;
}

/* Its last occurrence in the recording, or else the nearest outside. */
static uint64_t nearest_occurrence(const struct moment *moment, struct extent recording)
{
	int days = on_day(moment, recording.end_ns, 0) >= recording.end_ns ? -1 : 0;
	uint64_t before = on_day(moment, recording.end_ns, days);
	uint64_t after = on_day(moment, recording.end_ns, days + 1);

	if (before >= recording.start_ns)
		return before;
	return recording.start_ns - before <= after - recording.end_ns ? before : after;
}

static uint64_t next_occurrence(const struct moment *moment, uint64_t from_ns)
{
	uint64_t same_day = on_day(moment, from_ns, 0);

	return same_day > from_ns ? same_day : on_day(moment, from_ns, 1);
}

static uint64_t resolve(const struct moment *moment, struct extent recording, uint64_t otherwise)
{
	switch (moment->kind) {
	case MOMENT_AFTER_START:
		return recording.start_ns + moment->ns;
	case MOMENT_BEFORE_END:
		return recording.end_ns - MIN(moment->ns, recording.end_ns);
	case MOMENT_OF_DAY:
		return nearest_occurrence(moment, recording);
	case MOMENT_EXACT:
		return moment->ns;
	default:
		return otherwise;
	}
}

struct extent range_resolve(const struct range *range, struct extent recording)
{
	struct extent window = { resolve(&range->from, recording, 0),
				 resolve(&range->to, recording, UINT64_MAX) };
	uint64_t next;

	if (range->to.kind != MOMENT_OF_DAY || !range->from.kind)
		return window;
	next = next_occurrence(&range->to, window.start_ns);
	/* 23:55 to 00:05 passes midnight, but 03:05 to 02:55 is a slip, and stays backwards. */
	if (next <= recording.end_ns || next - window.start_ns <= 12 * NS_PER_HOUR ||
	    (range->from.kind == MOMENT_OF_DAY && window.end_ns > window.start_ns))
		window.end_ns = next;
	return window;
}
