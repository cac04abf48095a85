// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "profile/metric.h"

const struct metric metrics[] = {
	{
		.name = "cpu",
		.kinds = KIND(EVENT_CPU),
		.unit = &unit_time,
		.counts_samples = true,
		.server_type = "cpu",
		.in_otlp = true,
		.title = "CPU",
		.noun = "CPU time",
		.phrase = "of CPU time",
	},
	{
		.name = "off-cpu",
		.kinds = WAIT_KINDS,
		.unit = &unit_time,
		.server_type = "off_cpu",
		.in_otlp = true,
		.title = "Off-CPU",
		.noun = "off-CPU time",
		.phrase = "off the CPU",
	},
	{
		.name = "wall",
		.kinds = TIME_KINDS,
		.unit = &unit_time,
		.server_type = "wall",
		.title = "Wall",
		.noun = "wall time",
		.phrase = "of wall time",
	},
	{
		.name = "allocated",
		.kinds = KIND(EVENT_ALLOCATED),
		.unit = &unit_bytes,
		.server_type = "alloc_space",
		.has_standard_type = true,
		.in_otlp = true,
		.title = "Allocated",
		.noun = "allocated bytes",
		.phrase = "allocated",
	},
	{
		.name = "allocated-objects",
		.kinds = KIND(EVENT_ALLOCATED_OBJECTS),
		.unit = &unit_objects,
		.server_type = "alloc_objects",
		.has_standard_type = true,
		.in_otlp = true,
		.title = "Allocated objects",
		.noun = "allocated objects",
		.phrase = "objects allocated",
	},
	{
		.name = "live",
		.kinds = KIND(EVENT_LIVE),
		.unit = &unit_bytes,
		.server_type = "inuse_space",
		.has_standard_type = true,
		.in_otlp = true,
		.title = "Live",
		.noun = "live bytes",
		.phrase = "live",
	},
	{
		.name = "live-objects",
		.kinds = KIND(EVENT_LIVE_OBJECTS),
		.unit = &unit_objects,
		.server_type = "inuse_objects",
		.has_standard_type = true,
		.in_otlp = true,
		.title = "Live objects",
		.noun = "live objects",
		.phrase = "objects live",
	},
	{ 0 },
};

const struct metric *metric_of_kind(enum event_kind kind)
{
	const struct metric *metric = metrics;

	while (!metric_counts(metric, kind))
		metric++;
	return metric;
}

static char *without_dashes(const char *name)
{
	g_auto(GStrv) words = g_strsplit_set(name, "-_ \t\n", 0);

	return g_strjoinv("", words);
}

const struct metric *metric_named(const char *name)
{
	g_autofree char *wanted = without_dashes(name);

	for (const struct metric *metric = metrics; metric->name; metric++) {
		g_autofree char *known = without_dashes(metric->name);

		if (!g_ascii_strcasecmp(wanted, known))
			return metric;
	}
	return NULL;
}

char *metric_names(void)
{
	GString *names = g_string_new(metrics->name);

	for (const struct metric *metric = metrics + 1; metric->name; metric++)
		g_string_append_printf(names, ", %s", metric->name);
	return g_string_free(names, FALSE);
}

static char *describe_time(double amount, bool estimated)
{
	const char *mark = estimated ? "~" : "";
	uint64_t ns = amount < 0x1p64 ? (uint64_t)(amount + 0.5) : UINT64_MAX;
	double ms = ns / 1e6;

	if (ns && ns < 9950)
		return g_strdup_printf("%s%.1f us", mark, ns / 1e3);
	if (ms < 999.5)
		return g_strdup_printf("%s%.*f ms", mark, ms < 9.995 ? 2 : ms < 99.95, ms);
	return g_strdup_printf("%s%.*f s", mark, ms < 999995 ? 2 : 0, ms / 1000);
}

/* Exact while that fits the column. */
static char *describe_events(double events, G_GNUC_UNUSED bool estimated)
{
	const char *prefix = "MGTPE";

	if (events < 100 && events != (int)events)
		return g_strdup_printf("%.*f", events < 1 ? 3 : 1, events);
	if (events < 1e8)
		return g_strdup_printf("%.0f", events);
	for (events /= 1e6; events >= 999.95 && prefix[1]; prefix++)
		events /= 1000;
	return g_strdup_printf("%.*f %c", events < 99.995 ? 2 : 1, events, *prefix);
}

static char *describe_objects(double objects, bool estimated)
{
	g_autofree char *number = describe_events(objects, estimated);

	return g_strconcat(estimated ? "~" : "", number, NULL);
}

static char *describe_bytes(double bytes, bool estimated)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB" };
	size_t i = 0;

	for (; bytes >= 999.5 && i + 1 < G_N_ELEMENTS(units); i++)
		bytes /= 1000;
	return g_strdup_printf("%s%.*f %s", estimated ? "~" : "",
			       !i	       ? 0
			       : bytes < 9.995 ? 2
					       : bytes < 99.95,
			       bytes, units[i]);
}

const struct unit unit_time = { "nanoseconds", "ns",	       "Time",	     "time",
				1000,	       "microseconds", describe_time };
const struct unit unit_bytes = { "bytes", "bytes", "Size", "bytes", 1, "bytes", describe_bytes };
const struct unit unit_objects = { "count", "count",   "Count",		"objects",
				   1,	    "objects", describe_objects };
const struct unit unit_events = {
	"count", "count", "Events", "events", 1, "events", describe_events
};
