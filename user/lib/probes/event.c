// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "event.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "common/error.h"

#define MAX_LENGTH 1024

static bool is_usdt(const char *event)
{
	return !strncasecmp(event, "usdt:", strlen("usdt:"));
}

bool sp_event_is_probe(const char *event)
{
	return event && (is_usdt(event) || !strncasecmp(event, "probe:", strlen("probe:")) ||
			 !strncasecmp(event, "uprobe:", strlen("uprobe:")));
}

/* From the end, since a path may have colons. Leaves NULL in *@text once nothing is left. */
static const char *cut_last(char **text)
{
	char *colon = *text ? strrchr(*text, ':') : NULL, *all = *text;

	if (!colon) {
		*text = NULL;
		return all ?: "";
	}
	*colon = '\0';
	return colon + 1;
}

int sp_probe_event_parse(const struct stackpulse_options *options, struct sp_probe *probe,
			 char **strings, struct stackpulse_error *error)
{
	const char *event = options->event;
	char *rest;

	if (strlen(event) > MAX_LENGTH)
		return sp_fail(error, ENAMETOOLONG, "a probe may have at most %d bytes",
			       MAX_LENGTH);
	if (options->frequency)
		return sp_fail(
			error, EINVAL,
			"a probe has no steady rate to take a frequency from; give a period (-c)");
	if (options->period > UINT32_MAX)
		return sp_fail(error, ERANGE, "a probe's period must be below 2^32; give less");
	if (options->cpus && strcasecmp(options->cpus, "all") != 0)
		return sp_fail(error, EINVAL, "a probe's hits are taken on all CPUs; give no list");
	if (strstr(strchr(event, ':') + 1, "::"))
		return sp_fail(
			error, EINVAL,
			"'%.200s' has '::'; give a C++ or Rust name mangled, as `nm` shows it",
			event);
	rest = *strings = strdup(strchr(event, ':') + 1);
	if (!rest)
		return sp_out_of_memory(error);
	*probe = (struct sp_probe){ .flags = STACKPULSE_PROBE_STACK | STACKPULSE_PROBE_SAMPLES,
				    .period = options->period ?: 1 };
	probe->name = cut_last(&rest);
	probe->provider = is_usdt(event) ? cut_last(&rest) : NULL;
	probe->file = rest && *rest ? rest : NULL;
	if (*probe->name && (probe->provider ? *probe->provider : !!probe->file))
		return 0;
	return sp_fail(error, EINVAL, "'%.200s' is incomplete; write %s", event,
		       probe->provider ? "usdt:FILE:PROVIDER:NAME, with or without the file"
				       : "probe:FILE:FUNCTION, as in probe:libc:fsync");
}
