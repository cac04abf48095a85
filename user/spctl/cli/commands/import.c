// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl import */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/options/report.h"
#include "format/format.h"
#include "import/import.h"
#include "output/output.h"

static bool import(struct import_input *input, struct import_request request,
		   struct import_summary *summary, GError **error)
{
	struct output *output;
	bool ok;

	signal(SIGXFSZ, SIG_IGN);
	output = output_open(request.output, error);
	if (!output)
		return false;
	request.fd = output_fd(output);
	ok = import_profile(input, &request, summary, error) && output_publish(output, error);
	output_close(output);
	return ok;
}

static void summarise(const char *name, const char *spool_path,
		      const struct import_summary *summary)
{
	if (summary->missing_binaries)
		msg_warn("%u of the binaries that ran were not found; `spctl report` lists them, "
			 "and --debug-dir names a folder that has them",
			 summary->missing_binaries);
	if (summary->has_spans)
		msg_say("Imported %s into %s; `spctl report --format spans` shows it", name,
			spool_path);
	else
		msg_say("Imported %" PRIu64 " samples of %s into %s; `spctl report` shows them",
			summary->samples, name, spool_path);
}

int command_import(struct arguments *arguments)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(import_input_t) input = NULL;
	struct import_summary summary;
	const char *path, *spool_path;

	if (!*arguments->words)
		return msg_misuse("there is no file to import; try `spctl import FILE`");
	path = arguments_path(arguments);
	if (!path)
		return EXIT_MISUSE;
	spool_path = arguments->output ?: DEFAULT_SPOOL;
	if (!*spool_path || !strcmp(spool_path, "-") || format_ending(spool_path))
		return msg_misuse(
			"cannot import to '%s'; name a spool, which `spctl report` exports",
			spool_path);
	if (output_would_replace(spool_path, path))
		return msg_misuse("-o %s would replace %s; choose another name", spool_path, path);
	if (!strcmp(path, "-") && isatty(STDIN_FILENO))
		return msg_misuse(
			"standard input is a terminal; try `perf record -o - COMMAND | spctl import -`");
	if (!report_options_debug_dirs(arguments->debug_dirs))
		return EXIT_MISUSE;
	input = import_input_open(path);
	if (!input)
		return msg_fail("cannot read %s: %s; name a profile that can be read", path,
				g_strerror(errno));
	if (!import(input,
		    (struct import_request){ .event = arguments->event, .output = spool_path },
		    &summary, &error))
		return msg_fail("%s", error->message);
	summarise(input->name, spool_path, &summary);
	return EXIT_SUCCESS;
}
