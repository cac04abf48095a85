// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "cli/record_options.h"

#include <string.h>

#include "cli/cli.h"
#include "cli/units.h"

/* The options that need more parsing than GLib gives them. */
struct texts {
	char *output;
	char *frequency;
	char *duration;
	char *stack_size;
	char *ring_size;
};

struct quantity {
	const char *option;
	bool (*parse)(const char *text, uint64_t *value);
	uint64_t min, max;
	const char *expected;
};

static const struct quantity frequency = { "-F", parse_frequency, 1, STACKPULSE_MAX_FREQUENCY,
					   "a rate from 1 to 20000 Hz, such as 99 or 1k" };
static const struct quantity duration = { "--duration", parse_duration, 1, UINT64_MAX,
					  "a time above zero, such as 10s, 1m or 250ms" };
static const struct quantity stack_size = { "--stack-size", parse_size, 256,
					    STACKPULSE_MAX_STACK_SIZE,
					    "a size from 256 to 1M, such as 512K" };
static const struct quantity ring_size = { "--ring-size", parse_size, 4096,
					   STACKPULSE_MAX_RING_SIZE,
					   "a size from 4K to 256M, such as 32M" };

/* An option that was not given yields 0. */
static bool parse_quantity(const struct quantity *quantity, const char *text, uint64_t *value)
{
	*value = 0;
	if (!text ||
	    (quantity->parse(text, value) && *value >= quantity->min && *value <= quantity->max))
		return true;
	cli_misuse("%s cannot be '%s'; give %s", quantity->option, text, quantity->expected);
	return false;
}

static bool choose_paths(struct record_options *options, const char *output)
{
	g_autofree char *lower = g_ascii_strdown(output, -1);
	int stem;

	if (!*output || !strcmp(output, "-") || report_is_page_path(output)) {
		cli_misuse("cannot record to '%s'; name a spool, or a .pb.gz or .folded file",
			   output);
		return false;
	}
	if (!report_is_export_path(output)) {
		options->spool_path = g_strdup(output);
		return true;
	}
	stem = g_str_has_suffix(lower, ".pb.gz") ? strlen(lower) - strlen(".pb.gz")
						 : (size_t)(strrchr(lower, '.') - lower);
	options->spool_path = g_strdup_printf("%.*s.spool", stem, output);
	options->export_path = g_strdup(output);
	return true;
}

static bool parse_texts(struct record_options *options, const struct texts *texts)
{
	uint64_t hertz, stack_bytes, ring_bytes;

	if (!parse_quantity(&frequency, texts->frequency, &hertz) ||
	    !parse_quantity(&duration, texts->duration, &options->duration_ns) ||
	    !parse_quantity(&stack_size, texts->stack_size, &stack_bytes) ||
	    !parse_quantity(&ring_size, texts->ring_size, &ring_bytes))
		return false;
	options->capture = (struct stackpulse_options){
		.size = sizeof(options->capture),
		.event = options->event,
		.frequency = hertz,
		.stack_size = stack_bytes,
		.ring_size = ring_bytes,
	};
	options->output_given = texts->output;
	return choose_paths(options, texts->output ? texts->output : DEFAULT_SPOOL);
}

/* Values are taken as file names, which GLib passes on whatever their encoding. */
static bool parse_shared(struct record_options *options, GOptionContext *context, int *argc,
			 char ***argv)
{
	g_autofree char *arguments = g_strjoinv(" ", *argv);
	struct texts texts = { 0 };
	const GOptionEntry entries[] = {
		{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &texts.output,
		  "the spool (" DEFAULT_SPOOL "); a .pb.gz or .folded name writes that too",
		  "FILE" },
		{ "frequency", 'F', 0, G_OPTION_ARG_FILENAME, &texts.frequency,
		  "samples a second on each CPU (999)", "HZ" },
		{ "event", 'e', 0, G_OPTION_ARG_FILENAME, &options->event,
		  "cycles or cpu-clock (cycles where the machine counts them)", "EVENT" },
		{ "duration", 'd', 0, G_OPTION_ARG_FILENAME, &texts.duration,
		  "stop after this long", "TIME" },
		{ "no-children", 0, 0, G_OPTION_ARG_NONE, &options->no_children,
		  "leave out child processes", NULL },
		{ "no-symbolize", 0, 0, G_OPTION_ARG_NONE, &options->no_symbolize,
		  "store no names; `spctl report` finds them by build ID", NULL },
		{ "stack-size", 0, 0, G_OPTION_ARG_FILENAME, &texts.stack_size,
		  "the most stack to copy for a sample (128K)", "SIZE" },
		{ "ring-size", 0, 0, G_OPTION_ARG_FILENAME, &texts.ring_size,
		  "each CPU's buffer (8M, or less where memory is short)", "SIZE" },
		G_OPTION_ENTRY_NULL,
	};
	bool parsed;

	options->command_line = g_strconcat("spctl ", arguments, NULL);
	g_option_context_add_main_entries(context, entries, NULL);
	parsed = cli_parse(context, argc, argv) && parse_texts(options, &texts);
	g_free(texts.output);
	g_free(texts.frequency);
	g_free(texts.duration);
	g_free(texts.stack_size);
	g_free(texts.ring_size);
	return parsed;
}

bool parse_record_options(struct record_options *options, int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("-- COMMAND [ARGUMENT...]");

	g_option_context_set_summary(
		context, "Runs a command and profiles it, with its threads and children.\n\n"
			 "Examples:\n"
			 "  sudo spctl record -- ./server --port 8080\n"
			 "  sudo spctl record -F 99 --duration 1m -o cpu.pb.gz -- ./server");
	/* The command's own options are not ours. */
	g_option_context_set_strict_posix(context, TRUE);
	if (!parse_shared(options, context, &argc, &argv))
		return false;
	options->command = argv + 1 + (argc > 1 && !strcmp(argv[1], "--"));
	if (!*options->command)
		cli_misuse("there is no command to run; try `spctl record -- COMMAND`");
	return *options->command;
}

static bool parse_pids(GArray *pids, const char *list)
{
	g_auto(GStrv) words = g_strsplit_set(list, ", \t\r\n", -1);

	for (char **word = words; *word; word++) {
		guint64 number;
		uint32_t pid;

		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 1, INT32_MAX, &number, NULL)) {
			cli_misuse(
				"'%s' is not a pid; give a number from 1 to %d, as `pgrep NAME` prints",
				*word, INT32_MAX);
			return false;
		}
		pid = number;
		g_array_append_val(pids, pid);
	}
	return true;
}

bool parse_attach_options(struct record_options *options, int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("--pid PID[,PID...]");
	g_auto(GStrv) lists = NULL;
	int device_fd = INT_MIN;
	const GOptionEntry entries[] = {
		{ "pid", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &lists, "the processes to profile",
		  "PID[,PID...]" },
		{ "device-fd", 0, 0, G_OPTION_ARG_INT, &device_fd,
		  "steer the caller's open " STACKPULSE_DEVICE ", and store nothing", "N" },
		G_OPTION_ENTRY_NULL,
	};

	g_option_context_set_summary(
		context, "Profiles running processes, with their threads and children, until\n"
			 "Ctrl-C or their exit. They are never stopped or signalled.\n\n"
			 "Examples:\n"
			 "  sudo spctl attach --pid 1234 --duration 10s\n"
			 "  sudo spctl attach --pid \"$(pgrep nginx)\" -o cpu.folded");
	g_option_context_add_main_entries(context, entries, NULL);
	if (!parse_shared(options, context, &argc, &argv))
		return false;
	if (device_fd != INT_MIN) {
		if (options->output_given) {
			cli_misuse("with --device-fd the caller reads the samples; leave -o out");
			return false;
		}
		options->capture.flags |= STACKPULSE_OPTION_CONTROL_ONLY;
		options->capture.device_fd = device_fd;
	}
	options->pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (char **list = lists; list && *list; list++)
		if (!parse_pids(options->pids, *list))
			return false;
	if (!options->pids->len) {
		cli_misuse("there is no target; name one with --pid PID");
		return false;
	}
	/* An unquoted list with spaces arrives as further arguments. */
	for (int i = 1; i < argc; i++)
		if (!parse_pids(options->pids, argv[i]))
			return false;
	return true;
}

void record_options_clear(struct record_options *options)
{
	g_free(options->event);
	g_free(options->spool_path);
	g_free(options->export_path);
	g_free(options->command_line);
	if (options->pids)
		g_array_unref(options->pids);
}
