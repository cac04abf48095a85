// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Every command and option. Parsing, --help and completion come from here; a test checks the
 * manual. */
#include "arguments.h"
#include "cli/cli.h"
#include "format/comparison.h"
#include "format/format.h"
#include "push/fold.h"
#include "push/pusher.h"
#include "record.h"
#include "top/groupings.h"

#define FLAG(name) OPTION_FLAG, offsetof(struct arguments, name), NULL
#define HIDDEN_FLAG(name) OPTION_HIDDEN_FLAG, offsetof(struct arguments, name), NULL
#define VALUE(name) OPTION_VALUE, offsetof(struct arguments, name)
#define LIST(name) OPTION_LIST, offsetof(struct arguments, name)
#define ONE_OF(...)                      \
	.choices = (const char *const[]) \
	{                                \
		__VA_ARGS__, NULL        \
	}

/* A row ends after the last field that it needs. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static char *list_keys(void)
{
	g_autofree char *names = built_in_key_names();

	return g_strconcat(names, ", @waker.", NULL);
}

/* clang-format off */
static const struct command_option targets[] = {
	{ "pid", 'p', LIST(pids), "PID[,PID...]", "these processes" },
	{ "tid", 't', LIST(tids), "TID[,TID...]", "these threads" },
	{ "cgroup", 0, LIST(cgroups), "PATH", "whatever is in this cgroup or below it" },
	{ "unit", 'u', LIST(units), "NAME[,NAME...]", "these systemd units, across restarts" },
	{ "comm", 0, LIST(comms), "NAME", "every process of this name, present or future" },
	{ "all", 'a', FLAG(all), "the whole machine" },
	{ 0 },
};

static const struct command_option sampling[] = {
	{ "event", 'e', VALUE(event), "EVENT", "what to count: perf's name (cpu-clock), or probe:FILE:FUNCTION",
	  ONE_OF("cpu-clock", "cycles", "ref-cycles", "instructions", "branches", "branch-misses",
		 "cache-references", "cache-misses", "page-faults", "minor-faults", "major-faults",
		 "context-switches", "cpu-migrations") },
	{ "period", 'c', VALUE(period), "COUNT", "events between samples, in place of -F" },
	{ "cpu", 'C', VALUE(cpus), "LIST",
	  "sample only on these, such as 0-3,8, or on all (those not isolated)", ONE_OF("all") },
	{ "source", 0, VALUE(source), "SOURCE",
	  "module, or perf where none may be loaded (no labels)", .list_choices = source_names },
	{ "unwind", 0, VALUE(unwind), "MODE", "auto, client (always copy the stack), fp or compare",
	  session_unwind_names },
	{ "heap", 0, FLAG(heap), "sample allocations and their frees too" },
	{ "duration", 'd', VALUE(duration), "TIME", "stop after this long" },
	{ "no-children", 0, FLAG(no_children), "leave out child processes" },
	{ "stack-size", 0, VALUE(stack_size), "SIZE", "the most stack to copy for a sample (128K)" },
	{ "ring-size", 0, VALUE(ring_size), "SIZE",
	  "each CPU's buffer (8M, or less at a low rate or where memory is short)" },
	{ 0 },
};

static const struct command_option variables[] = {
	{ "label", 'l', LIST(labels), "KEY=EXPRESSION",
	  "read this label from the program's own variables; may be repeated" },
	{ "labels-from", 0, LIST(label_sets), "SET",
	  "read a set of such labels, by its name or its file; may be repeated" },
	{ 0 },
};

static const struct command_option storing[] = {
	{ "output", 'o', VALUE(output), "FILE",
	  "the spool (" DEFAULT_SPOOL "); an .html, .pb.gz or .folded name writes that too" },
	{ "off-cpu", 0, FLAG(off_cpu), "record the time that threads and tasks wait too, and who woke them" },
	{ "wait-rate", 0, VALUE(wait_rate), "COUNT",
	  "waits a second on each CPU, past which short ones are sampled (2000)" },
	{ "probe-budget", 0, VALUE(probe_budget), "PERCENT",
	  "the time that probes on goroutines and tasks may take (2%)" },
	{ "no-symbolize", 0, FLAG(no_symbolize),
	  "store no names; `spctl report` finds them by build ID" },
	{ "keep-labels", 0, LIST(keep_labels), "KEY[,KEY...]",
	  "store only the labels with these keys" },
	{ "drop-labels", 0, LIST(drop_labels), "KEY[,KEY...]", "store no labels with these keys" },
	{ "tag", 0, LIST(tags), "KEY=VALUE",
	  "store this with the recording, to tell it from others" },
	{ "spans", 0, VALUE(spans), "MODES",
	  "what to keep of spans: accum,log (the default), one of them, or none",
	  ONE_OF("accum", "log", "accum,log", "none") },
	{ "span-buffer", 0, VALUE(span_buffer), "SIZE",
	  "each thread's buffer for the log of spans (6M)" },
	{ "frequency", 'F', VALUE(frequency), "HZ", "samples a second on each CPU (999)" },
	{ 0 },
};

static const struct command_option of_record[] = {
	{ "user", 0, VALUE(user), "NAME", "run the command as this user" },
	{ "heap-interval", 0, VALUE(heap_interval), "SIZE",
	  "the mean bytes between the samples of --heap (512K)" },
	{ "itt", 0, FLAG(itt), "take spans and names of generated code from Intel's ITT calls" },
	{ 0 },
};

/* `attach` has the options of `push`, with a prefix. */
#define SERVER_OPTIONS(prefix)                                                 \
	{ prefix "headers", 0, VALUE(headers), "FILE",                         \
	  "send this file's HTTP headers, such as Authorization" },            \
	{ prefix "ca", 0, VALUE(ca), "FILE",                                   \
	  "trust these certificates in place of the system's" },               \
	{ prefix "max-values", 0, VALUE(max_values), "COUNT",                  \
	  "send this many values of a label, and the rest as (other) ("        \
	  G_STRINGIFY(FOLD_DEFAULT_VALUES) ")" }

static const struct command_option of_attach[] = {
	{ "rotate", 0, VALUE(rotate), "TIME",
	  "start a new spool this often, in the folder of -o; at 19 Hz" },
	{ "keep", 0, VALUE(keep), "SIZE",
	  "delete that folder's oldest spools beyond this size (1G)" },
	{ "device-fd", 0, VALUE(device_fd), "N",
	  "steer the caller's open " STACKPULSE_DEVICE ", and store nothing" },
	{ "push", 0, VALUE(url), "URL",
	  "send each finished spool to this server, as `spctl push` does" },
	SERVER_OPTIONS("push-"),
	{ 0 },
};

static const struct command_option of_top[] = {
	{ "group-by", 'g', LIST(group_by), "KEY[,KEY...]",
	  "start with these keys (a label's, or else " DEFAULT_GROUPING ")",
	  .list_choices = list_keys },
	{ "where", 'w', LIST(where), "KEY=VALUE", "show only these samples, as `spctl report` does" },
	{ "metric", 'm', VALUE(metric), "METRIC", "what to start with; live under --heap, and else cpu",
	  ONE_OF("cpu", "allocated", "allocated-objects", "live", "live-objects") },
	{ "window", 0, VALUE(window), "TIME", "how far back the view reaches (" DEFAULT_WINDOW ")" },
	{ 0 },
};

static const struct command_option frequency_of_top[] = {
	{ "frequency", 'F', VALUE(frequency), "HZ",
	  "samples a second on each CPU (" G_STRINGIFY(TOP_FREQUENCY) ")" },
	{ 0 },
};

static const struct command_option choosing[] = {
	{ "metric", 'm', VALUE(metric), "METRIC", .list_choices = metric_names },
	{ "group-by", 'g', LIST(group_by), "KEY[,KEY...]",
	  "Split by labels, or by @pid, @tid, @comm, @exe, @cmdline, @cpu, @cgroup, @unit, "
	  "@container, @host, @span, @state, @age, @binary, @waker.KEY", .list_choices = list_keys },
	{ "where", 'w', LIST(where), "KEY=VALUE",
	  "Keep only these samples; also !=, ~REGEX and KEY alone; may be repeated" },
	{ "from", 0, VALUE(from), "TIME",
	  "Begin at 2.5s into the recording, -15m from its end, 02:55 or an ISO time" },
	{ "to", 0, VALUE(to), "TIME", "End at this time, or at the live heap's peak" },
	{ "focus", 0, LIST(focus), "REGEX", "Keep only stacks with such a function; may be repeated" },
	{ "ignore", 0, LIST(ignore), "REGEX",
	  "Leave out stacks with such a function; may be repeated" },
	{ "hide", 0, LIST(hide), "REGEX",
	  "Take such frames out, and count their own time for the caller; may be repeated" },
	{ "collapse", 0, LIST(collapse), "REGEX",
	  "Count all that such a function calls as its own time; may be repeated" },
	{ "show-interpreter", 0, FLAG(show_interpreter),
	  "Show an interpreter's own frames among those of its language" },
	{ "unfold", 0, FLAG(unfold), "Show the stacks of waits without labels" },
	{ "min-percent", 0, VALUE(min_percent), "PERCENT",
	  "Give no line to what is smaller than this" },
	{ "debug-dir", 0, LIST(debug_dirs), "DIR", "Look here for debug files; may be repeated" },
	{ 0 },
};

#define EMBED_SOURCE_OPTION                        \
	{ "embed-source", 0, FLAG(embed_source), \
	  "Put the source around the sampled lines into the HTML page" }

static const struct command_option of_report[] = {
	{ "format", 'f', VALUE(format), "FORMAT", .list_choices = format_names },
	{ "output", 'o', VALUE(output), "FILE",
	  "Write to FILE; an ending such as .html or .pb.gz chooses the format" },
	{ "inverted", 0, FLAG(inverted),
	  "Begin at the innermost functions, with their callers below" },
	{ "interval", 0, VALUE(interval), "TIME", "The time that a line of the timeline stands for" },
	EMBED_SOURCE_OPTION,
	{ 0 },
};

static const struct command_option slow_requests[] = {
	{ "per", 0, VALUE(per), "KEY",
	  "What tells requests apart: a label's key, @span or @span=NAME" },
	{ "slower-than", 0, VALUE(slower_than), "TIME",
	  "Keep only the requests that took longer, such as 20ms" },
	{ 0 },
};

static const struct command_option of_annotate[] = {
	{ "instructions", 'i', FLAG(instructions), "Show the instructions under each line" },
	{ "output", 'o', VALUE(output), "FILE", "Write to FILE" },
	{ 0 },
};

static const struct command_option finding_sources[] = {
	{ "source-map", 0, LIST(source_maps), "OLD=NEW",
	  "Look in the folder NEW for the sources that were in OLD; may be repeated" },
	{ "source-dir", 0, LIST(source_dirs), "DIR",
	  "Look here for sources, by the ends of their paths; may be repeated" },
	{ 0 },
};

static const struct command_option of_diff[] = {
	{ "format", 'f', VALUE(format), "FORMAT", ONE_OF("table", "json", "markdown", "html") },
	{ "output", 'o', VALUE(output), "FILE",
	  "Write to FILE; .json and .md choose the format, and .html a red and blue flame graph" },
	{ "fail-above", 0, VALUE(fail_above), "PERCENT",
	  "Exit with 3 for a sure rise, in a function or in all, of over this much of A's total" },
	{ "compare", 0, VALUE(compare), "WHAT",
	  "total (the default for whole runs), rate (for each second) or share", basis_names },
	{ "against", 0, LIST(against), "KEY=VALUE",
	  "Side B's condition, in place of --where; may be repeated" },
	{ "against-from", 0, VALUE(against_from), "TIME", "Where side B begins, in place of --from" },
	{ "against-to", 0, VALUE(against_to), "TIME", "Where side B ends, in place of --to" },
	EMBED_SOURCE_OPTION,
	{ 0 },
};

static const struct command_option as_json[] = {
	{ "json", 0, FLAG(json), "Print one JSON object" },
	{ 0 },
};

static const struct command_option of_import[] = {
	{ "output", 'o', VALUE(output), "FILE", "the spool (" DEFAULT_SPOOL ")" },
	{ "event", 'e', VALUE(event), "NAME",
	  "which of perf's events, or of pprof's sample types, to take" },
	{ "debug-dir", 0, LIST(debug_dirs), "DIR",
	  "look here for binaries and debug files; may be repeated" },
	{ 0 },
};

static const struct command_option of_push[] = {
	SERVER_OPTIONS(""),
	{ "timeout", 0, VALUE(timeout), "TIME",
	  "give up when the server has taken nothing for this long (" DEFAULT_PUSH_TIMEOUT ")" },
	{ PUSHER_OPTION, 0, HIDDEN_FLAG(follow_recorder) },
	{ 0 },
};

static const struct command_option of_doctor[] = {
	{ "pid", 'p', VALUE(pid), "PID", "check that process's labels instead" },
	{ 0 },
};

const struct command commands[] = {
	{ "record", command_record, "run a command and profile it", "-- COMMAND [ARGUMENT...]",
	  "Runs a command and profiles it, with its threads and children.\n\n"
	  "Examples:\n"
	  "  sudo spctl record -- ./server --port 8080\n"
	  "  sudo spctl record -F 99 --duration 1m -o cpu.pb.gz -- ./server",
	  { of_record, variables, storing, sampling }, .records = true, .runs_command = true },

	{ "attach", command_attach, "profile running processes", "TARGET...",
	  "Profiles any mix of targets, with their descendants, until Ctrl-C or the\n"
	  "exit of all that are given by id. They are never stopped or signalled.\n\n"
	  "Examples:\n"
	  "  sudo spctl attach --pid 1234 --duration 10s\n"
	  "  sudo spctl attach --unit nginx --comm php-fpm -o cpu.folded\n"
	  "  sudo spctl attach --all -e page-faults -c 100\n"
	  "  sudo spctl attach --all --rotate 60s -o /var/lib/stackpulse --keep 2G",
	  { targets, of_attach, variables, storing, sampling }, .records = true },

	{ "top", command_top, "show the hottest labels and functions, live", "[TARGET...]",
	  "Shows the hottest label values, and their functions, as they happen.\n"
	  "Without a target, it takes the whole machine.\n\n"
	  "Examples:\n"
	  "  sudo spctl top\n"
	  "  sudo spctl top --unit nginx --group-by route --where plan=free",
	  { of_top, targets, variables, frequency_of_top, sampling }, .records = true },

	{ "report", command_report, "show or export a recording", "[FILE|DIR...]",
	  "Examples:\n"
	  "  spctl report --group-by username\n"
	  "  spctl report --format top --where username=alice\n"
	  "  spctl report --metric off-cpu --group-by @waker.username\n"
	  "  spctl report --metric live --group-by username\n"
	  "  spctl report --format requests --per trace_id\n"
	  "  spctl report /var/lib/stackpulse --from 02:55 --to 03:05\n"
	  "  spctl report /var/lib/stackpulse --format timeline --group-by @unit\n"
	  "  spctl report server.spool -o cpu.pb.gz\n\n"
	  "Shows the recordings (" DEFAULT_SPOOL ") as one, by default as a call tree.",
	  { of_report, as_json, finding_sources, slow_requests, choosing },
	  .appendix = format_summaries },

	{ "annotate", command_annotate, "show a function's hot lines and instructions",
	  "FUNCTION [FILE|DIR...]",
	  "Examples:\n"
	  "  spctl annotate parse_request\n"
	  "  spctl annotate Cart::total server.spool --where tenant=acme --instructions\n"
	  "  spctl annotate parse_request --source-map /build/app=$HOME/app\n\n"
	  "Shows a function's source, with each line's share of its time.",
	  { of_annotate, as_json, finding_sources, slow_requests, choosing } },

	{ "diff", command_diff, "compare two recordings, labels or times", "[A [B]]",
	  "Examples:\n"
	  "  spctl diff before.spool after.spool\n"
	  "  spctl diff before.spool after.spool --fail-above 20% -o comment.md\n"
	  "  spctl diff --where username=alice --against username=bob -o diff.html\n"
	  "  spctl diff /var/lib/stackpulse --from 01:55 --to 02:05 --against-from 02:55\n\n"
	  "Shows the largest changes in time from A to B: two recordings, or two parts of one.",
	  { of_diff, finding_sources, choosing } },

	{ "info", command_info, "say what was recorded, and what is missing and why", "[FILE|DIR]",
	  "Examples:\n"
	  "  spctl info\n"
	  "  spctl info server.spool --json | jq .lost\n\n"
	  "Says what FILE (" DEFAULT_SPOOL ") or a folder holds, and what is missing and why.",
	  { as_json } },

	{ "import", command_import, "read perf.data, pprof, folded stacks or UCX into a recording", "FILE",
	  "Examples:\n"
	  "  spctl import perf.data -o perf.spool\n"
	  "  perf record -o - -g ./server | spctl import -\n"
	  "  spctl import heap.pb.gz --event alloc_space\n"
	  "  spctl import ucx_host_1234.prof\n\n"
	  "Reads another tool's profile into a spool. FILE's contents tell its kind.\n"
	  "`spctl report` and `spctl diff` also take such files directly.",
	  { of_import } },

	{ "push", command_push, "send recordings to Pyroscope, Parca or an OTLP endpoint",
	  "[FILE|DIR...] URL",
	  "Sends recordings (" DEFAULT_SPOOL ") to Pyroscope, Parca or an OTLP endpoint.\n"
	  "Of a folder, it sends those that `attach --push` left waiting.\n\n"
	  "Examples:\n"
	  "  spctl push server.spool pyroscope+http://localhost:4040\n"
	  "  spctl push server.spool parca+http://localhost:7070\n"
	  "  spctl push --headers auth.txt *.spool otlp+https://otel.example.com:4318",
	  { of_push } },

	{ "status", command_status, "show the module's captures and their targets", NULL,
	  "Examples:\n"
	  "  sudo spctl status\n"
	  "  sudo spctl status --json | jq '.captures[].lost'\n\n"
	  "Shows the module's captures: whose they are, and of what.",
	  { as_json } },

	{ "doctor", command_doctor, "check the installation, and give the remedies", NULL,
	  "Examples:\n"
	  "  sudo spctl doctor\n"
	  "  sudo spctl doctor --pid 1234\n"
	  "  sudo spctl doctor --pid 1234 --label 'tenant=current->account->name'\n\n"
	  "Checks that this machine can record, and gives the remedy for each problem.\n"
	  "Like `spctl record`, it loads the module if that is installed.",
	  { of_doctor, variables } },
	{ 0 },
};
/* clang-format on */
