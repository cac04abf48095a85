/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A command line as it was typed. The options of table.c say which field each of them fills. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A field is NULL or false if its option was not given. It lasts as long as the process. */
struct arguments {
	char *line;   /* all of it */
	char **words; /* what is no option; GLib keeps a "--" if something like one follows */

	char **pids, **tids, **cgroups, **units, **comms;
	gboolean all, no_children, heap;
	char *frequency, *event, *period, *cpus, *source, *unwind, *duration;
	char *stack_size, *ring_size, *user, *device_fd, *heap_interval;
	char **labels, **label_sets;

	char *output, *wait_rate, *probe_budget, *spans, *span_buffer, *rotate, *keep;
	char **keep_labels, **drop_labels, **tags;
	gboolean off_cpu, no_symbolize, itt;

	char *url, *headers, *ca, *max_values, *timeout;
	gboolean follow_recorder;

	char *format, *metric, *from, *to, *min_percent, *per, *slower_than, *window;
	char **group_by, **where, **focus, **ignore, **debug_dirs;
	gboolean unfold, show_interpreter, inverted, json;
	char *compare, **against, *against_from, *against_to, *fail_above;
	char **source_maps, **source_dirs;
	gboolean instructions, embed_source;
	char **hide, **collapse, *interval;

	char *pid;
};

enum option_type {
	OPTION_FLAG,
	OPTION_HIDDEN_FLAG,
	OPTION_VALUE, /* refuses a second value */
	OPTION_LIST,  /* may be repeated */
};

struct command_option {
	const char *name;
	char letter;
	enum option_type type;
	size_t field; /* its offset in struct arguments */
	const char *argument;
	const char *help; /* NULL to list the choices */
	/* What a shell offers: an array that ends in NULL, or a new text with ", " between them. */
	const char *const *choices;
	char *(*list_choices)(void);
};

struct command {
	const char *name;
	int (*run)(struct arguments *arguments); /* returns the exit status */
	const char *summary;
	const char *operands;
	const char *description;
	const struct command_option *options[6]; /* each table ends with a row that has no name */
	bool records;
	bool runs_command;	 /* whose options are not ours */
	char *(*appendix)(void); /* a new text, which follows the options in its help */
};

extern const struct command commands[]; /* ends with a row that has no name */

/* @argv begins with the command's name. --help exits. On misuse, says why and returns NULL. */
struct arguments *arguments_parse(const struct command *command, char **argv);

/* For shell completion: "NAME|LETTER|* if repeated|ARGUMENT|CHOICES|HELP" for each option. */
void arguments_print_options(const struct command *command);

/* The files among the words, or the default spool, ending in NULL. Free only the array. */
const char **arguments_paths(const struct arguments *arguments);

/* The only one of those. On misuse, says why and returns NULL. */
const char *arguments_path(const struct arguments *arguments);
