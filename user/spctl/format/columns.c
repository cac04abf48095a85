// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "format/columns.h"

#include <inttypes.h>

static char *describe_time(const struct profile *profile, uint64_t samples)
{
	double ms = (double)samples * profile->sample_ns / 1e6;
	const char *mark = profile->time_estimated ? "~" : "";

	if (ms < 999.5)
		return g_strdup_printf("%s%.*f ms", mark, ms < 9.995 ? 2 : ms < 99.95, ms);
	return g_strdup_printf("%s%.*f s", mark, ms < 999995 ? 2 : 0, ms / 1000);
}

/* Exact while that fits the column. */
static char *describe_events(const struct profile *profile, uint64_t samples)
{
	double events = (double)samples * profile->period;
	const char *prefix = "MGTPE";

	if (events < 1e8)
		return g_strdup_printf("%.0f", events);
	for (events /= 1e6; events >= 999.95 && prefix[1]; prefix++)
		events /= 1000;
	return g_strdup_printf("%.*f %c", events < 99.995 ? 2 : 1, events, *prefix);
}

static char *describe_amount(const struct profile *profile, uint64_t samples)
{
	return (profile->sample_ns ? describe_time : describe_events)(profile, samples);
}

const char *amount_title(const struct profile *profile)
{
	return profile->sample_ns ? "Time" : "Events";
}

void print_heading(const struct profile *profile, FILE *out)
{
	g_autofree char *amount = describe_amount(profile, profile->samples);
	const char *plural = profile->samples == 1 ? "" : "s";

	if (profile->sample_ns)
		fprintf(out, "%s of CPU time in %" PRIu64 " sample%s of %s", amount,
			profile->samples, plural, profile->event);
	else
		fprintf(out, "%s %s events in %" PRIu64 " sample%s", amount, profile->event,
			profile->samples, plural);
	fprintf(out, ", over %.2f s\n", profile->duration_ns / 1e9);
	if (*profile->filter)
		fprintf(out, "Only %s, out of %" PRIu64 " samples\n", profile->filter,
			profile->recorded);
	if (profile->time_estimated)
		fputs("Times marked ~ are estimates, from the measured rate of cycles\n", out);
	for (size_t i = 0; i < profile->caveats->len; i++)
		fprintf(out, "Warning: %s; see `spctl info`\n", (char *)profile->caveats->pdata[i]);
}

void print_share(const struct profile *profile, uint64_t samples, FILE *out)
{
	fprintf(out, " %6.1f%%", 100.0 * samples / profile->samples);
}

void print_amount_and_share(const struct profile *profile, uint64_t samples, FILE *out)
{
	g_autofree char *amount = describe_amount(profile, samples);

	fprintf(out, "%9s", amount);
	print_share(profile, samples, out);
}

void print_group_title(const struct profile *profile, const struct profile_group *group, FILE *out)
{
	if (!profile->group_keys->len)
		return;
	print_amount_and_share(profile, group->samples, out);
	for (size_t i = 0; i < profile->group_keys->len; i++)
		fprintf(out, "  %s=%s", (char *)profile->group_keys->pdata[i], group->values[i]);
	fputc('\n', out);
}

bool is_negligible(const struct profile *profile, uint64_t samples, uint64_t group_samples)
{
	return samples * 200 < group_samples || samples * 1000 < profile->samples;
}
