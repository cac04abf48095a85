// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Chrome's trace events. A thread's samples are a V8 CPU profile, the one form of samples that both
 * Perfetto and speedscope read. Spans and waits are slices.
 *
 * Perfetto counts samples, whereas speedscope lets each last until the next, and needs (idle) ones
 * between. So each gets its own list. Perfetto finds the events of a profile by their phase, and
 * speedscope by their name.
 */
#include "base/json.h"
#include "calls.h"
#include "format/format.h"
#include "threads.h"

#define CHUNK_SIZE 10000 /* nodes or samples: Perfetto holds a whole event in memory */
#define WAIT_FRAMES 16
#define LARGE 250000 /* events: past this, a table of calls for each thread can fill gigabytes */
#define CPU_PROFILE "disabled-by-default-v8.cpu_profiler"

/* The calls follow these. */
enum {
	NODE_ROOT = 1,
	NODE_IDLE
};

struct tracer {
	const struct profile *profile;
	const struct export_thread *thread;
	struct json *json;
	struct calls *calls;
	bool nodes_written;
	uint64_t profile_id; /* of those calls */
	uint64_t last_id;
	bool is_large; /* then the threads of a process share their calls, and waits have none */
};

/* The member "callFrame" of the root, of the idle node, then of each frame of the calls. */
struct frames {
	struct json json;
	size_t *starts;
	size_t count;
};

enum viewer {
	PERFETTO = 1,
	SPEEDSCOPE = 2,
};

struct tick {
	uint64_t time_ns;
	uint32_t node;
};

/* The caller adds members, and ends the object. */
static void begin_event(struct tracer *tracer, const char *phase, const char *category,
			const char *name, uint64_t time_ns)
{
	struct json *json = tracer->json;

	json_new_line(json);
	json_begin_object(json, NULL);
	json_text(json, "ph", phase);
	json_text(json, "cat", category);
	json_text(json, "name", name);
	json_number(json, "pid", tracer->thread->pid);
	json_number(json, "tid", tracer->thread->tid);
	json_decimal(json, "ts", time_ns, 3);
}

static void end_objects(struct tracer *tracer, int count)
{
	while (count--)
		json_end_object(tracer->json);
}

static void put_id(struct tracer *tracer, uint64_t id)
{
	g_autofree char *text = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", id);

	json_text(tracer->json, "id", text);
}

static void put_name(struct tracer *tracer, const char *what, const char *name)
{
	begin_event(tracer, "M", "__metadata", what, 0);
	json_begin_object(tracer->json, "args");
	json_text(tracer->json, "name", name);
	end_objects(tracer, 2);
}

/* Leaves three objects open. speedscope would mix the threads that share a profile. */
static void begin_profile_event(struct tracer *tracer, const char *name, unsigned viewers)
{
	begin_event(tracer, viewers & PERFETTO ? "P" : "M", CPU_PROFILE,
		    (viewers & SPEEDSCOPE) && !tracer->is_large ? name : "PerfettoProfile", 0);
	put_id(tracer, tracer->profile_id);
	json_begin_object(tracer->json, "args");
	json_begin_object(tracer->json, "data");
}

static void begin_chunk(struct tracer *tracer, const char *list, unsigned viewers)
{
	begin_profile_event(tracer, "ProfileChunk", viewers);
	json_begin_object(tracer->json, "cpuProfile");
	json_begin_array(tracer->json, list);
}

static void add_frame(struct frames *frames, const char *function, const char *file)
{
	json_begin_object(&frames->json, "callFrame");
	json_text(&frames->json, "functionName", function);
	if (*file)
		json_text(&frames->json, "url", file);
	json_end_object(&frames->json);
	frames->json.needs_comma = false;
	frames->starts[++frames->count] = frames->json.text.size;
}

/* A frame is in many nodes, so it is encoded once. */
static struct frames encode_frames(const struct calls *calls)
{
	size_t *starts = g_new0(size_t, NODE_IDLE + calls->frames->len + 1);
	struct frames frames = { .starts = starts };

	add_frame(&frames, "(root)", "");
	add_frame(&frames, "(idle)", "");
	for (size_t i = 0; i < calls->frames->len; i++)
		add_frame(&frames, call_frame_at(calls, i)->function,
			  call_frame_at(calls, i)->file);
	return frames;
}

static void put_node(struct tracer *tracer, const struct frames *frames, uint32_t node)
{
	uint32_t parent = node - 1, frame = node - 1;

	if (node > NODE_IDLE) {
		const struct call *call = call_at(tracer->calls, node - NODE_IDLE - 1);

		parent = call->parent ? NODE_IDLE + call->parent : NODE_ROOT;
		frame = NODE_IDLE + call->frame;
	}
	json_begin_object(tracer->json, NULL);
	json_number(tracer->json, "id", node);
	if (parent)
		json_number(tracer->json, "parent", parent);
	json_members(tracer->json, frames->json.text.data + frames->starts[frame],
		     frames->starts[frame + 1] - frames->starts[frame]);
	json_end_object(tracer->json);
}

static void put_nodes(struct tracer *tracer)
{
	uint32_t count = NODE_IDLE + calls_count(tracer->calls);
	struct frames frames = encode_frames(tracer->calls);

	for (uint32_t first = 1; first <= count && !ferror(tracer->json->out);
	     first += CHUNK_SIZE) {
		begin_chunk(tracer, "nodes", PERFETTO | SPEEDSCOPE);
		for (uint32_t node = first; node <= MIN(count, first + CHUNK_SIZE - 1); node++)
			put_node(tracer, &frames, node);
		json_end_array(tracer->json);
		end_objects(tracer, 4);
	}
	buffer_release(&frames.json.text);
	g_free(frames.starts);
}

static GArray *ticks_of(const struct tracer *tracer, enum viewer viewer)
{
	GArray *ticks = g_array_new(FALSE, FALSE, sizeof(struct tick));
	struct tick idle = { 0, NODE_IDLE };

	for (size_t i = 0; i < tracer->thread->own.count; i++) {
		const struct profile_event *event = &tracer->thread->own.events[i];
		struct tick tick = { profile_since_start(tracer->profile, event) / 1000 * 1000, 0 };

		if (event->kind != EVENT_CPU)
			continue;
		tick.node = NODE_IDLE + call_of_event(tracer->calls, event);
		/* Each lasts just its weight, so one that comes early waits for its turn. */
		if (viewer == SPEEDSCOPE) {
			if (ticks->len && tick.time_ns > idle.time_ns)
				g_array_append_val(ticks, idle);
			tick.time_ns = MAX(tick.time_ns, idle.time_ns);
			idle.time_ns =
				tick.time_ns + (tracer->profile->sample_ns ? event->weight : 1000);
		}
		g_array_append_val(ticks, tick);
	}
	return viewer == SPEEDSCOPE ? g_array_append_val(ticks, idle) : ticks;
}

static void put_chunk(struct tracer *tracer, const struct tick *ticks, size_t first, size_t end,
		      enum viewer viewer)
{
	begin_chunk(tracer, "samples", viewer);
	for (size_t i = first; i < end; i++)
		json_number(tracer->json, NULL, ticks[i].node);
	json_end_array(tracer->json);
	json_end_object(tracer->json);
	json_begin_array(tracer->json, "timeDeltas");
	for (size_t i = first; i < end; i++) {
		uint64_t step_ns = ticks[i].time_ns - (i ? ticks[i - 1].time_ns : 0);

		if (step_ns % 1000)
			json_decimal(tracer->json, NULL, step_ns, 3);
		else
			json_number(tracer->json, NULL, step_ns / 1000);
	}
	json_end_array(tracer->json);
	end_objects(tracer, 3);
}

static void put_ticks(struct tracer *tracer, enum viewer viewer)
{
	g_autoptr(GArray) ticks = ticks_of(tracer, viewer);

	for (size_t i = 0; i < ticks->len; i += CHUNK_SIZE)
		put_chunk(tracer, (struct tick *)ticks->data, i, MIN(i + CHUNK_SIZE, ticks->len),
			  viewer);
}

static bool has_samples(const struct event_run *run)
{
	for (size_t i = 0; i < run->count; i++)
		if (run->events[i].kind == EVENT_CPU)
			return true;
	return false;
}

static void put_samples(struct tracer *tracer)
{
	if (!has_samples(&tracer->thread->own))
		return;
	begin_profile_event(tracer, "Profile", PERFETTO | SPEEDSCOPE);
	json_number(tracer->json, "startTime", 0);
	end_objects(tracer, 3);
	if (!tracer->nodes_written)
		put_nodes(tracer);
	tracer->nodes_written = true;
	put_ticks(tracer, PERFETTO);
	if (!tracer->is_large)
		put_ticks(tracer, SPEEDSCOPE);
}

static void put_stack(struct tracer *tracer, const struct profile_event *event)
{
	const struct calls *calls = tracer->calls;
	uint32_t call = call_of_event(tracer->calls, event);

	json_begin_object(tracer->json, "args");
	json_begin_array(tracer->json, "stack");
	for (int i = 0; call && i < WAIT_FRAMES; i++, call = call_at(calls, call - 1)->parent)
		json_text(tracer->json, NULL,
			  call_frame_at(calls, call_at(calls, call - 1)->frame)->function);
	json_end_array(tracer->json);
	json_end_object(tracer->json);
}

/* Those of tasks overlap on their thread, so each is an asynchronous pair. */
static void put_wait(struct tracer *tracer, const struct profile_event *event)
{
	const struct profile_wait *wait = profile_wait_at(tracer->profile, event->wait);
	uint64_t start_ns = profile_since_start(tracer->profile, event);
	const char *name = event_kind_names[event->kind];

	begin_event(tracer, wait->task ? "b" : "X", "wait", name, start_ns);
	if (wait->task)
		put_id(tracer, ++tracer->last_id);
	else
		json_decimal(tracer->json, "dur", wait->length_ns, 3);
	if (!tracer->is_large)
		put_stack(tracer, event);
	json_end_object(tracer->json);
	if (!wait->task)
		return;
	begin_event(tracer, "e", "wait", name, start_ns + wait->length_ns);
	put_id(tracer, tracer->last_id);
	json_end_object(tracer->json);
}

static void put_waits(struct tracer *tracer)
{
	const struct event_run *own = &tracer->thread->own;

	if (!tracer->is_large)
		calls_fill(tracer->calls, own->events, own->count, ~KIND(EVENT_CPU));
	for (size_t i = 0; i < own->count; i++)
		if (own->events[i].wait)
			put_wait(tracer, &own->events[i]);
}

/* A thread's own slices must nest, so what need not is an asynchronous pair. */
static void put_interval(struct tracer *tracer, const struct interval *interval)
{
	const char *name = interval_name(tracer->profile, interval);
	const char *kind = interval_kind_name(interval);
	g_autofree char *place = interval_place(tracer->profile, interval);

	if (interval->kind == INTERVAL_SCOPE) {
		begin_event(tracer, "X", kind, name, interval->start_ns);
		json_decimal(tracer->json, "dur", interval->length_ns, 3);
	} else if (!interval->length_ns) {
		begin_event(tracer, "i", kind, name, interval->start_ns);
		json_text(tracer->json, "s", "t");
	} else {
		tracer->last_id++;
		begin_event(tracer, "b", kind, name, interval->start_ns);
		put_id(tracer, tracer->last_id);
	}
	json_begin_object(tracer->json, "args");
	json_text(tracer->json, "source", place);
	if (interval->unfinished)
		json_bool(tracer->json, "unfinished", true);
	end_objects(tracer, 2);
	if (interval->kind == INTERVAL_SCOPE || !interval->length_ns)
		return;
	begin_event(tracer, "e", kind, name, interval->start_ns + interval->length_ns);
	put_id(tracer, tracer->last_id);
	json_end_object(tracer->json);
}

static void put_thread(struct tracer *tracer)
{
	const struct export_thread *thread = tracer->thread;

	put_name(tracer, "thread_name", thread->comm);
	put_samples(tracer);
	for (size_t i = 0; i < thread->intervals->len; i++)
		put_interval(tracer, interval_at(thread->intervals, i));
	put_waits(tracer);
}

static void begin_calls(struct tracer *tracer)
{
	const struct event_run *run =
		tracer->is_large ? &tracer->thread->of_process : &tracer->thread->own;

	calls_fill(tracer->calls, run->events, run->count, KIND(EVENT_CPU));
	tracer->nodes_written = false;
	tracer->profile_id = ++tracer->last_id;
}

/* By its main thread, which alone lives through an exec. @first is where its threads begin. */
static const char *name_process(const GArray *threads, size_t first)
{
	uint32_t pid = export_thread_at(threads, first)->pid;

	for (size_t i = first; i < threads->len && export_thread_at(threads, i)->pid == pid; i++)
		if (export_thread_at(threads, i)->tid == pid)
			return export_thread_at(threads, i)->cmdline;
	return export_thread_at(threads, first)->cmdline;
}

static void write_chrome(const struct profile *profile, FILE *out)
{
	g_autoptr(pool_t) pool = pool_new();
	const GArray *threads = export_threads(pool, profile);
	struct json json = { .out = out };
	struct tracer tracer = { .profile = profile,
				 .json = &json,
				 .calls = calls_new(pool, profile),
				 .is_large = profile->timeline->len > LARGE };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "traceEvents");
	for (size_t i = 0; i < threads->len && !ferror(out); i++) {
		bool new_process = !i || export_thread_at(threads, i)->pid != tracer.thread->pid;

		tracer.thread = export_thread_at(threads, i);
		if (new_process)
			put_name(&tracer, "process_name", name_process(threads, i));
		if (new_process || !tracer.is_large)
			begin_calls(&tracer);
		put_thread(&tracer);
	}
	json_new_line(&json);
	json_end_array(&json);
	json_begin_object(&json, "otherData");
	json_text(&json, "command", profile->command);
	json_text(&json, "event", profile->event);
	json_decimal(&json, "start", profile->start_epoch_ns / 1000, 6);
	end_objects(&tracer, 2);
	json_finish(&json);
}

const struct format format_chrome = {
	.name = "chrome",
	.summary = "trace events, for Perfetto and speedscope",
	.shared_ending = ".json",
	.needs = EXPORT_NEEDS | NEEDS_ALL_METRICS | NEEDS_NO_HEAP,
	.write = write_chrome,
};
