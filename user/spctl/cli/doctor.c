// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* spctl doctor: says whether this machine can record, and what to do if not. */
#include "cli/doctor.h"

#include <stdio.h>
#include <stdlib.h>

#include <stackpulse/stackpulse.h>

#include "cli/cli.h"
#include "profile/text.h"

void doctor_say(struct doctor *doctor, enum verdict verdict, const char *subject,
		const char *format, ...)
{
	static const char *const words[] = { "ok", "warning", "problem" };
	g_autofree char *text = NULL;
	g_autofree char *safe = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	safe = text_safe(text);
	printf("%-8s %-11s %s\n", words[verdict], subject, safe);
	doctor->problems += verdict == VERDICT_PROBLEM;
}

/* Catches what no other check foresaw, such as a container without the device. */
static void check_capture(struct doctor *doctor)
{
	struct stackpulse_error error;
	struct stackpulse *capture;

	if (stackpulse_open(NULL, &capture, &error))
		doctor_say(doctor, VERDICT_PROBLEM, "capture", "%s", error.message);
	else
		doctor_say(doctor, VERDICT_OK, "capture", "%s opens, and samples on %s",
			   STACKPULSE_DEVICE, stackpulse_get_settings(capture)->event);
	stackpulse_close(capture);
}

int command_doctor(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	struct doctor doctor = { 0 };

	g_option_context_set_summary(
		context,
		"Examples:\n"
		"  sudo spctl doctor\n\n"
		"Checks that this machine can record, and gives the remedy for each problem.\n"
		"Like `spctl record`, it loads the module if that is installed.");
	if (!cli_parse(context, &argc, &argv))
		return EXIT_MISUSE;
	if (argc > 1)
		return cli_misuse("doctor takes no argument, but got '%s'; leave it out", argv[1]);

	doctor_check_host(&doctor);
	doctor_check_module(&doctor);
	if (!doctor.problems)
		check_capture(&doctor);
	return cli_finish_stdout() || doctor.problems ? EXIT_FAILURE : EXIT_SUCCESS;
}
