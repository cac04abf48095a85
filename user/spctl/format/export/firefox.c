// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The Firefox Profiler's processed format, in a version that it upgrades when it loads one. Its
 * tables are objects of columns. Times are in milliseconds.
 */
#include "base/json.h"
#include "base/table.h"
#include "calls.h"
#include "format/format.h"
#include "threads.h"

#define VERSIONS "\"version\":32,\"preprocessedProfileVersion\":61"
#define MS_DIGITS 6

/* The first must be the grey one. */
enum category {
	OTHER,
	NATIVE,
	KERNEL,
	JIT,
	INCOMPLETE,
	SPAN,
	INTERPRETED,
	CATEGORY_COUNT
};

static const char *const categories[CATEGORY_COUNT][2] = {
	{ "Other", "grey" },	     { "Native", "yellow" },  { "Kernel", "orange" },
	{ "JIT", "green" },	     { "Incomplete", "red" }, { "Span", "blue" },
	{ "Interpreted", "purple" },
};

static const enum category category_of_kind[] = {
	[FRAME_NATIVE] = NATIVE,	 [FRAME_KERNEL] = KERNEL, [FRAME_JIT] = JIT,
	[FRAME_INCOMPLETE] = INCOMPLETE, [FRAME_MARKER] = OTHER,  [FRAME_INTERPRETED] = INTERPRETED,
};

/* Strings of the profile, each once. */
struct list {
	GPtrArray *texts;
	struct table ids;
};

struct writer {
	const struct profile *profile;
	const struct export_thread *thread;
	struct calls *calls;
	struct json *json;
	struct list strings, files;
};

/* The loop of one column: its body writes row @i's value. */
#define for_each_row(writer, name, count, i)                                                     \
	for (size_t i = (json_begin_array((writer)->json, name), 0); next_row(writer, i, count); \
	     (i)++)

static bool next_row(const struct writer *writer, size_t i, size_t count)
{
	if (i == count)
		json_end_array(writer->json);
	return i < count;
}

static void put_same(const struct writer *writer, const char *name, size_t count,
		     const char *literal)
{
	for_each_row(writer, name, count, i)
		json_literal(writer->json, NULL, literal);
}

static void put_null(const struct writer *writer)
{
	json_literal(writer->json, NULL, "null");
}

static void begin_table(const struct writer *writer, const char *name, size_t count)
{
	json_new_line(writer->json);
	json_begin_object(writer->json, name);
	json_number(writer->json, "length", count);
}

static void put_index(const struct writer *writer, struct list *list, const char *text)
{
	uint32_t *id = table_id(&list->ids, &text, sizeof(text));

	if (!*id) {
		g_ptr_array_add(list->texts, (void *)text);
		*id = list->texts->len;
	}
	json_number(writer->json, NULL, *id - 1);
}

static void put_samples(const struct writer *writer)
{
	const struct profile *profile = writer->profile;
	const struct profile_event *events = writer->thread->own.events;
	size_t count = writer->thread->own.count;
	uint64_t usual = MAX(profile->sample_ns ?: profile->period, 1);
	const struct metric *metric = profile->metric;
	bool in_time = !metric->counts_samples && metric->unit == &unit_time;

	begin_table(writer, "samples", count);
	for_each_row(writer, "stack", count, i)
		json_number(writer->json, NULL, call_of_event(writer->calls, &events[i]) - 1);
	for_each_row(writer, "time", count, i)
		json_decimal(writer->json, NULL, profile_since_start(profile, &events[i]),
			     MS_DIGITS);
	for_each_row(writer, "weight", count, i) {
		uint64_t weight = events[i].weight;

		if (in_time)
			json_decimal(writer->json, NULL, weight, MS_DIGITS);
		else if (!metric->counts_samples)
			json_number(writer->json, NULL, weight);
		else if (weight == usual)
			json_number(writer->json, NULL, 1);
		else
			json_decimal(writer->json, NULL, weight * 1e3 / usual, 3);
	}
	/* Without this, a thread would seem busy all the way from one sample to the next. */
	if (profile->sample_ns) {
		for_each_row(writer, "threadCPUDelta", count, i)
			json_number(writer->json, NULL,
				    events[i].kind == EVENT_CPU ? events[i].weight : 0);
	}
	json_text(writer->json, "weightType",
		  metric->counts_samples ? "samples"
		  : in_time		 ? "tracing-ms"
					 : metric->unit->name);
	json_end_object(writer->json);
}

/* With --group-by, this table can be twenty times as long as the samples. */
static void put_stacks(const struct writer *writer)
{
	const struct calls *calls = writer->calls;
	size_t count = calls_count(calls);

	begin_table(writer, "stackTable", count);
	for_each_row(writer, "frame", count, i)
		json_number(writer->json, NULL, call_at(calls, i)->frame);
	for_each_row(writer, "prefix", count, i) {
		if (call_at(calls, i)->parent)
			json_number(writer->json, NULL, call_at(calls, i)->parent - 1);
		else
			put_null(writer);
	}
	json_end_object(writer->json);
}

/* Adds to @functions a frame of each function, in the order of their ids. */
static void put_frames(const struct writer *writer, GPtrArray *functions)
{
	static const char *const unused[] = { "nativeSymbol", "innerWindowID", "column" };
	size_t count = writer->calls->frames->len, depth = 0;
	g_auto(table_t) ids = { 0 };

	begin_table(writer, "frameTable", count);
	for_each_row(writer, "func", count, i) {
		struct profile_line *line = call_frame_at(writer->calls, i);
		uint32_t *id = table_id(&ids, &line->function, sizeof(line->function));

		if (!*id) {
			g_ptr_array_add(functions, line);
			*id = functions->len;
		}
		json_number(writer->json, NULL, *id - 1);
	}
	for_each_row(writer, "inlineDepth", count, i) {
		depth = call_frame_at(writer->calls, i)->inlined ? depth + 1 : 0;
		json_number(writer->json, NULL, depth);
	}
	for_each_row(writer, "category", count, i)
		json_number(writer->json, NULL,
			    category_of_kind[call_frame_at(writer->calls, i)->kind]);
	for_each_row(writer, "line", count, i) {
		if (call_frame_at(writer->calls, i)->number)
			json_number(writer->json, NULL, call_frame_at(writer->calls, i)->number);
		else
			put_null(writer);
	}
	put_same(writer, "address", count, "-1");
	put_same(writer, "subcategory", count, "0");
	for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
		put_same(writer, unused[i], count, "null");
	json_end_object(writer->json);
}

static void put_functions(struct writer *writer, const GPtrArray *functions)
{
	struct profile_line *const *lines = (struct profile_line **)functions->pdata;
	size_t count = functions->len;

	begin_table(writer, "funcTable", count);
	for_each_row(writer, "name", count, i)
		put_index(writer, &writer->strings, lines[i]->function);
	for_each_row(writer, "source", count, i) {
		if (*lines[i]->file)
			put_index(writer, &writer->files, lines[i]->file);
		else
			put_null(writer);
	}
	put_same(writer, "isJS", count, "false");
	put_same(writer, "relevantForJS", count, "false");
	put_same(writer, "resource", count, "-1");
	put_same(writer, "lineNumber", count, "null");
	put_same(writer, "columnNumber", count, "null");
	json_end_object(writer->json);
}

static void put_marker_data(const struct writer *writer, const struct interval *interval)
{
	g_autofree char *place = interval_place(writer->profile, interval);

	json_begin_object(writer->json, NULL);
	json_text(writer->json, "type", "Span");
	json_text(writer->json, "kind", interval_kind_name(interval));
	json_text(writer->json, "source", place);
	if (interval->unfinished)
		json_text(writer->json, "end", "not known");
	json_end_object(writer->json);
}

static void put_markers(struct writer *writer)
{
	const GArray *intervals = writer->thread->intervals;
	size_t count = intervals->len;

	begin_table(writer, "markers", count);
	for_each_row(writer, "name", count, i)
		put_index(writer, &writer->strings,
			  interval_name(writer->profile, interval_at(intervals, i)));
	for_each_row(writer, "startTime", count, i)
		json_decimal(writer->json, NULL, interval_at(intervals, i)->start_ns, MS_DIGITS);
	for_each_row(writer, "endTime", count, i)
		json_decimal(writer->json, NULL,
			     interval_at(intervals, i)->start_ns +
				     interval_at(intervals, i)->length_ns,
			     MS_DIGITS);
	/* An instant is 0, and an interval 1. */
	for_each_row(writer, "phase", count, i)
		json_number(writer->json, NULL, interval_at(intervals, i)->length_ns > 0);
	for_each_row(writer, "category", count, i)
		json_number(writer->json, NULL, SPAN);
	for_each_row(writer, "data", count, i)
		put_marker_data(writer, interval_at(intervals, i));
	json_end_object(writer->json);
}

static void put_sources(struct writer *writer)
{
	size_t count = writer->files.texts->len;

	begin_table(writer, "sources", count);
	for_each_row(writer, "filename", count, i)
		put_index(writer, &writer->strings, writer->files.texts->pdata[i]);
	put_same(writer, "id", count, "null");
	put_same(writer, "startLine", count, "1");
	put_same(writer, "startColumn", count, "1");
	put_same(writer, "sourceMapURL", count, "null");
	json_end_object(writer->json);
}

/* What the threads have referred to. */
static void put_shared(struct writer *writer)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();

	json_new_line(writer->json);
	json_begin_object(writer->json, "shared");
	json_literal(writer->json, "resourceTable",
		     "{\"length\":0,\"lib\":[],\"name\":[],\"host\":[],\"type\":[]}");
	json_literal(
		writer->json, "nativeSymbols",
		"{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]}");
	put_stacks(writer);
	put_frames(writer, functions);
	put_functions(writer, functions);
	put_sources(writer);
	json_texts(writer->json, "stringArray", writer->strings.texts);
	json_end_object(writer->json);
}

static void put_thread(struct writer *writer)
{
	const struct export_thread *thread = writer->thread;
	g_autofree char *pid = g_strdup_printf("%u", thread->pid);

	json_new_line(writer->json);
	json_begin_object(writer->json, NULL);
	json_text(writer->json, "name", thread->comm);
	json_text(writer->json, "processName", thread->cmdline);
	json_text(writer->json, "pid", pid);
	json_number(writer->json, "tid", thread->tid);
	json_bool(writer->json, "isMainThread", thread->pid == thread->tid);
	json_literal(writer->json, NULL,
		     "\"processType\":\"default\","
		     "\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,"
		     "\"unregisterTime\":null,\"pausedRanges\":[],\"showMarkersInTimeline\":true");
	put_samples(writer);
	put_markers(writer);
	json_end_object(writer->json);
}

static void put_meta(const struct profile *profile, struct json *json)
{
	json_begin_object(json, "meta");
	json_literal(json, NULL, VERSIONS);
	json_text(json, "product", profile->command);
	json_decimal(json, "interval", profile->sample_ns ?: 1000000, MS_DIGITS);
	json_decimal(json, "startTime", profile->start_epoch_ns, MS_DIGITS);
	json_number(json, "profilingStartTime", 0);
	json_decimal(json, "profilingEndTime", profile->duration_ns, MS_DIGITS);
	json_literal(
		json, NULL,
		"\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
		"\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"},"
		"\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,\n"
		"\"markerSchema\":[{\"name\":\"Span\",\"chartLabel\":\"{marker.name}\","
		"\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],\"fields\":["
		"{\"key\":\"kind\",\"label\":\"Kind\",\"format\":\"string\"},"
		"{\"key\":\"source\",\"label\":\"Source\",\"format\":\"string\"},"
		"{\"key\":\"end\",\"label\":\"End\",\"format\":\"string\"}]}]");
	json_new_line(json);
	json_begin_array(json, "categories");
	for (int i = 0; i < CATEGORY_COUNT; i++) {
		json_begin_object(json, NULL);
		json_text(json, "name", categories[i][0]);
		json_text(json, "color", categories[i][1]);
		json_literal(json, "subcategories", "[\"Other\"]");
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_firefox(const struct profile *profile, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();
	const GArray *threads = export_threads(pool, profile);
	struct json json = { .out = out };
	struct writer writer = { .profile = profile,
				 .calls = calls_new(pool, profile),
				 .json = &json,
				 .strings.texts = pool_list(pool, NULL),
				 .files.texts = pool_list(pool, NULL) };

	calls_fill(writer.calls, profile_event_at(profile, 0), profile->timeline->len, ALL_KINDS);
	json_begin_object(&json, NULL);
	put_meta(profile, &json);
	json_new_line(&json);
	json_literal(&json, "libs", "[]");
	json_begin_array(&json, "threads");
	for (size_t i = 0; i < threads->len && !ferror(out); i++) {
		writer.thread = export_thread_at(threads, i);
		put_thread(&writer);
	}
	json_end_array(&json);
	put_shared(&writer);
	json_end_object(&json);
	json_finish(&json);
	table_release(&writer.strings.ids);
	table_release(&writer.files.ids);
}

const struct format format_firefox = {
	.name = "firefox",
	.summary = "for the Firefox Profiler",
	.shared_ending = ".json",
	.needs = EXPORT_NEEDS,
	.write = write_firefox,
};
