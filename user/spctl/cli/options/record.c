// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "record.h"

#include <string.h>
#include <unistd.h>
#include <sys/param.h>

#include "cli/options/push.h"
#include "cli/options/report.h"
#include "cli/cli.h"
#include "common/host/cpu_list.h"
#include "format/format.h"
#include "heap/contract.h"
#include "units.h"

#define ROTATING_FREQUENCY 19
#define DEFAULT_KEEP (1 << 30)

struct quantity {
	const char *option;
	bool (*parse)(const char *text, uint64_t *value);
	uint64_t min, max;
	const char *expected;
};

static const struct quantity frequency = { "-F", parse_frequency, 1, STACKPULSE_MAX_FREQUENCY,
					   "a rate from 1 to 20000 Hz, such as 99 or 1k" };
static const struct quantity period = { "-c", parse_count, 1, STACKPULSE_MAX_PERIOD,
					"a number of events above zero, such as 1 or 100k" };
static const struct quantity duration = { "--duration", parse_duration, 1, UINT64_MAX,
					  "a time above zero, such as 10s, 1m or 250ms" };
static const struct quantity stack_size = { "--stack-size", parse_size, 256,
					    STACKPULSE_MAX_STACK_SIZE,
					    "a size from 256 to 1M, such as 512K" };
static const struct quantity ring_size = { "--ring-size", parse_size, 4096,
					   STACKPULSE_MAX_RING_SIZE,
					   "a size from 4K to 256M, such as 32M" };
static const struct quantity wait_rate = { "--wait-rate", parse_count, 1, STACKPULSE_MAX_WAIT_RATE,
					   "a number from 1 to 100k, such as 500 or 10k" };
static const struct quantity span_buffer = { "--span-buffer", parse_size, SPANS_MIN_BUFFER,
					     SPANS_MAX_BUFFER,
					     "a size from 12K to 384M, such as 48M" };

static const struct quantity heap_interval = { "--heap-interval", parse_size, 1,
					       SP_HEAP_MAX_INTERVAL,
					       "a size from 1 to 1G, such as 64K" };

static const struct quantity rotate = { "--rotate", parse_duration, 100000000, 86400000000000,
					"a time from 100ms to 1d, such as 60s" };
static const struct quantity keep = { "--keep", parse_size, 64 << 10, UINT64_MAX,
				      "a size from 64K up, such as 500M or 2G" };

/* An option that was not given yields 0. */
static bool parse_quantity(const struct quantity *quantity, const char *text, uint64_t *value)
{
	*value = 0;
	if (!text ||
	    (quantity->parse(text, value) && *value >= quantity->min && *value <= quantity->max))
		return true;
	return !msg_misuse("%s cannot be '%s'; give %s", quantity->option, text,
			   quantity->expected);
}

char *source_names(void)
{
	GString *names = g_string_new(NULL);

	for (uint32_t i = 0; stackpulse_describe_source(i); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       stackpulse_describe_source(i)->name);
	return g_string_free(names, FALSE);
}

/* An option that was not given yields the first choice. */
static bool parse_choice(const char *option, const char *const *choices, char *text,
			 uint32_t *choice)
{
	g_autofree char *list = g_strjoinv(", ", (char **)choices);

	for (*choice = 0; choices[*choice]; ++*choice)
		if (!text || !g_ascii_strcasecmp(g_strstrip(text), choices[*choice]))
			return true;
	return !msg_misuse("%s cannot be '%s'; choose one of %s", option, text, list);
}

static bool parse_keys(const char *option, char **lists, GArray **keys)
{
	if (label_filter_parse(keys, lists))
		return true;
	return !msg_misuse("%s names no key; give a list, such as tenant,route", option);
}

static bool parse_span_modes(struct span_options *spans, const char *text)
{
	if (!spans_parse_modes(text, &spans->modes))
		return !msg_misuse(
			"--spans cannot be '%s'; give accum, log, both with a comma, or none",
			text);
	if (spans->itt && !spans->modes)
		return !msg_misuse(
			"--itt records spans, which --spans none turns off; leave one out");
	return true;
}

static void clear_target(void *target)
{
	g_free(((struct target *)target)->name);
}

static bool choose_paths(struct record_options *options, const char *output)
{
	const char *ending = format_ending(output);

	if (!*output || !strcmp(output, "-") || (ending && !report_is_export_path(output)))
		return !msg_misuse("cannot record to '%s'; name a spool, or an .html, .pb.gz or "
				   ".folded file; `spctl report --format` writes the other formats",
				   output);
	if (!ending) {
		options->spool_path = g_strdup(output);
		return true;
	}
	options->spool_path = g_strdup_printf("%.*s.spool", (int)(ending - output), output);
	options->export_path = g_strdup(output);
	return true;
}

bool variable_options_parse(const struct arguments *arguments, struct wanted **wanted)
{
	g_autoptr(GError) error = NULL;

	if (!arguments->labels && !arguments->label_sets)
		return true;
	*wanted = wanted_new(arguments->labels, arguments->label_sets, &error);
	if (error) {
		const char *detail = message_cut_detail(error->message);

		msg_misuse("%s", error->message);
		msg_add_detail(detail);
	}
	return *wanted;
}

static bool parse_sampling(struct record_options *options, const struct arguments *arguments)
{
	g_autofree char *names = source_names();
	g_auto(GStrv) sources = g_strsplit(names, ", ", 0);
	const struct stackpulse_source_info *info;
	uint64_t hertz, events, stack_bytes, ring_bytes;
	uint32_t source, unwind;

	options->targets = g_array_new(FALSE, FALSE, sizeof(struct target));
	g_array_set_clear_func(options->targets, clear_target);
	options->command_line = arguments->line;
	options->no_children = arguments->no_children;
	if (!parse_quantity(&frequency, arguments->frequency, &hertz) ||
	    !parse_quantity(&period, arguments->period, &events) ||
	    !parse_choice("--source", (const char **)sources, arguments->source, &source) ||
	    !parse_choice("--unwind", session_unwind_names, arguments->unwind, &unwind) ||
	    !parse_quantity(&duration, arguments->duration, &options->duration_ns) ||
	    !parse_quantity(&stack_size, arguments->stack_size, &stack_bytes) ||
	    !parse_quantity(&ring_size, arguments->ring_size, &ring_bytes))
		return false;
	if (arguments->cpus &&
	    !sp_cpu_set_add_list(&(struct sp_cpu_set){ 0 }, g_strstrip(arguments->cpus)))
		return !msg_misuse("--cpu cannot be '%s'; give a list such as 0-3,8, or all",
				   arguments->cpus);
	if (hertz && events)
		return !msg_misuse("-F and -c both say how often to sample; give one");
	info = stackpulse_describe_source(source);
	if (stack_bytes > roundup(info->max_stack_size, 1024))
		return !msg_misuse(
			"--source %s copies at most %uK of stack; ask for less, or use the module",
			info->name, howmany(info->max_stack_size, 1024));
	if (!source_can(source, STACKPULSE_CAN_WALK) && unwind > STACKPULSE_UNWIND_AUTO)
		return !msg_misuse("only the module walks stacks; leave out --unwind or --source");
	if (!variable_options_parse(arguments, &options->wanted))
		return false;
	if (options->wanted && !source_can(source, STACKPULSE_CAN_READ_LABELS))
		return !msg_misuse("only the module reads labels; leave out --source %s",
				   info->name);
	if (arguments->heap && source != STACKPULSE_SOURCE_MODULE)
		return !msg_misuse(
			"only the module records the heap; leave out --heap or --source %s",
			info->name);
	options->heap = arguments->heap ? SPOOL_HEAP_ATTACHED : SPOOL_HEAP_NONE;
	if (!arguments->unwind || unwind == STACKPULSE_UNWIND_AUTO)
		unwind = source_can(source, STACKPULSE_CAN_WALK) ? STACKPULSE_UNWIND_AUTO
								 : STACKPULSE_UNWIND_CLIENT;
	options->capture = (struct stackpulse_options){
		.size = sizeof(options->capture),
		.event = arguments->event ? g_strstrip(arguments->event) : NULL,
		.period = events,
		.cpus = arguments->cpus,
		.source = source,
		.unwind = unwind,
		.frequency = hertz,
		.stack_size = stack_bytes,
		.ring_size = ring_bytes,
	};
	return true;
}

static bool parse_rotation(struct record_options *options, const struct arguments *arguments)
{
	struct rotation_options *rotation = &options->rotation;

	if (!parse_quantity(&rotate, arguments->rotate, &rotation->interval_ns) ||
	    !parse_quantity(&keep, arguments->keep, &rotation->keep_bytes))
		return false;
	if (!arguments->rotate)
		return !msg_misuse(
			"--keep limits the folder of --rotate; add that, or leave it out");
	if (!arguments->output || !*arguments->output || !strcmp(arguments->output, "-"))
		return !msg_misuse("--rotate fills a folder; name one with -o");
	if (format_ending(arguments->output) && !g_file_test(arguments->output, G_FILE_TEST_IS_DIR))
		return !msg_misuse(
			"--rotate fills a folder with spools, and cannot write '%s'; name "
			"a folder, which `spctl report` exports",
			arguments->output);
	rotation->keep_bytes = rotation->keep_bytes ?: DEFAULT_KEEP;
	options->spool_path = g_strdup(arguments->output);
	options->default_frequency = ROTATING_FREQUENCY;
	return true;
}

static bool parse_waits(struct stackpulse_options *capture, const struct arguments *arguments)
{
	if (!parse_quantity(&wait_rate, arguments->wait_rate, &capture->wait_rate))
		return false;
	if (arguments->wait_rate && !arguments->off_cpu)
		return !msg_misuse("--wait-rate limits --off-cpu; add that, or leave it out");
	if (arguments->off_cpu && !source_can(capture->source, STACKPULSE_CAN_RECORD_WAITS))
		return !msg_misuse(
			"only the module records waits; leave out --off-cpu or --source %s",
			stackpulse_describe_source(capture->source)->name);
	if (arguments->off_cpu && !arguments->wait_rate)
		capture->wait_rate = STACKPULSE_DEFAULT_WAIT_RATE;
	return true;
}

static bool parse_probe_budget(double *percent, const struct arguments *arguments)
{
	*percent = TASKS_DEFAULT_PERCENT;
	if (!arguments->probe_budget)
		return true;
	if (!report_options_percent(arguments->probe_budget, percent) || *percent > 100)
		return !msg_misuse(
			"--probe-budget cannot be '%s'; give a percentage from 0 to 100, such as 10%%",
			arguments->probe_budget);
	return arguments->off_cpu ||
	       !msg_misuse("--probe-budget limits --off-cpu; add that, or leave it out");
}

static bool parse_storing(struct record_options *options, const struct arguments *arguments)
{
	/* A log of every span would soon push the samples out of a folder. */
	const char *modes = arguments->spans ?: arguments->rotate ? "accum" : "accum,log";

	options->no_symbolize = arguments->no_symbolize;
	options->spans.itt = arguments->itt;
	if (!parse_keys("--keep-labels", arguments->keep_labels, &options->labels.keep) ||
	    !parse_keys("--drop-labels", arguments->drop_labels, &options->labels.drop) ||
	    !parse_waits(&options->capture, arguments) ||
	    !parse_probe_budget(&options->probe_percent, arguments) ||
	    !parse_span_modes(&options->spans, modes) ||
	    !parse_quantity(&span_buffer, arguments->span_buffer, &options->spans.buffer_size))
		return false;
	if (arguments->span_buffer && !(options->spans.modes & SPAN_LOG))
		return !msg_misuse(
			"--span-buffer is for the log of spans, which is off; add --spans "
			"log, or leave it out");
	options->tags = tags_parse(arguments->tags);
	if (!options->tags)
		return false;
	if (arguments->rotate || arguments->keep)
		return parse_rotation(options, arguments);
	return choose_paths(options, arguments->output ?: DEFAULT_SPOOL);
}

static bool parse_targets(struct record_options *options, const struct arguments *arguments)
{
	if (arguments->all && options->no_children)
		return !msg_misuse("the whole machine includes every child; name other targets, or "
				   "leave out --no-children");
	if (arguments->heap && arguments->tids)
		return !msg_misuse(
			"--heap must see the frees of every thread; name the process with --pid");
	return target_options_parse(arguments, options->targets);
}

bool parse_top_options(struct record_options *options, struct arguments *arguments)
{
	if (!parse_sampling(options, arguments))
		return false;
	options->default_frequency = TOP_FREQUENCY;
	options->tags = tags_parse(NULL);
	arguments->all |= !arguments->pids && !arguments->tids && !arguments->cgroups &&
			  !arguments->units && !arguments->comms;
	return parse_targets(options, arguments);
}

static bool find_user(struct record_options *options, const char *name)
{
	guint64 id;

	options->user = getpwnam(name);
	if (!options->user && g_ascii_string_to_unsigned(name, 10, 0, UINT32_MAX, &id, NULL))
		options->user = getpwuid(id);
	if (!options->user)
		return !msg_misuse("there is no user '%s'; `getent passwd` lists them", name);
	if (options->user->pw_uid == geteuid())
		options->user = NULL;
	if (options->user && geteuid())
		msg_misuse("only root can run a command as '%s'; run spctl with sudo", name);
	return !options->user || !geteuid();
}

bool parse_record_options(struct record_options *options, const struct arguments *arguments)
{
	if (!parse_sampling(options, arguments) || !parse_storing(options, arguments) ||
	    (arguments->user && !find_user(options, arguments->user)))
		return false;
	if (!parse_quantity(&heap_interval, arguments->heap_interval, &options->heap_interval))
		return false;
	if (options->heap_interval && !options->heap)
		return !msg_misuse("--heap-interval is for --heap; add that, or leave it out");
	if (options->heap)
		options->heap = SPOOL_HEAP_FROM_START;
	options->command = arguments->words + !g_strcmp0(*arguments->words, "--");
	if (!*options->command)
		msg_misuse("there is no command to run; try `spctl record -- COMMAND`");
	return *options->command;
}

static bool parse_pushing(struct rotation_options *rotation, const struct arguments *arguments)
{
	if (!arguments->url)
		return !(arguments->headers || arguments->ca || arguments->max_values) ||
		       !msg_misuse("there is no default server; name one with --push URL");
	if (!rotation->interval_ns)
		return !msg_misuse("--push sends the spools of --rotate; add that, or send the "
				   "recording afterwards with `spctl push`");
	return push_options_parse(&rotation->push, arguments);
}

/* An option that was given and that only a recording has a use for, or NULL. */
static const char *option_of_recordings(const struct record_options *options,
					const struct arguments *arguments)
{
	if (arguments->output || options->capture.source)
		return arguments->output ? "-o" : "--source";
	if (arguments->keep_labels || arguments->drop_labels)
		return arguments->keep_labels ? "--keep-labels" : "--drop-labels";
	if (options->heap)
		return "--heap";
	if (options->wanted)
		return arguments->labels ? "--label" : "--labels-from";
	if (options->spans.modes && (arguments->spans || arguments->span_buffer))
		return arguments->spans ? "--spans" : "--span-buffer";
	if (arguments->tags || options->no_symbolize)
		return arguments->tags ? "--tag" : "--no-symbolize";
	return options->capture.unwind == STACKPULSE_UNWIND_COMPARE ? "--unwind compare" : NULL;
}

static bool parse_steering(struct record_options *options, const struct arguments *arguments)
{
	const char *idle = option_of_recordings(options, arguments);
	guint64 fd;

	if (!g_ascii_string_to_unsigned(g_strstrip(arguments->device_fd), 10, 0, INT_MAX, &fd,
					NULL))
		return !msg_misuse("--device-fd cannot be '%s'; give the number of a descriptor",
				   arguments->device_fd);
	if (idle)
		return !msg_misuse(
			"with --device-fd the caller reads the module's samples; leave %s out",
			idle);
	/* Nobody would send the rules. */
	if (options->capture.unwind != STACKPULSE_UNWIND_FRAME_POINTERS)
		options->capture.unwind = STACKPULSE_UNWIND_CLIENT;
	options->capture.flags |= STACKPULSE_OPTION_CONTROL_ONLY;
	options->capture.device_fd = (int)fd;
	return true;
}

bool parse_attach_options(struct record_options *options, const struct arguments *arguments)
{
	return parse_sampling(options, arguments) && parse_storing(options, arguments) &&
	       parse_pushing(&options->rotation, arguments) &&
	       (!arguments->device_fd || parse_steering(options, arguments)) &&
	       parse_targets(options, arguments);
}

bool record_options_open(struct record_options *options, struct session *session, GError **error)
{
	session->labels = &options->labels;
	session->wanted = options->wanted;
	session->command = options->command_line;
	session->heap = options->heap;
	session->probe_share = options->probe_percent / 100;
	session->rotates |= options->rotation.interval_ns > 0;
	session->tags = options->tags;
	session->default_frequency = options->default_frequency;
	return session_open(session, &options->capture, error);
}

void record_options_clear(struct record_options *options)
{
	label_filter_clear(&options->labels);
	g_clear_pointer(&options->wanted, wanted_free);
	push_options_clear(&options->rotation.push);
	g_free(options->spool_path);
	g_free(options->export_path);
	g_clear_pointer(&options->tags, g_array_unref);
	g_clear_pointer(&options->targets, g_array_unref);
}
