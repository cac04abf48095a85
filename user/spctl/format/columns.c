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

void print_heading(const struct profile *profile, FILE *out)
{
	g_autofree char *time = describe_time(profile, profile->samples);

	fprintf(out, "%s of CPU time in %" PRIu64 " sample%s of %s, over %.2f s\n", time,
		profile->samples, profile->samples == 1 ? "" : "s", profile->event,
		profile->duration_ns / 1e9);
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

void print_time_and_share(const struct profile *profile, uint64_t samples, FILE *out)
{
	g_autofree char *time = describe_time(profile, samples);

	fprintf(out, "%9s", time);
	print_share(profile, samples, out);
}

bool is_negligible(const struct profile *profile, uint64_t samples, uint64_t group_samples)
{
	return samples * 200 < group_samples || samples * 1000 < profile->samples;
}
