// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "profile/text.h"

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/"

static void G_GNUC_PRINTF(1, 2) say(const char *format, ...)
{
	g_autofree char *line = NULL, *safe = NULL;
	va_list arguments;

	va_start(arguments, format);
	line = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	safe = text_safe(line);
	fprintf(stderr, "%s\n", safe);
}

static bool is_plain(const char *word)
{
	return *word && *word != '-' && !word[strspn(word, PLAIN_CHARACTERS)];
}

/* Rounded down, so that only all is 100%. */
static double percent(uint64_t part, uint64_t whole)
{
	uint64_t tenths = whole ? part * 1000 / whole : 0;

	return tenths / 10.0;
}

static char *path_argument(const char *path)
{
	g_autofree char *unambiguous = g_strconcat(*path == '-' ? "./" : "", path, NULL);

	return is_plain(unambiguous) ? g_strdup(unambiguous) : g_shell_quote(unambiguous);
}

void print_summary(const struct session *session, const char *spool_path, const char *export_path)
{
	const struct stackpulse_settings *settings = stackpulse_get_settings(session->capture);
	const struct recorder_totals *totals = recorder_totals(session->recorder);
	const struct spool_counters *counters = &session->counters;
	uint64_t lost = counters->lost_ring_full + counters->lost_nested;
	bool has_key = totals->first_key && is_plain(totals->first_key);
	g_autofree char *path = path_argument(spool_path);
	/* The spool is readable only by whoever recorded it. */
	const char *sudo = g_getenv("SUDO_USER") ? "sudo " : "";

	say("Recorded %" PRIu64 " samples (%s%.2f s of CPU) in %s%s%s", totals->samples,
	    settings->time_estimated ? "about " : "",
	    (double)totals->samples * settings->sample_ns / 1e9, spool_path,
	    export_path ? " and " : "", export_path ? export_path : "");
	if (!totals->samples && !lost) {
		say("The targets used almost no CPU; record for longer, or while they are busy.");
		return;
	}
	say("  lost %" PRIu64 ", whole stacks %.1f%%, labelled %.1f%%", lost,
	    percent(totals->complete, totals->with_user_stack),
	    percent(totals->labelled, totals->samples));
	if (lost || totals->complete < totals->with_user_stack || totals->labels_unknown ||
	    counters->throttled || counters->lost_mappings || counters->untracked_processes ||
	    counters->unsampled_cpus)
		say("What is missing, and why: %sspctl info %s", sudo, path);
	say("Next: %sspctl report %s%s%s", sudo, path, has_key ? " --group-by " : "",
	    has_key ? totals->first_key : "");
}
